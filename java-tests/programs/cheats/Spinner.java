package cheats;

import robocode.Robot;

/** Never takes its turn. */
public class Spinner extends Robot {
    private long count;

    @Override
    public void run() {
        while (true) {
            count++;
        }
    }
}
