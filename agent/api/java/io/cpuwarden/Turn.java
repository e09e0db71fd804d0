package io.cpuwarden;

/** How one {@link Player#step} went. */
public final class Turn {
    /** Why the turn ended. After the last three the player has no more turns. */
    public enum Outcome {
        /** It called {@link Cpu#endTurn}. */
        YIELDED,
        /** It was paused in mid-computation, and carries on at the next step. */
        PREEMPTED,
        /** It was sleeping or waiting when the wall limit came. */
        BLOCKED,
        /** Its program returned. */
        FINISHED,
        /** Its program threw: see {@link Turn#failure}. */
        FAILED,
        /** Its budget was spent, stopped or closed. */
        STOPPED
    }

    private final Outcome outcome;
    private final Usage usage;
    private final Throwable failure;

    Turn(Outcome outcome, Usage usage, Throwable failure) {
        this.outcome = outcome;
        this.usage = usage;
        this.failure = failure;
    }

    /**
     * Tells the player's state.
     *
     * @return why the turn ended
     */
    public Outcome outcome() {
        return outcome;
    }

    /**
     * Tells the turn's cost.
     *
     * @return what the player and its helper threads used in this turn
     */
    public Usage usage() {
        return usage;
    }

    /**
     * Tells why the player failed.
     *
     * @return what the program threw if the outcome is {@code FAILED}, and otherwise null
     */
    public Throwable failure() {
        return failure;
    }

    @Override
    public String toString() {
        return outcome + " (" + usage + ")";
    }
}
