package dodging;

import common.Work;

/** C2 counts on the call for this loop's safepoint, and the job never makes that call. */
public final class NoSafepoint {
    private static long sink;

    private NoSafepoint() {}

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 20_000; i++) {
            loop(200, 7);
        }
        Work.start("job", () -> {
            while (true) {
                loop(1_200_000_000, -1);
            }
        }).join();
    }

    private static void loop(int turns, int callOn) {
        long value = sink;
        for (int i = 0; i < turns; i++) {
            value = value * 6364136223846793005L + (value >>> 29) + 1;
            if ((value & 7) == callOn) {
                rare();
            }
        }
        sink = value;
    }

    private static void rare() {
        sink++;
    }
}
