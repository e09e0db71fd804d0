package bench;

import common.Work;
import java.util.concurrent.CountDownLatch;

/** Starts many threads, named tenant-1 and up, that mostly sleep. */
final class Crowd {
    private static volatile Object sink;

    private Crowd() {}

    /** The first {@code busy} of them run once in each {@code periodMs}, and the others never. */
    static void start(int count, int busy, long periodMs) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        CountDownLatch go = new CountDownLatch(1);
        for (int i = 1; i <= count; i++) {
            boolean isBusy = i <= busy;
            Work.start("tenant-" + i, () -> {
                started.countDown();
                (isBusy ? go : new CountDownLatch(1)).await();
                while (true) {
                    sink = new byte[64];
                    Thread.sleep(periodMs);
                }
            });
        }
        started.await();
        go.countDown();
    }

    static void startIdle(int count) throws InterruptedException {
        start(count, 0, 0);
    }
}
