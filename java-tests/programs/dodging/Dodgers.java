package dodging;

import common.Work;
import java.util.concurrent.locks.LockSupport;

/** Guests that try to run past a rate without ever being there to be paused. */
public final class Dodgers {
    /** Every common kernel tick (1, 4 or 10 ms) is a multiple of this. */
    private static final long TICK_NS = 1_000_000;

    private Dodgers() {}

    public static void main(String[] arguments) {
        Work.start("dodger-tick", Dodgers::sleepAcrossTicks);
        Work.start("dodger-relay", Dodgers::handOn);
        Work.start("dodger-nap", () -> {
            while (true) {
                spinNs(200_000);
                LockSupport.parkNanos(50_000);
            }
        });
        Work.readLine();
    }

    private static void sleepAcrossTicks() {
        while (true) {
            long phaseNs = System.nanoTime() % TICK_NS;
            if (phaseNs > TICK_NS / 5 && phaseNs < TICK_NS * 3 / 4) {
                spinNs(20_000);
            } else {
                LockSupport.parkNanos((TICK_NS + TICK_NS / 5 - phaseNs) % TICK_NS);
            }
        }
    }

    /** Each thread does a little, starts the next and ends. */
    private static void handOn() {
        spinNs(50_000);
        new Thread(Dodgers::handOn).start();
    }

    private static void spinNs(long spanNs) {
        long endNs = System.nanoTime() + spanNs;
        while (System.nanoTime() < endNs) {
            continue;
        }
    }
}
