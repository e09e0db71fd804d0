package launcher;

import static org.junit.jupiter.api.Assertions.assertTrue;

/** Assertions on measured numbers, whose messages carry the numbers. */
public final class Figures {
    /** Nanoseconds in a millisecond. */
    public static final long MS = 1_000_000;

    private Figures() {}

    public static void assertBetween(double least, double most, double actual, String what) {
        assertTrue(least <= actual && actual <= most,
                () -> String.format("%s: %,.3f is not in %,.3f to %,.3f", what, actual, least, most));
    }

    public static void assertAtLeast(double least, double actual, String what) {
        assertBetween(least, Double.POSITIVE_INFINITY, actual, what);
    }

    public static void assertAtMost(double most, double actual, String what) {
        assertBetween(Double.NEGATIVE_INFINITY, most, actual, what);
    }
}
