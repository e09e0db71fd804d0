package bench;

import com.sun.management.ThreadMXBean;
import common.Work;
import java.lang.management.ManagementFactory;

/** Arguments: agent or poll, threads, busy threads, the interval in ms, and intervals to measure. */
public final class Dump {
    /** Long enough for the threads' own start to have passed out of the dumps. */
    private static final int WARM_UP_INTERVALS = 5;
    private static volatile Object sink;

    private Dump() {}

    public static void main(String[] arguments) throws InterruptedException {
        boolean polls = arguments[0].equals("poll");
        long intervalMs = Long.parseLong(arguments[3]);
        int intervals = Integer.parseInt(arguments[4]);
        Crowd.start(Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]), intervalMs * 4 / 5);
        pass(WARM_UP_INTERVALS, intervalMs, polls);
        Work.print("from_ms", System.currentTimeMillis());
        // Only the dumps whose whole interval lies in the span count.
        long pollsNs = pass(polls ? intervals : intervals + 1, intervalMs, polls);
        Work.print("to_ms", System.currentTimeMillis());
        Work.print("poll_us", pollsNs / 1e3 / intervals);
    }

    private static long pass(int intervals, long intervalMs, boolean polls) throws InterruptedException {
        long pollsNs = 0;
        for (int i = 0; i < intervals; i++) {
            long dueMs = System.currentTimeMillis() + intervalMs;
            pollsNs += polls ? poll() : 0;
            Thread.sleep(Math.max(0, dueMs - System.currentTimeMillis()));
        }
        return pollsNs;
    }

    /** The bulk calls are the fastest that the JDK has. Unlike a dump, this writes nothing. */
    private static long poll() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long startNs = Work.cpuNs();
        long[] ids = threads.getAllThreadIds();
        sink = threads.getThreadCpuTime(ids);
        sink = threads.getThreadUserTime(ids);
        sink = threads.getThreadInfo(ids, 0);
        sink = threads.getThreadAllocatedBytes(ids);
        return Work.cpuNs() - startNs;
    }
}
