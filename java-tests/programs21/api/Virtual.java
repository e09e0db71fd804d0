package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Budget.Limit;
import io.cpuwarden.Player;
import io.cpuwarden.Turn.Outcome;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;

/** The API on and with virtual threads. */
public final class Virtual {
    private Virtual() {}

    public static void callsOnAVirtualThread() throws Exception {
        Budget budget = unlimited("virtual");
        FutureTask<Void> calls = new FutureTask<>(task(() -> {
            for (int i = 0; i < 5; i++) {
                exceeds(Limit.CPU, () -> budget.run(ms(5), () -> insist(Work::spinForever)));
                exceeds(Limit.WALL, () -> budget.call(LONG, ms(10), task(Scenarios::sleepForever)));
                budget.call(LONG, task(() -> Thread.sleep(5)));
            }
        }));
        Thread.startVirtualThread(calls);
        calls.get();
    }

    public static void anUnstartedThreadHoldsUpNoTurn() {
        try (Budget budget = unlimited("hoarder")) {
            Player player = budget.start(() -> {
                Thread kept = Thread.ofVirtual().unstarted(() -> {});
                while (kept.getState() == Thread.State.NEW) {
                    io.cpuwarden.Cpu.endTurn();
                }
            });
            io.cpuwarden.Turn turn = player.step(LONG, LONG);
            equal(Outcome.YIELDED, turn.outcome());
            check(turn.usage().wall().compareTo(LONG) < 0, "the turn ended before its wall limit");
        }
    }

    public static void virtualHelpersPauseWithAPlayer() throws InterruptedException {
        AtomicLong progress = new AtomicLong();
        Thread.startVirtualThread(Work::compute).join();
        try (Budget budget = unlimited("team")) {
            Player player = budget.start(program(() -> Thread.startVirtualThread(() -> {
                while (true) {
                    Work.compute();
                    progress.incrementAndGet();
                }
            }).join()));
            for (int turn = 0; turn < 10; turn++) {
                equal(Outcome.PREEMPTED, player.step(ms(5), LONG).outcome());
                long before = progress.get();
                Thread.sleep(5);
                equal(before, progress.get());
            }
            check(progress.get() > 0, "the helper ran");
        }
    }
}
