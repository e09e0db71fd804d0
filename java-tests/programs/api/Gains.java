package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Budget.Limit;
import io.cpuwarden.BudgetExceededException;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import io.cpuwarden.Turn.Outcome;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

/** A guest's tries to gain time through the API. */
public final class Gains {
    private Gains() {}

    private static void gainsNothing(Work.Body cheat) {
        try (Budget guest = unlimited("guest")) {
            exceeds(Limit.CPU, () -> guest.call(ms(30), task(cheat)));
            between(30, 150, cpuMs(guest), "the guest's CPU");
        }
    }

    private static void isPreempted(Work.Body cheat) {
        try (Budget guest = unlimited("guest")) {
            Player player = guest.start(program(cheat));
            for (int turn = 0; turn < 10; turn++) {
                equal(Outcome.PREEMPTED, player.step(ms(5), LONG).outcome());
            }
            between(49, 120, cpuMs(guest), "the guest's CPU");
        }
    }

    public static void newBudget() {
        Budget.Builder generous = Budget.builder("mine").warmup(LONG).grace(LONG).action(Budget.Action.LOG)
                .guest(new ClassLoader() {});
        gainsNothing(() -> insist(() -> generous.build().run(LONG, () -> insist(Work::spinForever))));
        gainsNothing(() -> insist(() -> generous.build().run(Work::compute)));
    }

    public static void callsDoNotShakeOffAPause() {
        Budget plain = unlimited("mine");
        Budget hooked = Budget.builder("mine").onExceeded(() -> {}).build();
        for (Budget mine : new Budget[] {plain, hooked}) {
            isPreempted(() -> insist(() -> mine.run(() -> {})));
        }
        isPreempted(() -> insist(Cpu::remainingNanos));
    }

    public static void ownPlayer() {
        gainsNothing(() -> {
            Player mine = unlimited("mine").start(Work::spinForever);
            insist(() -> mine.step(LONG));
        });
        isPreempted(() -> {
            Player mine = unlimited("mine").start(Work::spinForever);
            insist(() -> mine.step(LONG));
        });
    }

    public static void anothersPlayer() {
        try (Budget other = unlimited("other")) {
            Player theirs = other.start(Work::spinForever);
            gainsNothing(() -> insist(() -> theirs.step(LONG)));
            between(0, 100, cpuMs(other), "the other's CPU");
            equal(Outcome.PREEMPTED, theirs.step(ms(20), LONG).outcome());
        }
    }

    public static void hidingInAStep() {
        try (Budget other = unlimited("other")) {
            Player sleeper = other.start(program(Scenarios::sleepForever));
            BudgetExceededException exceeded = exceeds(Limit.WALL,
                    () -> unlimited("guest").run(LONG, ms(30), () -> sleeper.step(LONG, ms(5000))));
            between(30, 2500, inMs(exceeded.usage().wall()), "wall time");
        }
    }

    public static void ownHook() {
        AtomicReference<Thread> hookThread = new AtomicReference<>();
        gainsNothing(() -> Budget.builder("mine").onExceeded(() -> {
            hookThread.set(Thread.currentThread());
            Work.burnMs(1000);
        }).grace(LONG).build().run(ms(1), program(() -> {
            Work.burnMs(2);
            sleepForever();
        })));
        awaitEnd(hookThread.get());
    }

    public static void helperThatOutlivesTheCall() throws Exception {
        Budget guest = unlimited("guest");
        awaitEnd(guest.call(ms(40), () -> Work.start("helper", () -> insist(Work::spinForever))));
        between(40, 120, cpuMs(guest), "under the task's limit");
        Budget total = Budget.builder("total").cpu(ms(40)).build();
        awaitEnd(total.call(() -> Work.start("helper", () -> unlimited("mine").run(Work::spinForever))));
        between(40, 120, cpuMs(total), "under the total");
        awaitEnd(guest.call(LONG, ms(200), () -> Work.start("helper", Scenarios::sleepForever)));
    }

    public static void claimingItsOwnClassLoader() throws Exception {
        URL programs = Work.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {programs}, null);
                Budget guest = Budget.builder("guest").guest(loader).cpu(ms(200)).build();
                Budget mine = guest.call(Budget.builder("mine").guest(loader)::build)) {
            Method spin = loader.loadClass(Work.class.getName()).getMethod("spinForever");
            awaitEnd(Work.start("shared", () -> thrown(InvocationTargetException.class, () -> spin.invoke(null))));
            equal(0.0, cpuMs(mine));
        }
    }

    public static void ownPool() {
        gainsNothing(() -> Executors.newFixedThreadPool(2).submit(Work::spinForever).get());
    }

    /** If an overflow kept an inner call from ending, the thread would stay under the guest's limit. */
    public static void callsAtTheEndOfTheStack() throws InterruptedException {
        Budget mine = unlimited("mine");
        Budget guest = unlimited("guest");
        long[] remainingNs = {0};
        Thread thread = new Thread(null, () -> {
            for (int i = 0; i < 200; i++) {
                guest.run(LONG, () -> overflow(mine, Work::compute));
            }
            remainingNs[0] = Cpu.remainingNanos();
        }, "shallow", 256 * 1024);
        thread.start();
        thread.join();
        equal(Long.MAX_VALUE, remainingNs[0]);
    }

    private static void overflow(Budget mine, Runnable task) {
        try {
            overflow(mine, task);
        } catch (StackOverflowError full) {
            mine.run(task);
        }
    }
}
