package bench;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.BudgetExceededException;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import io.cpuwarden.Turn;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/**
 * CPU used past limits of 2 to 6 ms, by the JDK's clock, until the guest's catch runs or the player
 * has come to rest. Arguments: options, call, step or a watchdog's period in ms; trials; spinners.
 */
public final class Overshoot {
    private static final int WARM_UP_TRIALS = 20;
    private static final boolean HAS_THREAD_STOP =
            System.getProperty("java.specification.version").startsWith("1");
    private static final AtomicReference<Thread> WATCHED = new AtomicReference<>();
    private static final Error CANCELLED = new Error();

    private static volatile long watchedLimitNs;
    private static volatile boolean cancelled;
    private static volatile long caughtAtCpuNs;
    private static volatile Thread playerThread;
    private static long sink;

    private interface Trial {
        long usedNs(int limitMs) throws Exception;
    }

    private Overshoot() {}

    public static void main(String[] arguments) throws Exception {
        Work.cpuNs();
        for (int i = 0; i < Integer.parseInt(arguments[2]); i++) {
            Work.start("spinner-" + i, Work::spinForever);
        }
        Trial trial = trialFor(arguments[0]);
        long[] pastNs = new long[Integer.parseInt(arguments[1])];
        int early = 0;
        for (int i = -WARM_UP_TRIALS; i < pastNs.length; i++) {
            int limitMs = 2 + Math.floorMod(i, 5);
            long overshootNs = trial.usedNs(limitMs) - limitMs * Work.MS;
            early += overshootNs < 0 ? 1 : 0;
            pastNs[Math.max(i, 0)] = overshootNs;
        }
        Arrays.sort(pastNs);
        Work.print("p50_us", pastNs[pastNs.length / 2] / 1e3);
        Work.print("p99_us", pastNs[pastNs.length * 99 / 100] / 1e3);
        Work.print("early", early);
    }

    private static Trial trialFor(String way) {
        switch (way) {
        case "options":
            return Overshoot::underRule;
        case "call":
            Budget budget = Budget.builder("calls").build();
            return limitMs -> underCall(budget, limitMs);
        case "step":
            return Overshoot::underStep;
        default:
            Work.start("watchdog", () -> watch(Long.parseLong(way)));
            return Overshoot::underWatchdog;
        }
    }

    /** Only a watchdog without Thread.stop sets the flag, as a sandbox that rewrites loops would. */
    private static void spin() {
        try {
            for (long value = 1; !cancelled; sink = value) {
                value = value * 6364136223846793005L + (value >>> 29) + 1;
            }
            throw CANCELLED;
        } catch (Error stop) {
            caughtAtCpuNs = Work.cpuNs();
        }
    }

    /** Zero, and so early, if the stop came before the loop began. */
    private static long awaitCatch(Thread guest) throws InterruptedException {
        guest.join();
        long usedNs = caughtAtCpuNs;
        caughtAtCpuNs = 0;
        return usedNs;
    }

    private static long underRule(int limitMs) throws InterruptedException {
        return awaitCatch(Work.start("guest-" + limitMs, Overshoot::spin));
    }

    private static long underCall(Budget budget, int limitMs) {
        Duration limit = Duration.ofMillis(limitMs);
        Runnable task = Overshoot::spin;
        long startNs = Work.cpuNs();
        try {
            budget.run(limit, task);
        } catch (BudgetExceededException expected) {
            return caughtAtCpuNs - startNs;
        }
        throw new IllegalStateException("the call returned");
    }

    /** Each trial has a new player, which has no debt. The sleeps let its clock come to rest. */
    private static long underStep(int limitMs) throws InterruptedException {
        try (Budget budget = Budget.builder("player").build()) {
            Player player = budget.start(() -> {
                playerThread = Thread.currentThread();
                Cpu.endTurn();
                spin();
            });
            expect(Turn.Outcome.YIELDED, player.step(Duration.ofSeconds(1)));
            Thread.sleep(1);
            long startNs = Work.cpuNs(playerThread);
            expect(Turn.Outcome.PREEMPTED, player.step(Duration.ofMillis(limitMs)));
            Thread.sleep(1);
            return Work.cpuNs(playerThread) - startNs;
        } finally {
            playerThread.join();
        }
    }

    private static void expect(Turn.Outcome outcome, Turn turn) {
        if (turn.outcome() != outcome) {
            throw new IllegalStateException("expected " + outcome + ", not " + turn);
        }
    }

    private static long underWatchdog(int limitMs) throws InterruptedException {
        // Or else each guest would start just after a poll.
        LockSupport.parkNanos((long) (Math.random() * 10 * Work.MS));
        cancelled = false;
        watchedLimitNs = limitMs * Work.MS;
        return awaitCatch(Work.start("watched", () -> {
            WATCHED.set(Thread.currentThread());
            spin();
        }));
    }

    @SuppressWarnings("deprecation")
    private static void watch(long periodMs) throws InterruptedException {
        while (true) {
            Thread.sleep(periodMs);
            Thread guest = WATCHED.get();
            if (guest != null && Work.cpuNs(guest) >= watchedLimitNs) {
                WATCHED.set(null);
                if (HAS_THREAD_STOP) {
                    guest.stop();
                } else {
                    cancelled = true;
                }
            }
        }
    }
}
