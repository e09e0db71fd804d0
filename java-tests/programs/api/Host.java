package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Cpu;
import io.cpuwarden.StopError;
import java.util.concurrent.Executors;

/** Usage: Host PART. Small hosts whose files, output or exit a suite looks at. */
public final class Host {
    private Host() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Work.burnMs(5);
        Host.class.getDeclaredMethod(arguments[0]).invoke(null);
    }

    static void accounts() {
        try (Budget alice = Budget.builder("alice").cpu(LONG).build(); Budget bob = unlimited("bob, \"B\"")) {
            alice.run(() -> Work.burnMs(40));
            exceeds(Budget.Limit.CPU, () -> alice.run(ms(10), Work::spinForever));
            Work.burnMs(50);
            bob.start(() -> Work.burnMs(30)).step(LONG);
            Work.print("alice", alice.usage().cpu().toNanos());
            Work.print("bob", bob.usage().cpu().toNanos());
        }
    }

    static void underARule() throws InterruptedException {
        Work.start("job", () -> insist(() -> unlimited("mine").run(LONG, Work::spinForever))).join();
    }

    static void exitAction() {
        Budget.builder("fatal").action(Budget.Action.EXIT).exitCode(7).build().run(ms(5), Work::spinForever);
    }

    static void dryRun() {
        unlimited("dry").run(ms(2), () -> Work.burnMs(30));
    }

    static void pausedPlayers() {
        Budget budget = Budget.builder("paused").warmup(ms(50)).build();
        budget.start(Work::spinForever);
        budget.start(() -> {
            new Thread(Work::spinForever).start();
            Executors.newSingleThreadExecutor().execute(Work::spinForever);
            Work.spinForever();
        }).step(ms(20));
        budget.start(Cpu::endTurn).step(ms(5));
        budget.start(() -> insist(Cpu::remainingNanos)).step(ms(5));
        budget.start(program(Scenarios::sleepForever)).step(ms(5), ms(20));
        Work.print("main ended", System.currentTimeMillis());
    }

    static void budgetIsRefused() {
        Work.print("message", thrown(IllegalStateException.class, () -> unlimited("any")).getMessage());
    }

    static void catchStop() {
        boolean[] caught = {false};
        exceeds(Budget.Limit.CPU, () -> unlimited("catcher").run(ms(5), () -> {
            try {
                Work.spinForever();
            } catch (StopError stop) {
                caught[0] = true;
            }
        }));
        Work.print("caught", caught[0]);
    }
}
