package virtual;

import common.Work;
import io.cpuwarden.Cpu;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import profile.Counted;
import profile.Loops;

/** Virtual threads that only use CPU. The argument names the load. */
public final class Billed {
    private static volatile long ownNs;

    private Billed() {}

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "shares" -> shares();
            case "spinner" -> {
                Work.compute(); // or the spinner would first wait for that class
                start("spinner", Work::spinForever);
                Work.readLine();
            }
            case "million" -> million();
            case "brief" -> flood("brief-", 24_000, () -> {
                // Of varying length, or they could keep time with the kernel's ticks.
                int rounds = ThreadLocalRandom.current().nextInt(Loops.ROUNDS_PER_MS / 4);
                Loops.heavy(3 * rounds);
                Loops.light(rounds);
            });
            default -> start("counted", Billed::counted).join();
        }
    }

    static Thread start(String name, Runnable body) {
        return Thread.ofVirtual().name(name).start(body);
    }

    /** Uses that much CPU by the agent's reading, since the JDK has none for virtual threads. */
    static void burnMs(long cpuMs) {
        for (long endNs = Cpu.nanos() + cpuMs * Work.MS; Cpu.nanos() < endNs;) {
            Work.compute();
        }
    }

    private static void shares() throws InterruptedException {
        for (int i = 0; i < 2000; i++) {
            Work.compute();
        }
        start("warm-up", () -> takeTurns(0)).join();
        Thread one = start("one-1", () -> takeTurns(1));
        start("three-1", () -> takeTurns(3)).join();
        one.join();
        Work.print("nanos3", ownNs);
        // The scheduler may add a spare carrier.
        Work.print("carrier", Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("ForkJoinPool-1-worker-.*")).mapToLong(Work::cpuNs).sum());
    }

    private static void takeTurns(int share) {
        for (int turn = 0; turn < 1000; turn++) {
            for (int i = 0; i < 5 * share; i++) {
                Work.compute();
            }
            Thread.yield();
        }
        ownNs = Math.max(ownNs, Cpu.nanos());
    }

    private static void flood(String prefix, int count, Runnable body) {
        int width = 100;
        Semaphore room = new Semaphore(width);
        for (int i = 0; i < count; i++) {
            room.acquireUninterruptibly();
            start(prefix + i, () -> {
                body.run();
                room.release();
            });
        }
        room.acquireUninterruptibly(width);
    }

    private static void million() throws Exception {
        flood("tiny-", 200_000, () -> {});
        long before = residentKiB();
        flood("tiny-", 800_000, () -> {});
        Work.print("grown KiB", residentKiB() - before);
    }

    private static long residentKiB() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum();
    }

    private static void counted() {
        Counted.print(Cpu.measure(() -> burnMs(100)));
        Work.print("across a sleep",
                Cpu.measure(() -> LockSupport.parkNanos(20 * Work.MS)).counter("task-clock").orElse(-1));
    }
}
