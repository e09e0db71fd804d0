package io.cpuwarden;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/**
 * An account with limits. Tasks and players that run under it pay it, as do the threads that they
 * start. Any number of threads may use one budget at once.
 */
public final class Budget implements AutoCloseable {
    /** What a spent total does. */
    public enum Action {
        /** Unwinds the task. */
        STOP,
        /** Interrupts it once, and lets it end by itself. */
        INTERRUPT,
        /** Only records an event. */
        LOG,
        /** Ends the JVM, after the files are flushed. */
        EXIT
    }

    /** What cut a task off. */
    public enum Limit {
        /** CPU time. */
        CPU("is over its cpu limit"),
        /** Elapsed time. */
        WALL("is over its wall limit"),
        /** Allocation. */
        ALLOC("is over its alloc limit"),
        /** {@link Budget#stop} or {@link Budget#close}. */
        REQUEST("was stopped"),
        /** {@link Builder#maxThreads}: the task let the error from {@code start()} escape. */
        THREADS("is over its max-threads limit");

        final String complaint;

        Limit(String complaint) {
            this.complaint = complaint;
        }
    }

    private final String name;
    private final Runnable onExceeded;
    private final long handle;
    /** As large as the agent's account, so that GC feels what unreachable budgets hold on to. */
    private final byte[] ballast = new byte[768];
    private volatile boolean closed;

    private Budget(Builder builder) {
        Agent.requireBudgets();
        name = builder.name;
        onExceeded = builder.onExceeded == null ? null : new Hook(builder.onExceeded);
        handle = Agent.openBudget(this, name, builder.limits(), builder.guest);
        if (handle == 0) {
            throw new OutOfMemoryError("cpuwarden has no memory for a budget");
        }
    }

    /**
     * Begins a budget.
     *
     * @param name the account's name in the CSV files; it need not be unique
     * @return a builder with no limits set
     */
    public static Builder builder(String name) {
        return new Builder(name);
    }

    /**
     * Tells the name that the builder was given.
     *
     * @return the account's name
     */
    public String name() {
        return name;
    }

    /**
     * Runs a task on this thread, under the budget's limits.
     *
     * @param <T> the result's type
     * @param task what to run
     * @return its result
     * @throws BudgetExceededException if a limit was reached, whatever the task then did
     * @throws Exception whatever the task threw, otherwise
     */
    public <T> T call(Callable<T> task) throws Exception {
        return execute(Agent.NO_LIMIT, Agent.NO_LIMIT, Objects.requireNonNull(task, "task"), null);
    }

    /**
     * As {@link #call(Callable)}, with a limit for this task too.
     *
     * @param <T> the result's type
     * @param cpu CPU time for the task and the threads that it starts
     * @param task what to run
     * @return its result
     * @throws Exception whatever the task threw
     */
    public <T> T call(Duration cpu, Callable<T> task) throws Exception {
        return execute(
            Agent.nanos(cpu, "cpu", 1), Agent.NO_LIMIT, Objects.requireNonNull(task, "task"), null);
    }

    /**
     * As {@link #call(Callable)}, with two limits for this task too.
     *
     * @param <T> the result's type
     * @param cpu CPU time for the task and the threads that it starts
     * @param wall elapsed time, not counting GC pauses
     * @param task what to run
     * @return its result
     * @throws Exception whatever the task threw
     */
    public <T> T call(Duration cpu, Duration wall, Callable<T> task) throws Exception {
        return execute(Agent.nanos(cpu, "cpu", 1), Agent.nanos(wall, "wall", 1),
            Objects.requireNonNull(task, "task"), null);
    }

    /**
     * As {@link #call(Callable)}.
     *
     * @param task what to run
     */
    public void run(Runnable task) {
        execute(Agent.NO_LIMIT, Agent.NO_LIMIT, null, Objects.requireNonNull(task, "task"));
    }

    /**
     * As {@link #call(Duration, Callable)}.
     *
     * @param cpu CPU time for the task and the threads that it starts
     * @param task what to run
     */
    public void run(Duration cpu, Runnable task) {
        execute(
            Agent.nanos(cpu, "cpu", 1), Agent.NO_LIMIT, null, Objects.requireNonNull(task, "task"));
    }

    /**
     * As {@link #call(Duration, Duration, Callable)}.
     *
     * @param cpu CPU time for the task and the threads that it starts
     * @param wall elapsed time, not counting GC pauses
     * @param task what to run
     */
    public void run(Duration cpu, Duration wall, Runnable task) {
        execute(Agent.nanos(cpu, "cpu", 1), Agent.nanos(wall, "wall", 1), null,
            Objects.requireNonNull(task, "task"));
    }

    /**
     * Makes a player. Its program begins at the first step.
     *
     * @param program the player's whole life, usually a loop that calls {@link Cpu#endTurn}
     * @return the player
     */
    public Player start(Runnable program) {
        Objects.requireNonNull(program, "program");
        if (closed) {
            throw refusal(Agent.CLOSED, null);
        }
        return new Player(this, handle, program, onExceeded);
    }

