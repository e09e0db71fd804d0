package profile;

import common.Work;
import io.cpuwarden.Cpu;
import io.cpuwarden.Usage;
import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Starts that many idle threads, and then measures known work on one more, named "measured". */
public final class Counted {
    public static final int NAPS = 50;

    private Counted() {}

    public static void main(String[] arguments) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(Integer.parseInt(arguments[0]));
        for (long i = started.getCount(); i > 0; i--) {
            Work.start("idle-" + i, () -> {
                started.countDown();
                Thread.sleep(Long.MAX_VALUE);
            });
        }
        started.await();
        Work.start("measured", () -> print(Cpu.measure(Counted::work))).join();
        Work.print("descriptors", new File("/proc/self/fd").list().length);
    }

    private static void work() {
        Work.burnMs(100);
        java.nio.ByteBuffer.allocateDirect(16 << 20);
        for (int i = 0; i < NAPS; i++) {
            LockSupport.parkNanos(Work.MS);
        }
    }

    public static void print(Usage usage) {
        Work.print("cpu", usage.cpu().toNanos());
        for (String name : "task-clock page-faults context-switches instructions".split(" ")) {
            Work.print(name, usage.counter(name).orElse(-1));
        }
    }
}
