package bench;

import common.Work;
import io.cpuwarden.Budget;
import java.time.Duration;

/** Arguments: call or clock, and the span in ms. */
public final class Calls {
    private static final int BATCH = 1000;
    private static final Duration LIMIT = Duration.ofMillis(5);
    private static long sink;

    private Calls() {}

    public static void main(String[] arguments) throws Exception {
        long spanMs = Long.parseLong(arguments[1]);
        if (arguments[0].equals("clock")) {
            Work.print("ns", Timing.nsPerOperation(spanMs, BATCH, () -> {
                for (int i = 0; i < BATCH; i++) {
                    sink -= Work.cpuNs() - Work.cpuNs();
                }
            }));
            return;
        }
        Budget budget = Budget.builder("calls").cpu(Duration.ofHours(1)).build();
        Work.print("ns", Timing.nsPerOperation(spanMs, BATCH, () -> {
            for (int i = 0; i < BATCH; i++) {
                budget.call(LIMIT, () -> null);
            }
        }));

        Runnable task = () -> {
            for (int i = 0; i < 5; i++) {
                Work.compute();
            }
        };
        Timing.Batch shortCall = () -> budget.run(Duration.ofSeconds(1), task);
        Timing.nsPerOperation(spanMs / 4, 1, shortCall);
        long billedNs = -budget.usage().cpu().toNanos();
        long usedNs = -Work.cpuNs();
        Timing.nsPerOperation(spanMs / 2, 1, shortCall);
        Work.print("used_ns", usedNs + Work.cpuNs());
        Work.print("billed_ns", billedNs + budget.usage().cpu().toNanos());
    }
}