    /**
     * Reads the account, running tasks included. It also works after {@link #close}.
     *
     * @return what has been used under this budget, and the time since it was built
     */
    public Usage usage() {
        long[] usage = new long[Usage.FIGURES];
        Agent.spending(this, handle, usage);
        return new Usage(usage);
    }

    /** Stops the present tasks, players and helper threads, without waiting. New ones may run. */
    public void stop() {
        Agent.stop(this, handle, false);
    }

    /** As {@link #stop}, and refuses all further work. */
    @Override
    public void close() {
        closed = true;
        Agent.stop(this, handle, true);
    }

    @Override
    public String toString() {
        return name;
    }

    private <T> T execute(long cpuNanos, long wallNanos, Callable<T> callable, Runnable runnable) {
        GentleCancel hook = GentleCancel.of(onExceeded);
        long entered = Agent.enter(this, handle, cpuNanos, wallNanos, hook);
        while (entered < 0) {
            waitOutThrottle(-entered);
            entered = Agent.enter(this, handle, cpuNanos, wallNanos, hook);
        }
        if (entered < Agent.LEAST_TICKET) {
            throw refusal((int) entered, null);
        }
        T result = null;
        Throwable thrown = null;
        try {
            result = runTask(callable, runnable);
        } catch (Throwable failure) {
            thrown = failure;
        }
        int left;
        try {
            left = Agent.leave((int) entered);
        } finally {
            if (hook != null) {
                hook.awaitEnd();
            }
        }
        if (left == Agent.OK && isThreadRefusal(thrown)) {
            left = Limit.THREADS.ordinal() + 1;
        }
        if (left != Agent.OK) {
            throw refusal(left, thrown);
        }
        if (thrown != null) {
            Budget.<RuntimeException>rethrow(thrown);
        }
        return result;
    }

    /** A refused start() spends nothing, so only the error tells of it. */
    private static boolean isThreadRefusal(Throwable thrown) {
        return thrown instanceof StopError && thrown.getMessage().endsWith(Limit.THREADS.complaint);
    }

    /** The agent knows this frame by name: a stop unwinds to here. */
    private static <T> T runTask(Callable<T> callable, Runnable runnable) throws Exception {
        if (callable != null) {
            return callable.call();
        }
        runnable.run();
        return null;
    }

    @SuppressWarnings("unchecked")
    private static <E extends Throwable> void rethrow(Throwable thrown) throws E {
        throw(E) thrown;
    }

