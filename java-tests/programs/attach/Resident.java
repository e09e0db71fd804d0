package attach;

import common.Work;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Has one thread, "job-1", that is there before any attach and outlives its tasks. For each line
 * "MS" on stdin it uses that much CPU, and prints "task finished", "task interrupted" or
 * "task stopped".
 */
public final class Resident {
    private Resident() {}

    public static void main(String[] arguments) {
        BlockingQueue<Long> tasks = new LinkedBlockingQueue<>();
        Work.start("job-1", () -> {
            System.out.println("ready");
            while (true) {
                System.out.println("task " + perform(tasks));
            }
        });
        for (String line; (line = Work.readLine()) != null && !line.equals("exit");) {
            tasks.add(Long.parseLong(line));
        }
    }

    private static String perform(BlockingQueue<Long> tasks) {
        try {
            long cpuNs = tasks.take() * Work.MS;
            for (long endNs = Work.cpuNs() + cpuNs; Work.cpuNs() < endNs;) {
                Work.compute();
                if (Thread.interrupted()) {
                    return "interrupted";
                }
            }
            return "finished";
        } catch (InterruptedException e) {
            return "interrupted";
        } catch (Error e) {
            System.out.println("task stopped by " + e.getClass().getName());
            throw e;
        }
    }
}
