package profile;

/** Methods that differ only in name. A round takes about 2 ns, and reads no clock. */
public final class Loops {
    public static final int ROUNDS_PER_MS = 500_000;

    private static volatile long sink;

    private Loops() {}

    public static void heavy(int rounds) {
        long value = sink;
        for (long left = rounds; left > 0; left -= 1 + (value & 1)) {
            value = value * 6364136223846793005L + (value >>> 29) + 1;
        }
        sink = value;
    }

    public static void light(int rounds) {
        long value = sink;
        for (long left = rounds; left > 0; left -= 1 + (value & 1)) {
            value = value * 6364136223846793005L + (value >>> 29) + 1;
        }
        sink = value;
    }
}
