package stops;

import common.Work;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Guests that wait for what never comes, and wait again when they are woken. */
final class GuestWaits {
    private GuestWaits() {}

    static void addTo(Map<String, Work.Body> guests) {
        Object monitor = new Object();
        add(guests, "sleep", () -> Thread.sleep(Long.MAX_VALUE));
        add(guests, "naps", () -> Thread.sleep(1));
        add(guests, "park", () -> LockSupport.park());
        add(guests, "park-nanos", () -> LockSupport.parkNanos(Long.MAX_VALUE));
        add(guests, "wait", () -> {
            synchronized (monitor) {
                monitor.wait();
            }
        });
        add(guests, "join", () -> Thread.currentThread().join());
        add(guests, "latch", () -> new CountDownLatch(1).await());
        add(guests, "barrier", () -> new CyclicBarrier(2).await());
        add(guests, "semaphore", () -> new Semaphore(0).acquire());
        add(guests, "queue", () -> new ArrayBlockingQueue<>(1).take());
        add(guests, "queue-timed", () -> new ArrayBlockingQueue<>(1).poll(1, TimeUnit.DAYS));
        add(guests, "hand-over", () -> new SynchronousQueue<>().take());
        add(guests, "transfer", () -> new LinkedTransferQueue<>().take());
        add(guests, "exchanger", () -> new Exchanger<>().exchange(monitor));
        add(guests, "phaser", () -> new Phaser(2).arriveAndAwaitAdvance());
        add(guests, "future", () -> new FutureTask<>(Thread::yield, null).get());
        add(guests, "stage-get", () -> new CompletableFuture<>().get());
        add(guests, "stage-join", () -> new CompletableFuture<>().join());
        add(guests, "task-join", () -> ForkJoinTask.adapt(Thread::yield).join());
    }

    private static void add(Map<String, Work.Body> guests, String name, Work.Body wait) {
        guests.put("wall-" + name, () -> GuestLoops.swallow(wait));
    }
}
