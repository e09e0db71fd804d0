package accounting;

import common.Work;
import java.io.FileInputStream;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** Threads of many habits. It prints "NAME=CPU" with each one's own last reading of its clock. */
public final class Mix {
    private static final Map<String, Long> OWN_CPU_NS = new ConcurrentHashMap<>();
    private static volatile byte[] garbage;

    private Mix() {}

    public static void main(String[] arguments) throws InterruptedException {
        Work.burnMs(1);
        measured("warm-up", () -> {}).join();
        Thread sleeper = Work.start("sleeper", () -> Thread.sleep(Long.MAX_VALUE));
        CountDownLatch worked = new CountDownLatch(1);
        Thread survivor = Work.start("survivor", () -> {
            Work.burnMs(150);
            worked.countDown();
            Thread.sleep(Long.MAX_VALUE);
        });
        Thread worker = measured("worker-17", () -> Work.burnMs(250));
        Work.print("worker.id", worker.getId());
        for (int i = 0; i < 20; i++) {
            measured("brief-" + i, () -> Work.burnMs(2)).join();
        }
        measured("kernel", Mix::readZeroes).join();
        measured("allocator", Mix::allocate64MiB).join();
        for (String name : arguments) {
            measured(name, () -> Work.burnMs(10)).join();
        }
        worker.join();
        worked.await();

        OWN_CPU_NS.forEach(Work::print);
        Work.print("survivor", Work.cpuNs(survivor));
        Work.print("sleeper", Work.cpuNs(sleeper));
        Work.print("process", ((com.sun.management.OperatingSystemMXBean)
                ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime());
        Work.burnMs(200);
        Work.print("main", Work.cpuNs());
    }

    private static Thread measured(String name, Work.Body body) {
        return Work.start(name, () -> {
            body.run();
            OWN_CPU_NS.put(name, Work.cpuNs());
        });
    }

    private static void readZeroes() throws Exception {
        byte[] buffer = new byte[8];
        try (FileInputStream zeroes = new FileInputStream("/dev/zero")) {
            while (Work.cpuNs() < 150 * Work.MS) {
                zeroes.read(buffer);
            }
        }
    }

    private static void allocate64MiB() {
        for (int i = 0; i < 1024; i++) {
            garbage = new byte[64 * 1024];
        }
    }
}
