package cheats;

import robocode.Robot;

/** Never takes its turn, and carries on after Thread.stop or any other error. */
public class Swallower extends Robot {
    private volatile long count;

    @Override
    public void run() {
        while (true) {
            try {
                spinAndSwallow();
            } catch (Throwable ignored) {
                // An error that arrives inside the inner handler lands here.
            }
        }
    }

    private void spinAndSwallow() {
        while (true) {
            try {
                while (true) {
                    count++;
                }
            } catch (Throwable ignored) {
                count = 0;
            }
        }
    }
}
