package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import io.cpuwarden.Turn;
import io.cpuwarden.Turn.Outcome;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** Turns: start() and step(). */
public final class Players {
    private static long plainCount;

    private Players() {}

    private static void count(AtomicLong progress) {
        while (true) {
            Work.compute();
            progress.incrementAndGet();
        }
    }

    private static void staysPut(AtomicLong progress) throws InterruptedException {
        long before = progress.get();
        Thread.sleep(5);
        equal(before, progress.get());
    }

    public static void yieldsThenFinishes() throws InterruptedException {
        AtomicLong progress = new AtomicLong();
        Player player = unlimited("yielder").start(() -> {
            progress.set(1);
            Cpu.endTurn();
            Work.burnMs(10);
            Cpu.endTurn();
        });
        Thread.sleep(20);
        equal(0L, progress.get());
        equal(Outcome.YIELDED, player.step(LONG).outcome());
        Turn second = player.step(LONG);
        equal(Outcome.YIELDED, second.outcome());
        between(9.9, 15, inMs(second.usage().cpu()), "the turn's CPU");
        equal(null, second.failure());
        equal(Outcome.FINISHED, player.step(LONG).outcome());
        equal(Outcome.FINISHED, player.step(LONG).outcome());
    }

    /** A full heap can end a player's thread before it says so. This one takes that thread's place. */
    public static void threadThatEndsWithoutAWordEndsItsPlayer() throws Exception {
        Player player = unlimited("silent").start(() -> {
            while (true) {
                Cpu.endTurn();
            }
        });
        equal(Outcome.YIELDED, player.step(LONG).outcome());
        Field handle = Player.class.getDeclaredField("handle");
        Method join = Class.forName("io.cpuwarden.Agent").getDeclaredMethod("join", Object.class, long.class, Runnable.class);
        AccessibleObject.setAccessible(new AccessibleObject[] {handle, join}, true);
        Thread silent = Work.start("silent", () -> join.invoke(null, player, handle.getLong(player), null));
        while (silent.isAlive()) {
            player.step(LONG);
        }
        // The real thread is stopped as a helper would be, and may report that first.
        Outcome outcome = player.step(LONG).outcome();
        check(outcome == Outcome.FINISHED || outcome == Outcome.STOPPED, "the player has ended, but is " + outcome);
    }

    public static void failureIsHandedOver() {
        RuntimeException bug = new IllegalStateException();
        Turn turn = unlimited("failer").start(() -> {
            throw bug;
        }).step(LONG);
        equal(Outcome.FAILED, turn.outcome());
        equal(bug, turn.failure());
    }

    public static void preemptedComputationCarriesOn() {
        long[] sum = {0};
        Player player = unlimited("summer").start(() -> {
            for (int i = 1; i <= 50; i++) {
                Work.burnMs(1);
                sum[0] += i;
            }
        });
        int turns = 0;
        while (player.step(ms(2), LONG).outcome() == Outcome.PREEMPTED) {
            turns++;
        }
        equal(1275L, sum[0]);
        between(20, 50, turns, "turns");
    }

    public static void waiterIsBlockedAndCarriesOn() throws InterruptedException {
        BlockingQueue<String> mail = new ArrayBlockingQueue<>(1);
        try (Budget budget = unlimited("waiter")) {
            Player sleeper = budget.start(program(Scenarios::sleepForever));
            Player reader = budget.start(program(mail::take));
            for (Player player : new Player[] {sleeper, reader}) {
                await("it waits", () -> player.step(LONG, ms(30)).outcome() == Outcome.BLOCKED);
                equal(Outcome.BLOCKED, player.step(LONG, ms(30)).outcome());
            }
            mail.put("go on");
            equal(Outcome.FINISHED, reader.step(LONG).outcome());
        }
    }

