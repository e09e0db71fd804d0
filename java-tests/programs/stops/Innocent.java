package stops;

import common.Work;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Guests that stay within their budgets: idle ones, and ones beside GC pauses and other load. */
public final class Innocent {
    private static final int IDLE_GUESTS = 20;
    private static volatile boolean loaded = true;

    private Innocent() {}

    public static void main(String[] arguments) throws Exception {
        Host.warmUp();
        idle();
        besideLoad();
        besidePauses();
    }

    private static void idle() throws Exception {
        CountDownLatch resting = new CountDownLatch(IDLE_GUESTS);
        for (int i = 0; i < IDLE_GUESTS; i++) {
            Work.start("idle-" + i, () -> {
                Work.burnMs(2);
                resting.countDown();
                Thread.sleep(Long.MAX_VALUE);
            });
        }
        resting.await();
        /* The fuses of threads that have just run take a moment to fall asleep. */
        long fewest = Long.MAX_VALUE;
        for (int i = 0; i < 10 && fewest > 0; i++) {
            long before = wakeUps();
            Thread.sleep(300);
            fewest = Math.min(fewest, wakeUps() - before);
        }
        Work.print("watched", watchedThreads().size());
        Work.print("wakeUps", fewest);
    }

    private static List<File> watchedThreads() throws IOException {
        List<File> found = new ArrayList<>();
        for (File task : new File("/proc/self/task").listFiles()) {
            if (lines(task, "comm").stream().anyMatch(name -> name.matches("idle-.*|cpuwarden-enf.*"))) {
                found.add(task);
            }
        }
        return found;
    }

    private static long wakeUps() throws IOException {
        long sum = 0;
        for (File task : watchedThreads()) {
            sum += lines(task, "status").stream().filter(line -> line.contains("ctxt_switches"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum();
        }
        return sum;
    }

    private static List<String> lines(File task, String name) {
        try {
            return Files.readAllLines(new File(task, name).toPath());
        } catch (IOException ended) {
            return new ArrayList<>();
        }
    }

    private static void besideLoad() throws InterruptedException {
        for (int i = 0; i < 6; i++) {
            Work.start("load", () -> {
                while (loaded) {
                    Work.compute();
                }
            });
        }
        Work.print("cpu-honest", new Host("cpu-honest", () -> Work.burnMs(40)).outcome());
        loaded = false;
    }

    /** The guest waits while the host collects for longer than the guest's wall limit. */
    private static void besidePauses() throws InterruptedException {
        Object[] heap = null;
        for (int i = 0; i < 2_000_000; i++) {
            heap = new Object[] {heap};
        }
        CountDownLatch collected = new CountDownLatch(1);
        Host guest = new Host("wall-honest", collected::await);
        long endNs = System.nanoTime() + 700 * Work.MS;
        while (System.nanoTime() < endNs) {
            System.gc();
        }
        collected.countDown();
        Work.print("wall-honest", guest.outcome());
        GuestLoops.sink = heap.length;
    }
}
