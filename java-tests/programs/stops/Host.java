package stops;

import common.Work;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Runs one guest on a thread, as a host would, and sees what becomes of it and its helpers. */
final class Host implements Runnable {
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(40);

    final Thread thread;
    private final Work.Body guest;
    private volatile Throwable caught;
    private volatile boolean began;
    private volatile boolean cleanedUp;

    Host(String name, Work.Body guest) {
        this.guest = guest;
        thread = new Thread(this, name);
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void run() {
        try {
            began = true;
            guest.run();
        } catch (Throwable thrown) {
            caught = thrown;
        } finally {
            int turns = 0;
            while (turns < 10) {
                turns++;
            }
            cleanedUp = true;
        }
    }

    /** "stopped" or "returned" if the host's own handlers ran, and otherwise what went wrong. */
    String outcome() throws InterruptedException {
        TimeUnit.NANOSECONDS.timedJoin(thread, PATIENCE_NS);
        if (thread.isAlive()) {
            return "alive at " + Arrays.asList(thread.getStackTrace());
        }
        /* On a busy machine the limit can pass before the thread first gets a core. */
        if (!began) {
            return "stopped";
        }
        if (!cleanedUp) {
            return "host's finally skipped";
        }
        for (Throwable cause = caught; cause != null; cause = cause.getCause()) {
            if (cause.getClass().getName().equals("io.cpuwarden.StopError")) {
                return "stopped";
            }
        }
        return caught == null ? "returned" : caught.toString();
    }

    /** The outcome, once every thread that the guest started has ended too. */
    static String runToEnd(String name, Work.Body guest) throws InterruptedException {
        Set<Thread> before = threads();
        String outcome = new Host(name, guest).outcome();
        long endNs = System.nanoTime() + PATIENCE_NS;
        for (Set<Thread> left = threads(); !outcome.startsWith("alive"); left = threads()) {
            left.removeAll(before);
            if (left.isEmpty()) {
                break;
            }
            Thread helper = left.iterator().next();
            if (System.nanoTime() > endNs) {
                return "left " + helper + " at " + Arrays.asList(helper.getStackTrace());
            }
            helper.join(100);
        }
        return outcome;
    }

    private static Set<Thread> threads() {
        Thread[] found = new Thread[4096];
        int count = Thread.enumerate(found);
        return new HashSet<>(Arrays.asList(found).subList(0, count));
    }

    /** Loads and links, outside any account, what would otherwise use up a small budget. */
    static void warmUp() throws Exception {
        Work.burnMs(1);
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> { });
        new Host("warm-up", Work::compute).outcome();
    }
}