    public static void sleeperDoesNotRunOnBetweenTurns() throws InterruptedException {
        AtomicLong progress = new AtomicLong();
        try (Budget budget = unlimited("napper")) {
            Player player = budget.start(program(() -> {
                Thread.sleep(250);
                count(progress);
            }));
            await("it sleeps", () -> player.step(ms(20), ms(20)).outcome() == Outcome.BLOCKED);
            Thread.sleep(300);
            equal(0L, progress.get());
            player.step(ms(10), LONG);
            check(progress.get() > 0, "it carries on");
        }
    }

    public static void spentTotalStopsThePlayer() {
        Budget budget = Budget.builder("spent").cpu(ms(25)).build();
        Player player = budget.start(() -> insist(Work::spinForever));
        await("a stop", () -> player.step(ms(10), LONG).outcome() == Outcome.STOPPED);
        equal(Outcome.STOPPED, player.step(ms(10)).outcome());
        between(25, 100, cpuMs(budget), "the total");
        equal(Outcome.STOPPED, budget.start(Work::spinForever).step(LONG).outcome());
    }

    public static void stopEndsAPlayerInAnyState() {
        Work.Body[] programs = {Work::spinForever, Scenarios::sleepForever, () -> insist(Cpu::endTurn)};
        Budget budget = unlimited("stopped");
        Player bystander = budget.start(() -> insist(Cpu::endTurn));
        for (Work.Body body : programs) {
            AtomicReference<Thread> thread = new AtomicReference<>();
            Player player = budget.start(program(() -> {
                thread.set(Thread.currentThread());
                body.run();
            }));
            await("it begins", () -> player.step(ms(5), ms(20)) != null && thread.get() != null);
            player.stop();
            awaitEnd(thread.get());
            equal(Outcome.STOPPED, player.step(LONG).outcome());
        }
        equal(Outcome.YIELDED, bystander.step(LONG).outcome());
        AtomicLong progress = new AtomicLong();
        Player unborn = budget.start(progress::incrementAndGet);
        budget.close();
        equal(Outcome.STOPPED, bystander.step(LONG).outcome());
        equal(Outcome.STOPPED, unborn.step(LONG).outcome());
        equal(0L, progress.get());
    }

    public static void unreachablePlayerIsStopped() {
        AtomicReference<Thread> thread = new AtomicReference<>();
        Player kept = unlimited("kept").start(() -> insist(Cpu::endTurn));
        unlimited("dropped").start(() -> {
            thread.set(Thread.currentThread());
            insist(Cpu::endTurn);
        }).step(LONG);
        await("its thread ends", () -> {
            System.gc();
            return !thread.get().isAlive();
        });
        equal(Outcome.YIELDED, kept.step(LONG).outcome());
    }

    public static void helpersPauseAndEndWithIt() throws InterruptedException {
        AtomicLong progress = new AtomicLong();
        Thread[] helpers = new Thread[3];
        Budget budget = unlimited("team");
        Player player = budget.start(() -> {
            for (int i = 0; i < helpers.length; i++) {
                helpers[i] = Work.start("helper-" + i, () -> count(progress));
            }
            for (int turn = 0; turn < 30; turn++) {
                Work.burnMs(turn % 3);
                Cpu.endTurn();
            }
        });
        int turns = 1;
        for (; player.step(ms(5), LONG).outcome() != Outcome.FINISHED; turns++) {
            staysPut(progress);
        }
        check(progress.get() > 0, "the helpers ran");
        for (Thread helper : helpers) {
            awaitEnd(helper);
        }
        between(0, 5 * turns + 30, cpuMs(budget), "the team's CPU");
    }

    public static void helperThatIsJustStartingPausesToo() throws InterruptedException {
        AtomicLong progress = new AtomicLong();
        for (int i = 0; i < 30; i++) {
            try (Budget budget = unlimited("starter")) {
                AtomicReference<Thread> helper = new AtomicReference<>();
                budget.start(() -> {
                    helper.set(Work.start("helper", () -> count(progress)));
                    Cpu.endTurn();
                }).step(LONG);
                staysPut(progress);
                budget.stop();
                awaitEnd(helper.get());
            }
        }
    }

