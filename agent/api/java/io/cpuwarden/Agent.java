package io.cpuwarden;

import java.time.Duration;
import java.util.Objects;

/** The agent's natives. A handle is valid while its owner is reachable, so each call passes both. */
final class Agent {
    static final long NO_LIMIT = Long.MAX_VALUE;
    /** The agent knows the default. */
    static final long UNSET = -1;
    static final long QUANTITY_MAX = 1L << 60;

    // Results, as in scopes.h. From 1 up they are the ordinals of Budget.Limit, plus one.
    static final int OK = 0;
    static final int NO_MEMORY = 17;
    static final int TOO_DEEP = 18;
    static final int CLOSED = 19;
    static final int NOT_A_PLAYER = 20;
    static final int LEAST_TICKET = 32;

    private static volatile boolean loaded;
    private static volatile boolean hasBudgets;

    private Agent() {}

    static void requireLoaded() {
        if (!loaded) {
            link();
        }
    }

    static void requireBudgets() {
        if (!hasBudgets) {
            link();
        }
        if (!hasBudgets) {
            throw new IllegalStateException(
                "cpuwarden is not prepared for budgets: add \"api\" to its options, as in"
                + " -agentpath:libcpuwarden.so=api");
        }
    }

    private static void link() {
        try {
            boolean ready = link(StopError.class);
            if (ready) {
                // Linking a native takes stack, which the end of a task may not have.
                leave(Integer.MAX_VALUE);
            }
            hasBudgets = ready;
            loaded = true;
        } catch (UnsatisfiedLinkError missing) {
            throw new IllegalStateException(
                "cpuwarden is not loaded: start the JVM with -agentpath:libcpuwarden.so=api",
                missing);
        }
    }

    /** A duration as nanoseconds, from {@code least} up. One too long to matter is cut. */
    static long nanos(Duration duration, String name, long least) {
        long seconds = Objects.requireNonNull(duration, name).getSeconds();
        if (seconds >= QUANTITY_MAX / 1_000_000_000L) {
            return QUANTITY_MAX;
        }
        if (seconds < 0 || duration.toNanos() < least) {
            throw new IllegalArgumentException(
                name + " must be at least " + Duration.ofNanos(least) + ", not " + duration);
        }
        return duration.toNanos();
    }

    private static native boolean link(Class<StopError> error);

    static native long openBudget(Budget owner, String name, long[] limits, ClassLoader guest);

    static native void spending(Object owner, long handle, long[] usage);

    static native void stop(Object owner, long handle, boolean close);

    static native long enter(Budget owner, long handle, long cpu, long wall, Runnable hook);

    static native int leave(int ticket);

    static native boolean noteSponsor(Runnable code);

    static native boolean joinSponsor(Runnable code);

    static native void lastSpending(long[] usage);

    static native long openPlayer(Player owner, Object threadsOwner, Budget budget, long budgetHandle);

    static native int join(Object owner, long handle, Runnable hook);

    static native int endTurn();

    static native void finish(Object owner, long handle);

    static native int step(Player owner, long handle, long cpu, long wall, long[] usage);

    static native long nanos();

    static native long remainingNanos();

    /** The calling thread's totals so far. */
    static native void read(long[] usage);

    /** Null past the last. */
    static native String counterName(int index);

    static native long[] markCounters();

    /** A count that is not known is negative. */
    static native void countSince(long[] mark, long[] counts);
}
