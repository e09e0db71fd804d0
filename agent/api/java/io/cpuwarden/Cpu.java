package io.cpuwarden;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The calling thread's view of its CPU. Guests may be given this class freely. */
public final class Cpu {
    private static volatile String[] counterNames;

    private Cpu() {}

    /**
     * Reads this thread's CPU clock.
     *
     * @return the CPU time that this thread, platform or virtual, has used
     */
    public static long nanos() {
        Agent.requireLoaded();
        return Agent.nanos();
    }

    /**
     * Tells a guest how long it may go on.
     *
     * @return the CPU time left in the tightest of this thread's task, turn and budgets, or {@code
     *     Long.MAX_VALUE} if none has a CPU limit
     */
    public static long remainingNanos() {
        Agent.requireLoaded();
        return Agent.remainingNanos();
    }

    /**
     * Ends the player's turn, and returns at the start of its next.
     *
     * @throws IllegalStateException if this thread is no player's
     */
    public static void endTurn() {
        Agent.requireLoaded();
        if (Agent.endTurn() == Agent.NOT_A_PLAYER) {
            throw new IllegalStateException("endTurn() was called outside a Player");
        }
    }

    /**
     * Runs a task on this thread, with no limit. It needs the agent, but not its {@code api} option.
     *
     * @param task what to run
     * @return what this thread used meanwhile
     */
    public static Usage measure(Runnable task) {
        Objects.requireNonNull(task, "task");
        Agent.requireLoaded();
        long[] before = new long[Usage.FIGURES];
        long[] after = new long[Usage.FIGURES];
        String[] names = counterNames();
        long[] counts = new long[names.length];
        long[] mark = names.length > 0 ? Agent.markCounters() : null;
        Agent.read(before);
        task.run();
        Agent.read(after);
        if (mark != null) {
            Agent.countSince(mark, counts);
        }
        for (int i = 0; i < after.length; i++) {
            after[i] -= before[i];
        }
        return new Usage(after, names, counts);
    }

    private static String[] counterNames() {
        if (counterNames == null) {
            List<String> names = new ArrayList<>();
            for (String name; (name = Agent.counterName(names.size())) != null;) {
                names.add(name);
            }
            counterNames = names.toArray(new String[0]);
        }
        return counterNames;
    }
}
