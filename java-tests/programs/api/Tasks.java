package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Budget.Limit;
import io.cpuwarden.BudgetExceededException;
import io.cpuwarden.Cpu;
import io.cpuwarden.StopError;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.mozilla.javascript.Context;

/** What the caller of call() and run() sees. */
public final class Tasks {
    private Tasks() {}

    public static void resultsAndExceptionsPassThrough() throws Exception {
        Budget budget = unlimited("plain");
        equal("move", budget.call(LONG, () -> "move"));
        IOException checked = new IOException();
        equal(checked, thrown(IOException.class, () -> budget.call(() -> {
            throw checked;
        })));
        Error error = new Error();
        equal(error, thrown(Error.class, () -> budget.run(LONG, LONG, () -> {
            throw error;
        })));
    }

    public static void stopUnwindsToTheCall() {
        AtomicBoolean cleanedUp = new AtomicBoolean();
        Budget budget = unlimited("spinner");
        BudgetExceededException exceeded = exceeds(Limit.CPU, () -> budget.run(ms(20), () -> {
            try {
                Work.spinForever();
            } finally {
                cleanedUp.set(true);
            }
        }));
        check(cleanedUp.get(), "finally ran");
        between(20, 60, inMs(exceeded.usage().cpu()), "the task's CPU");
        check(exceeded.getMessage().startsWith("spinner is over its cpu limit"), exceeded.getMessage());
        budget.run(() -> Work.burnMs(30));
    }

    public static void swallowedOrWrappedStopIsStillReported() {
        Budget budget = unlimited("swallower");
        exceeds(Limit.CPU, () -> budget.call(ms(5), () -> {
            try {
                Work.spinForever();
            } catch (StopError swallowed) {
                return "a result";
            }
            return null;
        }));
        BudgetExceededException wrapped = exceeds(Limit.CPU, () -> budget.call(ms(5), task(() -> {
            try {
                Work.spinForever();
            } catch (StopError stop) {
                throw new IOException(stop);
            }
        })));
        equal(IOException.class, wrapped.getSuppressed()[0].getClass());
        exceeds(Limit.CPU, () -> budget.run(ms(5), () -> insist(Work::spinForever)));
    }

    public static void hostsFinallyInsideTheTaskSurvivesAForcedScript() {
        for (int optimisation : new int[] {-1, 9}) {
            evaluate("for (var i = 0; i < 2; i++) { try { i; } finally { continue; } }", optimisation);
            exceeds(Limit.CPU, () -> unlimited("script").run(ms(100),
                    () -> evaluate("for (;;) { try { for (;;); } finally { continue; } }", optimisation)));
            equal(null, Context.getCurrentContext());
        }
    }

    private static void evaluate(String script, int optimisation) {
        Context context = Context.enter();
        try {
            context.setOptimizationLevel(optimisation);
            context.evaluateString(context.initSafeStandardObjects(), script, "script", 1, null);
        } finally {
            Context.exit();
        }
    }

    public static void wallLimitEndsWaits() {
        Budget budget = unlimited("sleeper");
        Work.Body[] waits = {Scenarios::sleepForever, new CountDownLatch(1)::await,
            () -> insist(Scenarios::sleepForever)};
        for (Work.Body wait : waits) {
            BudgetExceededException exceeded = exceeds(Limit.WALL, () -> budget.call(LONG, ms(30), task(wait)));
            between(30, 5000, inMs(exceeded.usage().wall()), "wall time");
            check(!Thread.interrupted(), "no interrupt is left");
        }
    }

    public static void hostsOwnInterruptSurvivesAStop() {
        Thread.currentThread().interrupt();
        exceeds(Limit.CPU, () -> unlimited("interrupted").run(ms(5), Work::spinForever));
        check(Thread.interrupted(), "the flag is still set");
    }

    public static void nestedCallsChargeBoth() {
        Budget outer = unlimited("outer");
        Budget inner = unlimited("inner");
        outer.run(() -> {
            Work.burnMs(20);
            inner.run(() -> outer.run(() -> Work.burnMs(30)));
        });
        between(29.5, 40, cpuMs(inner), "inner");
        between(49.5, 70, cpuMs(outer), "outer, which pays once");
    }

