package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import io.cpuwarden.Turn.Outcome;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** Bad and extreme arguments. */
public final class Arguments {
    private Arguments() {}

    private static void refused(Class<? extends RuntimeException> type, String word, Work.Body body) {
        String message = thrown(type, body).getMessage();
        check(message.contains(word), message + " names " + word);
    }

    private static void checksDuration(String name, Consumer<Duration> use) {
        refused(NullPointerException.class, name, () -> use.accept(null));
        refused(IllegalArgumentException.class, name, () -> use.accept(Duration.ofNanos(-1)));
        refused(IllegalArgumentException.class, name, () -> use.accept(Duration.ofSeconds(Long.MIN_VALUE)));
        use.accept(ChronoUnit.FOREVER.getDuration());
    }

    public static void durations() {
        Budget budget = unlimited("durations");
        Player player = budget.start(() -> insist(Cpu::endTurn));
        Budget.Builder builder = Budget.builder("durations").rate(1024).alloc(Long.MAX_VALUE);
        checksDuration("cpu", builder::cpu);
        checksDuration("wall", builder::wall);
        checksDuration("refill", builder::refill);
        checksDuration("period", builder::period);
        checksDuration("grace", builder::grace);
        checksDuration("warmup", builder::warmup);
        Budget endless = builder.build();
        checksDuration("cpu", cpu -> endless.run(cpu, Work::compute));
        checksDuration("wall", wall -> endless.run(LONG, wall, Work::compute));
        checksDuration("cpu", cpu -> equal(Outcome.YIELDED, player.step(cpu).outcome()));
        checksDuration("wall", wall -> equal(Outcome.YIELDED, player.step(LONG, wall).outcome()));
        refused(IllegalArgumentException.class, "cpu", () -> budget.call(Duration.ZERO, () -> 1));
    }

    public static void nulls() {
        Budget budget = unlimited("nulls");
        Budget.Builder builder = Budget.builder("nulls");
        refused(NullPointerException.class, "name", () -> Budget.builder(null));
        refused(NullPointerException.class, "task", () -> budget.call(null));
        refused(NullPointerException.class, "task", () -> budget.run(LONG, null));
        refused(NullPointerException.class, "task", () -> Cpu.measure(null));
        refused(NullPointerException.class, "program", () -> budget.start(null));
        refused(NullPointerException.class, "action", () -> builder.action(null));
        refused(NullPointerException.class, "loader", () -> builder.guest(null));
        refused(NullPointerException.class, "hook", () -> builder.onExceeded(null));
    }

    public static void numbers() {
        Budget.Builder builder = Budget.builder("numbers");
        refused(IllegalArgumentException.class, "name", () -> Budget.builder(""));
        for (double rate : new double[] {0, -1, Double.NaN, Double.POSITIVE_INFINITY}) {
            refused(IllegalArgumentException.class, "rate", () -> builder.rate(rate));
        }
        refused(IllegalArgumentException.class, "alloc", () -> builder.alloc(-1));
        refused(IllegalArgumentException.class, "maxThreads", () -> builder.maxThreads(0));
        refused(IllegalArgumentException.class, "exitCode", () -> builder.exitCode(256));
    }

    public static void settingsThatWouldDoNothing() {
        refused(IllegalStateException.class, "refill", Budget.builder("a").refill(LONG)::build);
        refused(IllegalStateException.class, "period", Budget.builder("a").period(LONG)::build);
        refused(IllegalStateException.class, "exitCode", Budget.builder("a").exitCode(3)::build);
    }

    public static void closedBudget() {
        Budget budget = unlimited("gone");
        budget.close();
        refused(IllegalStateException.class, "gone is closed", () -> budget.call(() -> 1));
        refused(IllegalStateException.class, "gone is closed", () -> budget.start(Work::compute));
    }

    public static void endTurnOutsideAPlayer() {
        refused(IllegalStateException.class, "outside a Player", Cpu::endTurn);
        refused(IllegalStateException.class, "outside a Player", () -> unlimited("task").run(Cpu::endTurn));
    }

    public static void twoStepsAtOnce() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        Player player = unlimited("busy").start(program(() -> {
            begun.countDown();
            sleepForever();
        }));
        Thread first = Work.start("stepper", () -> player.step(LONG));
        begun.await();
        refused(IllegalStateException.class, "another step", () -> player.step(LONG));
        player.stop();
        awaitEnd(first);
    }

    public static void endlessNesting() {
        refused(IllegalStateException.class, "nested", () -> nest(unlimited("deep")));
        equal(Long.MAX_VALUE, Cpu.remainingNanos());
    }

    private static void nest(Budget budget) {
        budget.run(LONG, () -> nest(budget));
    }
}
