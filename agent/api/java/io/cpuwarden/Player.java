package io.cpuwarden;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A program on a daemon thread of its own, which runs only during {@link #step}, as do the threads
 * that it starts. Make one with {@link Budget#start}. One that becomes unreachable is stopped.
 */
public final class Player {
    /** By the agent's TurnOutcome. */
    private static final Turn.Outcome[] OUTCOMES = {Turn.Outcome.YIELDED, Turn.Outcome.PREEMPTED,
        Turn.Outcome.BLOCKED, Turn.Outcome.FINISHED, Turn.Outcome.STOPPED};
    private static final long LEAST_DEFAULT_WALL_NANOS = 1_000_000_000L;
    private static final int DEFAULT_WALL_PER_CPU = 20;

    private final AtomicBoolean stepping = new AtomicBoolean();
    private final long handle;
    /** It keeps the handle valid for the thread, which must not keep this object reachable. */
    private final AtomicReference<Throwable> failure = new AtomicReference<>();

    Player(Budget budget, long budgetHandle, Runnable program, Runnable hook) {
        handle = Agent.openPlayer(this, failure, budget, budgetHandle);
        if (handle == 0) {
            throw new IllegalStateException(
                "no room for a player: memory is short, or budgets are nested too deeply");
        }
        startThread(budget.name(), handle, failure, program, GentleCancel.of(hook));
    }

    private static void startThread(String name, long handle, AtomicReference<Throwable> failure,
        Runnable program, GentleCancel hook) {
        Thread thread = new Thread(name) {
            @Override
            public void run() {
                play(handle, failure, program, hook);
            }
        };
        thread.setDaemon(true);
        thread.start();
    }

    private static void play(
        long handle, AtomicReference<Throwable> failure, Runnable program, GentleCancel hook) {
        try {
            if (Agent.join(failure, handle, hook) != Agent.OK) {
                throw new OutOfMemoryError("cpuwarden has no memory for a player");
            }
            runProgram(program);
        } catch (Throwable thrown) {
            failure.set(thrown);
        }
        try {
            Agent.finish(failure, handle);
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
        long wallNanos =
            Math.min(cpuNanos, Agent.QUANTITY_MAX / DEFAULT_WALL_PER_CPU) * DEFAULT_WALL_PER_CPU;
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
            Throwable thrown = outcome == Turn.Outcome.FINISHED ? failure.get() : null;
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
