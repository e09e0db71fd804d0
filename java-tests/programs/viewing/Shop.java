package viewing;

import common.Work;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/**
 * A server's day in the given number of seconds: waves of requests, an export that fills the heap,
 * a greedy indexer, and a plugin that starts to spin. docs/images/report.png shows a run of it.
 */
public final class Shop {
    private static volatile Object sink;
    private static long startMs;
    private static long lengthMs;

    private Shop() {}

    public static void main(String[] arguments) throws InterruptedException {
        startMs = System.currentTimeMillis();
        lengthMs = Long.parseLong(arguments[0]) * 1000;
        for (int i = 1; i <= 4; i++) {
            Work.start("http-worker-" + i, Shop::serve);
        }
        Work.start("export-1", Shop::export);
        Work.start("indexer", Shop::index);
        Work.start("plugin-coupons", () -> runPlugin(0.7));
        Work.start("plugin-reviews", () -> runPlugin(2));
        Thread.sleep(lengthMs);
    }

    private static double progress() {
        return (System.currentTimeMillis() - startMs) / (double) lengthMs;
    }

    private static void serve() throws InterruptedException {
        Random random = new Random(1);
        while (true) {
            int[] prices = random.ints(20_000).toArray();
            Arrays.sort(prices);
            sink = Arrays.toString(prices);
            Thread.sleep((long) (20 + 12 * Math.cos(progress() * 16)));
        }
    }

    private static void export() throws InterruptedException {
        Thread.sleep(lengthMs * 3 / 10);
        Deque<List<String>> pages = new ArrayDeque<>();
        while (progress() < 0.55) {
            List<String> page = new ArrayList<>();
            for (int row = 0; row < 20_000; row++) {
                page.add("order " + row);
            }
            pages.add(page);
            if (pages.size() > 100) {
                pages.remove();
            }
            Thread.sleep(4);
        }
    }

    private static void index() throws InterruptedException {
        Thread.sleep(lengthMs / 10);
        while (progress() < 0.9) {
            Work.compute();
        }
    }

    private static void runPlugin(double spinsFrom) throws InterruptedException {
        while (progress() < spinsFrom) {
            Work.burnMs(2);
            Thread.sleep(100);
        }
        Work.spinForever();
    }
}
