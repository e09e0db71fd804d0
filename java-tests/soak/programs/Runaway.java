package soak;

import common.Work;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BinaryOperator;

/** A guest that ends only when it is stopped, or when the host gives up and releases it. */
final class Runaway implements Runnable {
    enum Kind { SPINS, SWALLOWS, LOOPS_IN_FINALLY, RECURSES, ALLOCATES, USES_A_MAP, HAS_A_HELPER, PARKS, HAS_NO_SAFEPOINT }

    private static final ConcurrentHashMap<Integer, Integer> SHARED = new ConcurrentHashMap<>();
    /** Linking it later could need a file, when the soak has left no descriptor for one. */
    private static final BinaryOperator<Integer> SUM = Integer::sum;
    private static volatile Object sink;

    final Kind kind;
    volatile boolean released;
    volatile Thread helper;

    Runaway(Kind kind) {
        this.kind = kind;
    }

    @Override
    public void run() {
        if (kind == Kind.HAS_A_HELPER) {
            helper = new Thread(this::spin, "helper");
            helper.start();
        }
        while (!released) {
            resist();
        }
    }

    private void resist() {
        switch (kind) {
        case SWALLOWS:
            try {
                spin();
            } catch (Throwable ignored) {
                // and around again
            }
            break;
        case LOOPS_IN_FINALLY:
            try {
                spin();
            } finally {
                spin();
            }
            break;
        case RECURSES:
            branch(60);
            break;
        case ALLOCATES:
            sink = new long[200];
            break;
        case USES_A_MAP:
            SHARED.merge((int) (System.nanoTime() & 63), 1, SUM);
            break;
        case PARKS:
            LockSupport.parkNanos(Work.MS * 100);
            break;
        case HAS_NO_SAFEPOINT:
            count(100, 0);
            count(50_000_000, -1);
            break;
        default:
            spin();
        }
    }

    private void spin() {
        while (!released) {
            Work.compute();
        }
    }

    /** C2 cannot inline the call, and so drops the loop's safepoint. */
    static void count(int turns, int callOn) {
        long value = turns;
        for (int i = 0; i < turns; i++) {
            value = value * 6364136223846793005L + 1;
            if (value >>> 61 == callOn) {
                sink = Runtime.getRuntime().maxMemory();
            }
        }
        sink = value;
    }

    private void branch(int depth) {
        if (depth > 0 && !released) {
            branch(depth - 1);
            branch(depth - 1);
        }
    }
}
