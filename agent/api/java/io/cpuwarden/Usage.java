package io.cpuwarden;

import java.io.Serializable;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalLong;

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

    /** The counters' names, as in the agent's options. */
    private final String[] counterNames;

    /** Their counts; negative where unknown. */
    private final long[] counts;

    Usage(long[] figures) {
        this(figures, new String[0], new long[0]);
    }

    Usage(long[] figures, String[] counterNames, long[] counts) {
        this.figures = figures;
        this.counterNames = counterNames;
        this.counts = counts;
    }

    /**
     * Tells how long it computed.
     *
     * @return CPU time, in user and system mode
     */
    public Duration cpu() {
        return Duration.ofNanos(figures[CPU]);
    }

    /**
     * Tells how long it took.
     *
     * @return elapsed time, GC pauses included
     */
    public Duration wall() {
        return Duration.ofNanos(figures[WALL]);
    }

    /**
     * Tells how long the collector held it up.
     *
     * @return the part of {@link #wall} during which GC had the whole JVM paused
     */
    public Duration gcPause() {
        return Duration.ofNanos(figures[GC_PAUSE]);
    }

    /**
     * Tells how much it allocated.
     *
     * @return bytes allocated on the heap, whether or not they are still in use
     */
    public long allocatedBytes() {
        return figures[ALLOCATED];
    }

    /**
     * One of the thread's performance counters. Only {@link Cpu#measure} reads them.
     *
     * @param name a name from the agent's {@code counters=} option
     * @return its count; empty if it is not in that option, if the machine does not offer it, or if
     *     a virtual thread left its carrier meanwhile
     */
    public OptionalLong counter(String name) {
        Objects.requireNonNull(name, "name");
        for (int i = 0; i < counts.length; i++) {
            if (name.equalsIgnoreCase(counterNames[i]) && counts[i] >= 0) {
                return OptionalLong.of(counts[i]);
            }
        }
        return OptionalLong.empty();
    }

    @Override
    public String toString() {
        return "cpu " + figures[CPU] / 1000 + " us, wall " + figures[WALL] / 1000 + " us, GC pause "
            + figures[GC_PAUSE] / 1000 + " us, allocated " + figures[ALLOCATED] + " bytes";
    }
}
