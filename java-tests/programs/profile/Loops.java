package profile;

/** Methods that differ only in name. A round takes 1 to 2 ns. Some JVMs give such a loop no safepoint. */
public final class Loops {
    public static final int ROUNDS_PER_MS = 500_000;

    private static volatile long sink;

    private Loops() {}

    public static void heavy(int rounds) {
        long value = sink;
        for (int i = 0; i < rounds; i++) {
            value = value * 6364136223846793005L + (value >>> 29) + 1;
        }
        sink = value;
    }

    public static void light(int rounds) {
        long value = sink;
        for (int i = 0; i < rounds; i++) {
            value = value * 6364136223846793005L + (value >>> 29) + 1;
        }
        sink = value;
    }
}
