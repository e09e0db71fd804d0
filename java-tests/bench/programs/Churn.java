package bench;

import common.Work;

/** Starts and joins empty threads, a few at a time. Argument: how many. */
public final class Churn {
    private Churn() {}

    public static void main(String[] arguments) throws InterruptedException {
        int count = Integer.parseInt(arguments[0]);
        Thread[] live = new Thread[8];
        for (int i = 0; i < count + live.length; i++) {
            int slot = i % live.length;
            if (live[slot] != null) {
                live[slot].join();
            }
            live[slot] = i < count ? Work.start("tenant-" + i, () -> {}) : null;
        }
    }
}
