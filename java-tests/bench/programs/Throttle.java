package bench;

import common.Work;

/** A thread named guest computes, and sees how much it gets. Argument: the span in ms. */
public final class Throttle {
    private static final long SETTLING_MS = 1500;

    private Throttle() {}

    public static void main(String[] arguments) throws InterruptedException {
        Work.burnMs(100);
        Work.start("guest", () -> {
            observe(SETTLING_MS);
            Work.print("from_ms", System.currentTimeMillis());
            double[] figures = observe(Long.parseLong(arguments[0]));
            Work.print("to_ms", System.currentTimeMillis());
            Work.print("share_pct", figures[0]);
            Work.print("stall_ms", figures[1]);
            Work.print("work_per_cpu_ms", figures[2]);
        }).join();
    }

    private static double[] observe(long spanMs) {
        long startCpuNs = Work.cpuNs();
        long startNs = System.nanoTime();
        long nowNs = startNs;
        long longestGapNs = 0;
        long work = 0;
        for (; nowNs - startNs < spanMs * Work.MS; work++) {
            long formerNs = nowNs;
            Work.compute();
            nowNs = System.nanoTime();
            longestGapNs = Math.max(longestGapNs, nowNs - formerNs);
        }
        double cpuNs = Work.cpuNs() - startCpuNs;
        return new double[] {100 * cpuNs / (nowNs - startNs), longestGapNs / 1e6, work * 1e6 / cpuNs};
    }
}
