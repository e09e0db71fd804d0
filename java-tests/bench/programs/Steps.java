package bench;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import io.cpuwarden.Turn;
import java.time.Duration;
import java.util.concurrent.SynchronousQueue;

/** Arguments: step or queue, the number of players, and the span in ms. Players take turns in order. */
public final class Steps {
    private static final int BATCH = 1000;
    private static final Duration TURN = Duration.ofMillis(5);

    private Steps() {}

    public static void main(String[] arguments) throws Exception {
        Timing.Batch[] turns = new Timing.Batch[Integer.parseInt(arguments[1])];
        for (int i = 0; i < turns.length; i++) {
            turns[i] = arguments[0].equals("step") ? player("player-" + i) : partner("partner-" + i);
        }
        Work.print("ns", Timing.nsPerOperation(Long.parseLong(arguments[2]), BATCH, () -> {
            for (int i = 0; i < BATCH; i++) {
                turns[i % turns.length].run();
            }
        }));
    }

    private static Timing.Batch player(String name) {
        Player player = Budget.builder(name).build().start(() -> {
            while (true) {
                Cpu.endTurn();
            }
        });
        return () -> {
            Turn turn = player.step(TURN);
            // A busy hypervisor can bill a whole allowance to one empty turn.
            if (turn.outcome() != Turn.Outcome.YIELDED && turn.outcome() != Turn.Outcome.PREEMPTED) {
                throw new IllegalStateException(name + ": " + turn);
            }
        };
    }

    private static Timing.Batch partner(String name) {
        SynchronousQueue<String> there = new SynchronousQueue<>();
        SynchronousQueue<String> back = new SynchronousQueue<>();
        Work.start(name, () -> {
            while (true) {
                back.put(there.take());
            }
        });
        return () -> {
            there.put(name);
            back.take();
        };
    }
}
