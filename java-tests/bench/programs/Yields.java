package bench;

import common.Work;
import java.lang.reflect.Method;

/** Two virtual threads yield to each other on one carrier. Argument: the span in ms. */
public final class Yields {
    private static final int BATCH = 10_000;

    private Yields() {}

    public static void main(String[] arguments) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        Method startVirtual = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Runnable yielder = () -> {
            for (int i = 0; i < BATCH; i++) {
                Thread.yield();
            }
        };
        Timing.Batch pair = () -> {
            Thread first = (Thread) startVirtual.invoke(null, yielder);
            Thread second = (Thread) startVirtual.invoke(null, yielder);
            first.join();
            second.join();
        };
        long spanMs = Long.parseLong(arguments[0]);
        Work.start("tenant-0", () -> Work.print("ns", Timing.nsPerOperation(spanMs, 2 * BATCH, pair))).join();
    }
}
