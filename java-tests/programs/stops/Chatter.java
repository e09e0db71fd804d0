package stops;

import common.Work;
import java.util.Arrays;

/** Times the host's println and GC beside a throttled guest that prints, and then returns from main. */
public final class Chatter {
    private static final int ROUNDS = 15;

    private Chatter() {}

    public static void main(String[] arguments) throws Exception {
        System.err.println();
        Thread guest = Work.start("chatter", () -> {
            while (true) {
                System.err.println("chatter");
            }
        });
        long[] printNs = new long[ROUNDS];
        long[] collectNs = new long[ROUNDS];
        for (int i = 0; i < ROUNDS; i++) {
            Thread.sleep(70);
            printNs[i] = time(() -> System.err.println("host"));
            collectNs[i] = time(System::gc);
        }
        Arrays.sort(printNs);
        Arrays.sort(collectNs);
        Work.print("printNs", printNs[ROUNDS - 3]);
        Work.print("collectNs", collectNs[ROUNDS - 3]);
        Work.print("guestCpuNs", Work.cpuNs(guest));
    }

    private static long time(Runnable action) {
        long startNs = System.nanoTime();
        action.run();
        return System.nanoTime() - startNs;
    }
}
