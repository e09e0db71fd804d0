package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Budget.Action;
import io.cpuwarden.Budget.Limit;
import io.cpuwarden.BudgetExceededException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Each setting of the builder. */
public final class Limits {
    private static volatile Object sink;

    private Limits() {}

    public static void spentTotalRefusesTheNextTask() {
        Budget budget = Budget.builder("total").cpu(ms(30)).build();
        budget.run(() -> Work.burnMs(10));
        exceeds(Limit.CPU, () -> budget.run(Work::spinForever));
        between(30, 60, cpuMs(budget), "the total");
        AtomicBoolean ran = new AtomicBoolean();
        equal(0L, exceeds(Limit.CPU, () -> budget.run(() -> ran.set(true))).usage().cpu().toNanos());
        check(!ran.get(), "the refused task did not run");
    }

    public static void wallTotalRunsFromBuild() {
        Budget budget = Budget.builder("wall").wall(ms(50)).build();
        exceeds(Limit.WALL, () -> budget.call(task(Scenarios::sleepForever)));
        exceeds(Limit.WALL, () -> budget.run(Work::compute));
    }

    public static void allocTotalStopsAnAllocator() {
        Budget budget = Budget.builder("alloc").alloc(20_000_000).build();
        exceeds(Limit.ALLOC, () -> budget.run(() -> {
            while (true) {
                sink = new byte[1000];
            }
        }));
        between(20e6, 100e6, budget.usage().allocatedBytes(), "bytes");
    }

    public static void refillAdmitsTasksAgain() {
        Budget budget = Budget.builder("refill").cpu(ms(10)).refill(ms(200)).build();
        for (int span = 0; span < 2; span++) {
            exceeds(Limit.CPU, () -> budget.run(Work::spinForever));
            await("a refill", () -> admits(budget));
        }
        between(19, 15 + 10 * (1 + inMs(budget.usage().wall()) / 200), cpuMs(budget), "CPU");
    }

    private static boolean admits(Budget budget) {
        try {
            budget.run(() -> {});
            return true;
        } catch (BudgetExceededException spent) {
            return false;
        }
    }

    public static void rateHoldsForShortAndLongCalls() {
        for (Runnable task : new Runnable[] {Work::compute, () -> Work.burnMs(50)}) {
            Budget budget = Budget.builder("rate").rate(0.1).build();
            while (cpuMs(budget) < 50) {
                budget.run(task);
            }
            between(0.04, 0.12, cpuMs(budget) / inMs(budget.usage().wall()), "share of a core");
        }
    }

    public static void warmupIsGivenOnce() {
        Budget budget = Budget.builder("warmup").cpu(ms(30)).warmup(ms(40)).build();
        budget.run(ms(10), () -> Work.burnMs(42));
        exceeds(Limit.CPU, () -> budget.run(ms(10), () -> Work.burnMs(42)));
    }

    public static void threadLimitReachesTheCallerAsAnException() {
        try (Budget budget = Budget.builder("threads").maxThreads(4).build()) {
            AtomicInteger started = new AtomicInteger();
            exceeds(Limit.THREADS, () -> budget.run(() -> {
                while (started.get() < 100) {
                    Work.start("helper", Scenarios::sleepForever);
                    started.incrementAndGet();
                }
            }));
            equal(3, started.get());
        }
    }

    public static void graceBoundsTheCleanUp() {
        for (int graceMs : new int[] {2, 200}) {
            AtomicBoolean finished = new AtomicBoolean();
            Budget budget = Budget.builder("grace").grace(ms(graceMs)).build();
            exceeds(Limit.CPU, () -> budget.run(ms(5), () -> {
                try {
                    Work.spinForever();
                } finally {
                    Work.burnMs(100);
                    finished.set(true);
                }
            }));
            equal(graceMs == 200, finished.get());
        }
    }

    public static void logActionLetsTheTaskFinish() throws Exception {
        equal("done", Budget.builder("log").cpu(ms(5)).action(Action.LOG).build().call(ms(2), () -> {
            Work.burnMs(20);
            return "done";
        }));
    }

    public static void interruptActionLetsTheTaskEndItself() {
        Budget budget = Budget.builder("interrupt").action(Action.INTERRUPT).build();
        AtomicBoolean ended = new AtomicBoolean();
        exceeds(Limit.CPU, () -> budget.run(ms(5), () -> {
            while (!Thread.currentThread().isInterrupted()) {
                Work.compute();
            }
            Work.burnMs(40);
            ended.set(true);
        }));
        check(ended.get(), "it was not stopped");
    }

    public static void stopWorksAfterAMilderAction() {
        for (Action action : new Action[] {Action.LOG, Action.INTERRUPT}) {
            Budget budget = Budget.builder("mild").action(action).build();
            AtomicBoolean ended = new AtomicBoolean();
            thrown(BudgetExceededException.class, () -> budget.run(ms(2), () -> {
                Work.burnMs(20);
                budget.stop();
                Work.burnMs(1000);
                ended.set(true);
            }));
            check(!ended.get(), "it was stopped after " + action);
        }
    }

    public static void stopFollowsAHookThatFails() {
        AtomicInteger calls = new AtomicInteger();
        Budget budget = Budget.builder("deaf").onExceeded(calls::incrementAndGet).build();
        budget.run(LONG, Work::compute);
        equal(0, calls.get());
        exceeds(Limit.CPU, () -> budget.run(ms(5), Work::spinForever));
        equal(1, calls.get());
    }

    public static void callWaitsForItsHook() {
        AtomicBoolean hookEnded = new AtomicBoolean();
        Budget budget = Budget.builder("slow hook").onExceeded(program(() -> {
            Thread.sleep(250);
            hookEnded.set(true);
        })).build();
        exceeds(Limit.CPU, () -> budget.run(ms(5), Work::spinForever));
        check(hookEnded.get(), "a late cancel cannot reach the next task");
    }
}
