package virtual;

import static virtual.Billed.burnMs;
import static virtual.Billed.start;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.BudgetExceededException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads under limits, beside a neighbour that has none. The argument names the load. */
public final class Limited {
    private static volatile boolean done;

    private Limited() {}

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, error) -> Work.print(thread.getName(), error.getClass().getName()));
        Thread neighbour = start("neighbour", Limited::keepCompany);
        switch (arguments[0]) {
            case "cheats" -> runAll(cheats());
            case "sleepers" -> runAll(sleepers());
            case "helpers" -> helpers();
            case "calls" -> start("caller", Limited::calls).join();
            default -> throttled(arguments[0].equals("yielding"));
        }
        done = true;
        neighbour.join();
    }

    private static void keepCompany() {
        try {
            while (!done) {
                Work.compute();
                Thread.sleep(1);
            }
            Work.print("neighbour", "finished");
        } catch (InterruptedException e) {
            Work.print("neighbour", "interrupted");
        }
    }

    private static void runAll(Map<String, Runnable> guests) throws InterruptedException {
        for (Map.Entry<String, Runnable> guest : new TreeMap<>(guests).entrySet()) {
            for (int i = 0; i < 3; i++) {
                start("guest-" + guest.getKey(), guest.getValue()).join();
            }
        }
    }

    private static Runnable swallowing(Work.Body body) {
        return () -> {
            while (true) {
                try {
                    body.run();
                } catch (Throwable ignored) {
                    // It goes on.
                }
            }
        };
    }

    private static void yieldForever() {
        while (true) {
            Work.compute();
            Thread.yield();
        }
    }

    private static Map<String, Runnable> cheats() {
        return Map.of(
                "spins", Work::spinForever,
                "yields", Limited::yieldForever,
                "only-yields", swallowing(Thread::yield),
                "swallows", swallowing(Work::spinForever),
                "swallows-and-yields", swallowing(Limited::yieldForever),
                "naps", swallowing(() -> {
                    burnMs(2);
                    Thread.sleep(1);
                }),
                "pinned", swallowing(() -> {
                    synchronized (new Object()) {
                        yieldForever();
                    }
                }));
    }

    private static Map<String, Runnable> sleepers() {
        return Map.of(
                "sleeps", swallowing(() -> Thread.sleep(Long.MAX_VALUE)),
                "parks", swallowing(LockSupport::park),
                "takes", swallowing(() -> new LinkedBlockingQueue<>().take()),
                "accepts", swallowing(() -> {
                    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                        server.accept();
                    }
                }));
    }

    /** Each guest only waits, so that it is its helpers that spend its total. */
    private static void helpers() throws InterruptedException {
        List<Thread> helpers = new CopyOnWriteArrayList<>();
        Runnable helper = () -> {
            helpers.add(Thread.currentThread());
            yieldForever();
        };
        Work.start("guest-platform", () -> start("virtual-helper", helper).join()).join();
        start("guest-virtual", swallowing(() -> Work.start("platform-helper", helper::run).join())).join();
        start("guest-executor", () -> {
            try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
                executor.execute(helper);
                executor.execute(helper);
            }
        }).join();
        for (Thread thread : helpers) {
            thread.join();
        }
        Work.print("helpers", helpers.size());
    }

    private static void calls() {
        Budget budget = Budget.builder("calls").build();
        List<Long> usedNs = new ArrayList<>();
        for (int round = 0; round < 10; round++) {
            for (Runnable task : cheats().values()) {
                try {
                    budget.run(Duration.ofMillis(5), task);
                } catch (BudgetExceededException e) {
                    usedNs.add(e.usage().cpu().toNanos());
                }
                // Asleep, it pays nothing for its neighbour, and it meets no late stop or interrupt.
                budget.run(Duration.ofMillis(50), () -> sleep(2));
            }
        }
        usedNs.sort(null);
        Work.print("stopped", usedNs.size());
        Work.print("least", usedNs.getFirst());
        Work.print("median", usedNs.get(usedNs.size() / 2));
    }

    private static void sleep(long ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** There are more throttled threads than carriers, and none ever ends. */
    private static void throttled(boolean yields) throws InterruptedException {
        long startNs = System.nanoTime();
        for (int i = 0; i < 3; i++) {
            start("guest-" + i, yields ? Limited::yieldForever : Work::spinForever);
        }
        start("worker", () -> {
            for (int i = 0; i < 100; i++) {
                burnMs(2);
                sleep(10);
            }
        }).join();
        Work.print("worker ns", System.nanoTime() - startNs);
    }
}
