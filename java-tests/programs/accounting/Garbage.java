package accounting;

import common.Work;
import java.lang.management.ManagementFactory;

/** Keeps the collector busy until threads other than main have used half a second of CPU. */
public final class Garbage {
    private static Object[] live;
    private static volatile byte[] dead;

    private Garbage() {}

    public static void main(String[] arguments) {
        com.sun.management.OperatingSystemMXBean system = (com.sun.management.OperatingSystemMXBean)
                ManagementFactory.getOperatingSystemMXBean();
        live = new Object[400_000];
        for (int i = 0; i < live.length; i++) {
            live[i] = new Object[] {new int[1]};
        }
        do {
            for (int i = 0; i < 4000; i++) {
                dead = new byte[10_000];
            }
            System.gc();
        } while (system.getProcessCpuTime() - Work.cpuNs() < 500 * Work.MS);
        Work.print("main", Work.cpuNs());
    }
}