    public static void innerLimitLeavesTheOuterTaskRunning() throws Exception {
        equal("went on", unlimited("outer").call(LONG, () -> {
            exceeds(Limit.CPU, () -> unlimited("inner").run(ms(5), Work::spinForever));
            Work.burnMs(30);
            return "went on";
        }));
    }

    public static void outerLimitPassesThroughTheInnerCall() {
        AtomicBoolean wentOn = new AtomicBoolean();
        Budget inner = unlimited("inner");
        exceeds(Limit.CPU, () -> unlimited("outer").run(ms(10), () -> {
            try {
                inner.run(LONG, Work::spinForever);
            } catch (BudgetExceededException notTheInnersLimit) {
                wentOn.set(true);
            }
        }));
        check(!wentOn.get(), "the outer task could not mistake the stop for the inner limit");
    }

    public static void remainingIsTheTightestLimit() throws Exception {
        equal(Long.MAX_VALUE, Cpu.remainingNanos());
        Budget total = Budget.builder("total").cpu(ms(500)).build();
        Budget loose = unlimited("loose");
        between(400e6, 500e6, total.call(LONG, Cpu::remainingNanos), "under the total");
        between(100e6, 200e6, total.call(ms(200), () -> loose.call(LONG, Cpu::remainingNanos)), "nested");
        equal(Long.MAX_VALUE, loose.call(Cpu::remainingNanos));
        long beforeNs = Cpu.nanos();
        Work.burnMs(10);
        between(10e6, 15e6, Cpu.nanos() - beforeNs, "Cpu.nanos");
    }

    public static void shortCallsAddUp() {
        Budget budget = unlimited("short");
        AtomicLong insideNs = new AtomicLong();
        Runnable timed = () -> {
            long startNs = Work.cpuNs();
            Work.burnMs(1);
            insideNs.addAndGet(Work.cpuNs() - startNs);
        };
        for (int i = 0; i < 200; i++) {
            budget.run(LONG, timed);
            Work.compute();
        }
        between(0.99, 1.02, cpuMs(budget) * 1e6 / insideNs.get(), "billed over used");
    }

    public static void manyThreadsShareOneTotal() {
        Budget shared = Budget.builder("shared").cpu(ms(200)).build();
        AtomicInteger cutOff = new AtomicInteger();
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            Runnable task = i % 2 == 0 ? Work::spinForever : Work::compute;
            threads[i] = Work.start("caller-" + i, () -> {
                exceeds(Limit.CPU, () -> {
                    while (true) {
                        shared.run(task);
                    }
                });
                Work.burnMs(5);
                cutOff.incrementAndGet();
            });
        }
        for (Thread thread : threads) {
            awaitEnd(thread);
        }
        equal(threads.length, cutOff.get());
        between(200, 260, cpuMs(shared), "the shared total");
    }

    public static void oneTasksLimitSparesTheOthers() throws Exception {
        Budget shared = unlimited("shared");
        Thread other = Work.start("other", () -> exceeds(Limit.CPU, () -> shared.run(ms(10), Work::spinForever)));
        shared.run(() -> awaitEnd(other));
    }

    public static void stopEndsPresentTasksOnly() {
        for (Work.Body body : new Work.Body[] {Work::spinForever, Scenarios::sleepForever}) {
            Budget budget = unlimited("stopped");
            CountDownLatch begun = new CountDownLatch(1);
            Work.start("stopper", () -> {
                begun.await();
                budget.stop();
            });
            exceeds(Limit.REQUEST, () -> budget.call(task(() -> {
                begun.countDown();
                body.run();
            })));
            budget.run(() -> Work.burnMs(5));
        }
    }

    public static void closeEndsTasksAndHelpersAndRefusesMore() throws Exception {
        Budget budget = unlimited("closed");
        Thread helper = budget.call(() -> Work.start("helper", Work::spinForever));
        exceeds(Limit.REQUEST, () -> budget.run(() -> {
            budget.close();
            Work.spinForever();
        }));
        awaitEnd(helper);
        budget.close();
        thrown(IllegalStateException.class, () -> budget.run(Work::compute));
        check(cpuMs(budget) > 0, "usage can still be read");
    }
}