    private void waitOutThrottle(long nanos) {
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(this, Math.min(nanos, 100_000_000L));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private RuntimeException refusal(int result, Throwable thrown) {
        switch (result) {
        case Agent.NO_MEMORY:
            throw new OutOfMemoryError("cpuwarden has no memory for a task");
        case Agent.TOO_DEEP:
            return new IllegalStateException("budgets are nested more than 64 deep");
        case Agent.CLOSED:
            return new IllegalStateException("the budget " + name + " is closed");
        default:
            long[] usage = new long[Usage.FIGURES];
            Agent.lastSpending(usage);
            RuntimeException exceeded =
                new BudgetExceededException(name, Limit.values()[result - 1], new Usage(usage));
            if (thrown != null && !(thrown instanceof StopError)) {
                exceeded.addSuppressed(thrown);
            }
            return exceeded;
        }
    }

    /** A budget's settings. They mean what the options of the same names do. */
    public static final class Builder {
        private static final double PPM_PER_CORE = 1e6;
        private static final long MILLISECOND = 1_000_000L;

        private final String name;
        private long ratePpm = Agent.NO_LIMIT;
        private long periodNanos = Agent.UNSET;
        private long cpuNanos = Agent.NO_LIMIT;
        private long wallNanos = Agent.NO_LIMIT;
        private long allocBytes = Agent.NO_LIMIT;
        private long refillNanos = Agent.NO_LIMIT;
        private long maxThreads = Agent.NO_LIMIT;
        private long graceNanos = Agent.UNSET;
        private long exitCode = Agent.UNSET;
        private long warmupNanos;
        private Action action = Action.STOP;
        private ClassLoader guest;
        private Runnable onExceeded;

        private Builder(String name) {
            if (Objects.requireNonNull(name, "name").isEmpty()) {
                throw new IllegalArgumentException("name must not be empty");
            }
            this.name = name;
        }

        private static long inRange(long value, String name, long least, long most) {
            if (value < least || value > most) {
                throw new IllegalArgumentException(
                    name + " must be from " + least + " to " + most + ", not " + value);
            }
            return value;
        }

        /**
         * Limits CPU time.
         *
         * @param total CPU time for the budget's life, or for each refill span
         * @return this
         */
        public Builder cpu(Duration total) {
            cpuNanos = Agent.nanos(total, "cpu", 1);
            return this;
        }

        /**
         * Limits the budget's life.
         *
         * @param total elapsed time from {@link #build}, not counting GC pauses
         * @return this
         */
        public Builder wall(Duration total) {
            wallNanos = Agent.nanos(total, "wall", 1);
            return this;
        }

        /**
         * Limits allocation on the heap.
         *
         * @param bytes allocation for the budget's life, or for each refill span
         * @return this
         */
        public Builder alloc(long bytes) {
            allocBytes = Math.min(inRange(bytes, "alloc", 1, Long.MAX_VALUE), Agent.QUANTITY_MAX);
            return this;
        }

        /**
         * Makes the totals periodic.
         *
         * @param span how often {@code cpu} and {@code alloc} start again
         * @return this
         */
        public Builder refill(Duration span) {
            refillNanos = Agent.nanos(span, "refill", MILLISECOND);
            return this;
        }

        /**
         * Throttles: running tasks are paused, and new ones wait.
         *
         * @param cores the share of one core to throttle to: 0.25 is 25%, and 2 is two cores
         * @return this
         */
        public Builder rate(double cores) {
            if (!(cores >= 0.0001 && cores <= 1024)) {
                throw new IllegalArgumentException(
                    "rate must be from 0.0001 to 1024 cores, not " + cores);
            }
            ratePpm = Math.round(cores * PPM_PER_CORE);
            return this;
        }

        /**
         * Sets how finely a rate is kept.
         *
         * @param period the length of one run and pause under {@link #rate}; 20 ms by default
         * @return this
         */
        public Builder period(Duration period) {
            periodNanos = Agent.nanos(period, "period", MILLISECOND);
            return this;
        }

        /**
         * Limits the threads that tasks and players may start.
         *
         * @param count live threads, callers included; one more {@code start()} throws
         * @return this
         */
        public Builder maxThreads(int count) {
            maxThreads = inRange(count, "maxThreads", 1, Integer.MAX_VALUE);
            return this;
        }

        /**
         * Sets the time for cleaning up after a stop.
         *
         * @param cpu what a stopped task may use to clean up before it is forced; 20 ms by default
         * @return this
         */
        public Builder grace(Duration cpu) {
            graceNanos = Agent.nanos(cpu, "grace", 0);
            return this;
        }

        /**
         * Chooses something other than a stop.
         *
         * @param action what a spent total does, the budget's or a task's
         * @return this
         */
        public Builder action(Action action) {
            this.action = Objects.requireNonNull(action, "action");
            return this;
        }

        /**
         * Sets the exit status.
         *
         * @param code the exit status under {@link Action#EXIT}; 124 by default
         * @return this
         */
        public Builder exitCode(int code) {
            exitCode = inRange(code, "exitCode", 0, 255);
            return this;
        }

        /**
         * Names the guest's classes. Stops and pauses land in them, and their work on shared
         * threads is charged too.
         *
         * @param loader the loader of the guest's classes, or a parent of it
         * @return this
         */
        public Builder guest(ClassLoader loader) {
            guest = Objects.requireNonNull(loader, "loader");
            return this;
        }

        /**
         * Sets a gentler way to cancel, such as {@code Statement.cancel()}. It runs on another
         * thread for each task that reaches a limit; the task then has {@link #grace} to end before
         * it is stopped. The call does not return before the hook has, or 5 s have passed.
         *
         * @param hook how to ask the task to end
         * @return this
         */
        public Builder onExceeded(Runnable hook) {
            onExceeded = Objects.requireNonNull(hook, "hook");
            return this;
        }

        /**
         * Gives a one-off allowance.
         *
         * @param cpu the budget's first CPU time, which counts against no limit: cold code is slow
         * @return this
         */
        public Builder warmup(Duration cpu) {
            warmupNanos = Agent.nanos(cpu, "warmup", 0);
            return this;
        }

        /**
         * Opens the account.
         *
         * @return a new budget
         * @throws IllegalStateException without the agent or its {@code api} option, or if {@code
         *     refill}, {@code period} or {@code exitCode} has nothing to apply to
         */
        public Budget build() {
            boolean hasTotal = cpuNanos != Agent.NO_LIMIT || allocBytes != Agent.NO_LIMIT;
            if (refillNanos != Agent.NO_LIMIT && !hasTotal) {
                throw new IllegalStateException("refill needs cpu or alloc");
            }
            if (periodNanos != Agent.UNSET && ratePpm == Agent.NO_LIMIT) {
                throw new IllegalStateException("period needs rate");
            }
            if (exitCode != Agent.UNSET && action != Action.EXIT) {
                throw new IllegalStateException("exitCode needs Action.EXIT");
            }
            return new Budget(this);
        }

        /** In the order that the agent reads them. */
        private long[] limits() {
            return new long[] {ratePpm, periodNanos, cpuNanos, wallNanos, allocBytes, refillNanos,
                maxThreads, graceNanos, action.ordinal(), exitCode, warmupNanos};
        }
    }
}
