package io.cpuwarden;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A program on a daemon thread of its own, which runs only during {@link #step}, as do the threads
 * that it starts. Make one with {@link Budget#start}.
 */
public final class Player {
    /** By the agent's TurnOutcome. */
    private static final Turn.Outcome[] OUTCOMES = {Turn.Outcome.YIELDED, Turn.Outcome.PREEMPTED,
        Turn.Outcome.BLOCKED, Turn.Outcome.FINISHED, Turn.Outcome.STOPPED};
    private static final long LEAST_DEFAULT_WALL_NANOS = 1_000_000_000L;
    private static final int DEFAULT_WALL_PER_CPU = 20;

    private final AtomicBoolean stepping = new AtomicBoolean();
    private final long handle;
    private volatile Throwable failure;

    Player(Budget budget, long budgetHandle, Runnable program, Runnable hook) {
        handle = Agent.openPlayer(this, budget, budgetHandle);
        if (handle == 0) {
            throw new IllegalStateException(
                "no room for a player: memory is short, or budgets are nested too deeply");
        }
        Thread thread = new Thread(budget.name()) {
            @Override
            public void run() {
                play(program, GentleCancel.of(hook));
            }
        };
        thread.setDaemon(true);
        thread.start();
    }

    private void play(Runnable program, GentleCancel hook) {
        try {
            if (Agent.join(this, handle, hook) != Agent.OK) {
                throw new OutOfMemoryError("cpuwarden has no memory for a player");
            }
            runProgram(program);
        } catch (Throwable thrown) {
            failure = thrown;
        }
        try {
            Agent.finish(this, handle);
        } catch (StopError outerBudgetIsSpent) {
            // The thread ends here anyway.
        }
    }

    /** The agent knows this frame by name: a stop unwinds to here. */
    private static void runProgram(Runnable program) {
        program.run();
    }

    /**
     * Lets the player run for one turn, with a wall limit of 1 s or 20 times {@code cpu}, whichever
     * is more.
     *
     * @param cpu the turn's allowance, less any overshoot from earlier turns
     * @return how the turn went
     */
    public Turn step(Duration cpu) {
        long cpuNanos = Agent.nanos(cpu, "cpu", 1);
        long wallNanos = Math.min(cpuNanos, Agent.QUANTITY_MAX / DEFAULT_WALL_PER_CPU) * DEFAULT_WALL_PER_CPU;
        return step(cpuNanos, Math.max(wallNanos, LEAST_DEFAULT_WALL_NANOS));
    }

    /**
     * Lets the player run for one turn. What it wrote is visible when this returns.
     *
     * @param cpu the turn's allowance, less any overshoot from earlier turns
     * @param wall how long the turn may last, not counting GC pauses
     * @return how the turn went
     * @throws IllegalStateException if another step of this player is under way
     */
    public Turn step(Duration cpu, Duration wall) {
        return step(Agent.nanos(cpu, "cpu", 1), Agent.nanos(wall, "wall", 1));
    }

    private Turn step(long cpuNanos, long wallNanos) {
        long[] usage = new long[Usage.FIGURES];
        if (!stepping.compareAndSet(false, true)) {
            throw new IllegalStateException("another step() of this player is under way");
        }
        try {
            Turn.Outcome outcome = OUTCOMES[Agent.step(this, handle, cpuNanos, wallNanos, usage)];
            Throwable thrown = outcome == Turn.Outcome.FINISHED ? failure : null;
            return new Turn(
                thrown == null ? outcome : Turn.Outcome.FAILED, new Usage(usage), thrown);
        } finally {
            stepping.set(false);
        }
    }

    /** Stops this player and its helpers, without waiting. The budget's other work goes on. */
    public void stop() {
        Agent.stop(this, handle, false);
    }
}
