package stops;

import common.Work;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

/** A guest is the first to use each of the host's pools, and is then stopped. */
public final class HostPools {
    private HostPools() {}

    public static void main(String[] arguments) throws Exception {
        Host.warmUp();
        Map<String, Executor> pools = new LinkedHashMap<>();
        pools.put("fixed", Executors.newFixedThreadPool(1));
        pools.put("cached", Executors.newCachedThreadPool());
        pools.put("scheduled", Executors.newScheduledThreadPool(1));
        pools.put("fork-join", new ForkJoinPool(1));
        pools.put("common", ForkJoinPool.commonPool());
        Map<String, Thread> workers = new LinkedHashMap<>();
        Work.print("guest", new Host("job", () -> {
            for (Map.Entry<String, Executor> pool : pools.entrySet()) {
                workers.put(pool.getKey(), workerOf(pool.getValue(), 0));
            }
            GuestLoops.spin();
        }).outcome());
        for (Map.Entry<String, Executor> pool : pools.entrySet()) {
            workerOf(pool.getValue(), 10);
            Thread worker = workers.get(pool.getKey());
            Work.print(pool.getKey(), worker.isAlive() ? worker.getName() : "dead");
        }
        System.exit(0);
    }

    private static Thread workerOf(Executor pool, int burnMs) throws Exception {
        CompletableFuture<Thread> worker = new CompletableFuture<>();
        pool.execute(() -> {
            Work.burnMs(burnMs);
            worker.complete(Thread.currentThread());
        });
        return worker.get(20, TimeUnit.SECONDS);
    }
}
