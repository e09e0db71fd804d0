package soak;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.BudgetExceededException;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** The kinds of load, each as one short round. The driver's rules match the threads' names. */
final class Chores {
    /** What the short threads have used, by the JDK's clock. */
    static final AtomicLong CHURNED_NS = new AtomicLong();
    static final AtomicLong ESCAPES = new AtomicLong();
    /** How long a guest may outlast its limit before the host releases it. */
    static volatile long patienceMs = 20_000;

    private static final Object[] SURVIVORS = new Object[400];

    private Chores() {}

    static Map<String, Work.Body> all() {
        Map<String, Work.Body> chores = new LinkedHashMap<>();
        chores.put("churn", Chores::churn);
        chores.put("stops", Chores::stopThread);
        chores.put("pauses", Chores::throttle);
        chores.put("calls", Chores::stopCall);
        chores.put("turns", Chores::play);
        chores.put("loaders", Chores::loadAndDrop);
        chores.put("garbage", Chores::litter);
        try {
            Method startVirtual = Thread.class.getMethod("startVirtualThread", Runnable.class);
            chores.put("virtual", () -> useVirtualThreads(startVirtual));
        } catch (NoSuchMethodException beforeJdk21) {
            // Then there is one chore fewer.
        }
        return chores;
    }

    static int random(int bound) {
        return ThreadLocalRandom.current().nextInt(bound);
    }

    private static Runaway newRunaway() {
        Runaway.Kind[] kinds = Runaway.Kind.values();
        return new Runaway(kinds[random(kinds.length)]);
    }

    private static void awaitStop(Thread thread, Runaway guest, String where) throws InterruptedException {
        thread.join(patienceMs);
        Thread alive = thread.isAlive() || guest.helper == null ? thread : guest.helper;
        alive.join(alive == thread ? 1 : patienceMs);
        if (alive.isAlive()) {
            ESCAPES.incrementAndGet();
            System.out.println("escaped: " + guest.kind + " " + where + " " + alive.getName() + " "
                    + Arrays.toString(alive.getStackTrace()));
        }
        guest.released = true;
        alive.join();
    }

    private static void churn() throws InterruptedException {
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = Work.start("churn-" + i, () -> {
                Work.compute();
                CHURNED_NS.addAndGet(Work.cpuNs());
            });
        }
        Work.start("unnamed", () -> Thread.currentThread().setName("renamed-" + random(100))).join();
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void stopThread() throws InterruptedException {
        Runaway guest = newRunaway();
        awaitStop(Work.start("runaway", guest::run), guest, "under a rule");
    }

    private static void throttle() throws InterruptedException {
        Work.start("slow", () -> {
            StringBuffer text = new StringBuffer();
            for (long endNs = Work.cpuNs() + 15 * Work.MS; Work.cpuNs() < endNs; text.setLength(0)) {
                IntStream.range(0, 100).forEach(text::append);
            }
        }).join();
    }

    private static void underLimit(Runaway guest) {
        Budget outer = Budget.builder("outer").cpu(Duration.ofHours(1)).build();
        try (Budget inner = Budget.builder("inner").grace(Duration.ofMillis(2)).build()) {
            for (int i = 0; i < 100; i++) {
                outer.run(Duration.ofMinutes(1), Cpu::remainingNanos);
            }
            outer.run(() -> inner.run(Duration.ofMillis(1 + random(3)), Duration.ofMillis(40), guest));
        } catch (BudgetExceededException expected) {
            // The outer budget is left to the collector.
        }
    }

    private static void stopCall() throws InterruptedException {
        Runaway guest = newRunaway();
        awaitStop(Work.start("caller", () -> underLimit(guest)), guest, "in a call");
    }

    private static void play() throws InterruptedException {
        Runaway guest = newRunaway();
        Thread[] thread = new Thread[1];
        Work.start("referee", () -> {
            try (Budget budget = Budget.builder("player").grace(Duration.ofMillis(2)).build()) {
                Player player = budget.start(() -> {
                    thread[0] = Thread.currentThread();
                    Cpu.endTurn();
                    guest.run();
                });
                for (int turns = random(6); turns > 0; turns--) {
                    player.step(Duration.ofMillis(1), Duration.ofMillis(20));
                }
            }
        }).join();
        if (thread[0] != null) {
            awaitStop(thread[0], guest, "as a player");
        }
    }

    /** Each loader gets a class for its tripwires, which must go when the loader does. */
    private static void loadAndDrop() throws Exception {
        URL[] path = {Runaway.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass(Runaway.class.getName());
        }
        Thread.sleep(10);
    }

    private static void litter() {
        for (int i = 0; i < 100; i++) {
            SURVIVORS[random(SURVIVORS.length)] = new byte[random(50_000)];
        }
        if (random(100) == 0) {
            System.gc();
        }
    }

    private static void useVirtualThreads(Method startVirtual) throws Exception {
        for (int i = 0; i < 20; i++) {
            startVirtual.invoke(null, (Runnable) Thread::yield);
        }
        Runaway guest = newRunaway();
        awaitStop((Thread) startVirtual.invoke(null, (Runnable) () -> underLimit(guest)), guest,
                "in a virtual thread's call");
    }
}
