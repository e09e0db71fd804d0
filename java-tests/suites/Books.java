import static launcher.Figures.MS;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import launcher.Row;
import launcher.Rows;
import launcher.Run;

/** What holds for the files of every run that ends in order. */
final class Books {
    private static final List<String> PARTS = List.of("app", "gc", "jit", "vm", "agent", "other");

    private Books() {}

    static void assertBalanced(Run run) {
        Rows dumps = run.jvm();
        for (Row dump : dumps) {
            assertEquals(dump.number("process_cpu_ns"),
                    PARTS.stream().mapToLong(part -> dump.number(part + "_cpu_ns")).sum(), dump::toString);
        }
        long processNs = dumps.sum("process_cpu_ns");
        long otherNs = dumps.sum("other_cpu_ns");
        Rows threads = run.threads();
        // Threads use a little CPU after their last reading, which weighs on a very short run.
        assertAtMost(Math.max(0.02 * processNs, 15 * MS), otherNs, "other_cpu_ns");
        assertBetween(0.99 * processNs, 1.01 * processNs, threads.sum("cpu_ns") + otherNs,
                "all threads and other");
        assertEquals(dumps.sum("app_cpu_ns"),
                threads.where(row -> row.text("kind").matches("app|virtual")).sum("cpu_ns"), "app threads");
        Rows budgets = run.budgets();
        for (String account : budgets.distinct("account")) {
            long membersNs = threads.where("account", account).sum("cpu_ns");
            assertBetween(0.99 * membersNs - MS, 1.01 * membersNs + MS,
                    budgets.where("account", account).sum("cpu_ns"), account + " against its threads");
        }
    }
}