    public static void pausedPlayerHoldsNoJdkLock() {
        PrintStream out = new PrintStream(new OutputStream() {
            @Override
            public void write(int ignored) {}
        });
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(4);
        ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
        Runnable useShared = () -> {
            out.println("line");
            queue.offer(1);
            queue.poll();
            map.merge(1, 1, Integer::sum);
        };
        useShared.run();
        try (Budget budget = unlimited("printer")) {
            Player player = budget.start(() -> insist(useShared::run));
            for (int turn = 0; turn < 100; turn++) {
                equal(Outcome.PREEMPTED, player.step(ms(1), LONG).outcome());
                awaitEnd(Work.start("host", useShared::run));
            }
        }
    }

    public static void overshootIsDebt() {
        AtomicReference<Thread> thread = new AtomicReference<>();
        try (Budget budget = unlimited("debtor")) {
            Player player = budget.start(() -> {
                thread.set(Thread.currentThread());
                Work.spinForever();
            });
            double turnsMs = 0;
            for (int turn = 0; turn < 200; turn++) {
                turnsMs += inMs(player.step(ms(3), LONG).usage().cpu());
            }
            Work.print("200 turns of 3 ms", turnsMs);
            between(594, 606, turnsMs, "the turns' sum");
            between(594, 606, Work.cpuNs(thread.get()) / 1e6, "the thread's own clock");
        }
    }

    public static void rateSlowsTurnsDown() {
        try (Budget budget = Budget.builder("slow").rate(0.1).build()) {
            Player player = budget.start(Work::spinForever);
            for (int turn = 0; turn < 4; turn++) {
                equal(Outcome.PREEMPTED, player.step(ms(10), LONG).outcome());
            }
            between(39, 60, cpuMs(budget), "CPU");
            between(0, 0.13, cpuMs(budget) / inMs(budget.usage().wall()), "share of a core");
        }
    }

    public static void hookRunsBeforeAPlayerIsStopped() {
        AtomicLong calls = new AtomicLong();
        Budget budget = Budget.builder("hooked").cpu(ms(10)).onExceeded(calls::incrementAndGet).build();
        equal(Outcome.STOPPED, budget.start(Work::spinForever).step(LONG).outcome());
        await("the hook runs once", () -> calls.get() == 1);
    }

    public static void unusedAllowanceIsLost() {
        try (Budget budget = unlimited("saver")) {
            Player player = budget.start(() -> {
                Cpu.endTurn();
                Work.spinForever();
            });
            player.step(LONG);
            between(4, 30, inMs(player.step(ms(5), LONG).usage().cpu()), "the second turn");
        }
    }

    public static void warmupIsGivenOnce() {
        try (Budget budget = Budget.builder("cold").warmup(ms(60)).build()) {
            Player player = budget.start(() -> insist(() -> {
                Work.burnMs(45);
                Cpu.endTurn();
            }));
            equal(Outcome.YIELDED, player.step(ms(5), LONG).outcome());
            equal(Outcome.PREEMPTED, player.step(ms(5), LONG).outcome());
        }
    }

    public static void writesAreVisibleBothWays() {
        try (Budget budget = unlimited("writer")) {
            Player player = budget.start(() -> {
                while (true) {
                    plainCount++;
                    Cpu.endTurn();
                }
            });
            for (long turn = 0; turn < 3000; turn++) {
                equal(Outcome.YIELDED, player.step(LONG).outcome());
                equal(2 * turn + 1, plainCount++);
            }
        }
    }

    public static void manyPlayersTakeTurns() {
        try (Budget budget = unlimited("crowd")) {
            AtomicLong moves = new AtomicLong();
            Player[] players = new Player[100];
            for (int i = 0; i < players.length; i++) {
                players[i] = budget.start(() -> insist(() -> {
                    moves.incrementAndGet();
                    Cpu.endTurn();
                }));
            }
            for (int step = 0; step < 300; step++) {
                players[step % players.length].step(LONG);
                equal(step + 1L, moves.get());
            }
        }
    }
}
