package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.BudgetExceededException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: Race COUNT. Tasks end at about the moment when their stop or interrupt comes, and the
 * thread then does unlimited work, which nothing may disturb.
 */
public final class Race {
    private static final Duration LIMIT = Duration.ofNanos(50_000);
    private static volatile long sink;

    private Race() {}

    private static void spin(long nanos) {
        for (long endNs = System.nanoTime() + nanos; System.nanoTime() < endNs;) {
            for (int i = 0; i < 100; i++) {
                sink++;
            }
        }
    }

    private static void nextTask() {
        spin(20_000);
        check(!Thread.currentThread().isInterrupted(), "no interrupt reaches the next task");
    }

    public static void main(String[] arguments) {
        Budget stops = unlimited("stops");
        Budget interrupts = Budget.builder("interrupts").action(Budget.Action.INTERRUPT).build();
        Random random = new Random(1);
        int cutOff = 0;
        int count = Integer.parseInt(arguments[0]);
        for (int i = 0; i < count; i++) {
            long nanos = (long) (LIMIT.toNanos() * (0.5 + random.nextDouble() * (i % 3 == 0 ? 4 : 1)));
            Budget budget = i % 5 == 0 ? interrupts : stops;
            try {
                if (i % 4 == 0) {
                    budget.run(LONG, LIMIT, () -> LockSupport.parkNanos(nanos));
                } else {
                    budget.run(LIMIT, () -> spin(nanos));
                }
            } catch (BudgetExceededException expected) {
                cutOff++;
            }
            nextTask();
            budget.run(LONG, Race::nextTask);
        }
        Work.print("cut off", cutOff);
        Work.print("in time", count - cutOff);
    }
}
