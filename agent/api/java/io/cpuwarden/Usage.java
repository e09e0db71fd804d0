package io.cpuwarden;

import java.io.Serializable;
import java.time.Duration;

/** What some code used. */
public final class Usage implements Serializable {
    private static final long serialVersionUID = 1L;

    // Places in the array that the agent fills.
    private static final int CPU = 0;
    private static final int WALL = 1;
    private static final int GC_PAUSE = 2;
    private static final int ALLOCATED = 3;
    static final int FIGURES = 4;

    /** The figures, by the places above. */
    private final long[] figures;

    Usage(long[] figures) {
        this.figures = figures;
    }

    /** @return CPU time, in user and system mode */
    public Duration cpu() {
        return Duration.ofNanos(figures[CPU]);
    }

    /** @return elapsed time, GC pauses included */
    public Duration wall() {
        return Duration.ofNanos(figures[WALL]);
    }

    /** @return the part of {@link #wall} during which GC had the whole JVM paused */
    public Duration gcPause() {
        return Duration.ofNanos(figures[GC_PAUSE]);
    }

    /** @return bytes allocated on the heap, whether or not they are still in use */
    public long allocatedBytes() {
        return figures[ALLOCATED];
    }

    @Override
    public String toString() {
        return "cpu " + figures[CPU] / 1000 + " us, wall " + figures[WALL] / 1000 + " us, GC pause "
            + figures[GC_PAUSE] / 1000 + " us, allocated " + figures[ALLOCATED] + " bytes";
    }
}
