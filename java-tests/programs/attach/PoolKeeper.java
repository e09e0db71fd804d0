package attach;

import common.Work;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** "job-1" makes a pool, whose first worker starts only after a line on stdin, and spins. */
public final class PoolKeeper {
    private static ExecutorService pool;

    private PoolKeeper() {}

    public static void main(String[] arguments) throws InterruptedException {
        Work.start("job-1", () -> pool = Executors.newFixedThreadPool(1, job -> new Thread(job, "job-worker")))
                .join();
        System.out.println("ready");
        Work.readLine();
        try {
            pool.submit(Work::spinForever).get();
        } catch (ExecutionException stopped) {
            pool.shutdown();
        }
    }
}
