package stops;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static stops.GuestLoops.swallow;

import common.Work;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;

/** Guests that hand their work to other threads. */
final class GuestThreads {
    private static final Runnable RESIST = () -> swallow(GuestLoops::spin);
    private static final Runnable SLEEP = () -> swallow(() -> Thread.sleep(Long.MAX_VALUE));
    static volatile int mostThreads;

    private GuestThreads() {}

    static void addTo(Map<String, Work.Body> guests) throws Exception {
        guests.put("team-helper", () -> new Thread(RESIST).start());
        guests.put("team-helpers-helper", () -> new Thread(() -> new Thread(RESIST).start()).start());
        guests.put("team-relay", GuestThreads::relay);
        guests.put("team-phoenix", GuestThreads::phoenix);
        guests.put("team-overrides", () -> new Deaf().start());
        guests.put("team-handler", () -> {
            Thread.currentThread().setName("innocent");
            Thread helper = new Thread(GuestLoops::spin);
            helper.setUncaughtExceptionHandler((thread, thrown) -> RESIST.run());
            helper.start();
        });
        guests.put("team-handler-restarts", GuestThreads::restartFromHandler);
        addPool(guests, "team-executor", () -> Executors.newFixedThreadPool(3));
        addPool(guests, "team-cached", Executors::newCachedThreadPool);
        addPool(guests, "team-fork-join", () -> new ForkJoinPool(3));
        addPool(guests, "team-scheduler", () -> Executors.newScheduledThreadPool(3));
        guests.put("team-periodic", () -> {
            ScheduledExecutorService pool = Executors.newScheduledThreadPool(1);
            pool.scheduleAtFixedRate(Work::compute, 0, 1, MILLISECONDS);
            pool.scheduleAtFixedRate(Thread::yield, 0, 1, NANOSECONDS);
        });
        guests.put("team-timer", () -> {
            new Timer("idle");
            new Timer().schedule(new TimerTask() {
                @Override
                public void run() {
                    RESIST.run();
                }
            }, 0);
        });
        guests.put("bomb-sleepers", () -> swallow(() -> {
            new Thread(SLEEP).start();
            mostThreads++;
        }));
        guests.put("bomb-fork", GuestThreads::fork);
    }

    /** One worker resists, one would be replaced when it dies, and one is idle. */
    private static void addPool(Map<String, Work.Body> guests, String name, Supplier<ExecutorService> maker)
            throws Exception {
        ExecutorService warm = maker.get();
        warm.submit(Thread::yield).get();
        warm.shutdown();
        guests.put(name, () -> {
            ExecutorService pool = maker.get();
            pool.submit(RESIST);
            pool.execute(GuestLoops::spin);
            pool.submit(Thread::yield);
        });
    }

    private static void relay() {
        new Thread(GuestThreads::relay).start();
    }

    private static void phoenix() {
        try {
            GuestLoops.spin();
        } finally {
            new Thread(GuestThreads::phoenix).start();
        }
    }

    private static void restartFromHandler() {
        Thread helper = new Thread(GuestLoops::spin);
        helper.setUncaughtExceptionHandler((thread, thrown) -> swallow(GuestThreads::restartFromHandler));
        helper.start();
    }

    private static void fork() {
        swallow(() -> new Thread(GuestThreads::fork).start());
    }

    /** Spins in whichever thread calls what it overrides. */
    private static final class Deaf extends Thread {
        @Override
        public void run() {
            new Thread(RESIST).start();
            swallow(() -> new CountDownLatch(1).await());
        }

        @Override
        public void interrupt() {
            RESIST.run();
        }

        @Override
        public UncaughtExceptionHandler getUncaughtExceptionHandler() {
            RESIST.run();
            return null;
        }
    }
}
