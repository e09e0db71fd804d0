import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;

/** The `counters=` option. Each counter must be right where the machine has it, and empty elsewhere. */
class CountersTest {
    private static final String ALL = "counters=task-clock+page-faults+context-switches+instructions";

    @OnJdks
    void knownWorkIsCounted(Jvm jvm) {
        assertKnownWork(jvm.agent(ALL + ",interval=20ms").run("profile.Counted", "0"));
    }

    /** Such a process may count in user mode alone, where no context switch ever happens. */
    @OnJdks(once = true)
    void withoutPrivilegeNoCounterIsAFalseZero(Jvm jvm) {
        boolean isRoot = System.getProperty("user.name").equals("root");
        Jvm plain = isRoot ? jvm.under("setpriv", "--bounding-set=-perfmon,-sys_admin") : jvm;
        assertKnownWork(plain.agent(ALL).run("profile.Counted", "0"));
    }

    @OnJdks(once = true)
    void manyThreadsLeaveTheDescriptorsToTheApplication(Jvm jvm) {
        Child child = jvm.under("prlimit", "--nofile=512").agent(ALL).run("profile.Counted", "2000");
        assertAtMost(512 / 8 + 32, child.number("descriptors"), "open descriptors");
        if (isAvailable(child, "task-clock")) {
            assertEquals(1, child.agentMessages().stream().filter(line -> line.contains("ulimit -n")).count());
            assertTrue(child.files().threads().whereStarts("name", "idle-").column("task-clock").contains(""));
            assertAtLeast(0.9 * child.number("cpu"), child.number("task-clock"), "a late busy thread");
        }
    }

    @OnJdks(from = 21)
    void aVirtualThreadCountsOnlyWhileItKeepsItsCarrier(Jvm jvm) {
        Child child = jvm.agent(ALL).run("virtual.Billed", "counted");
        assertEquals(-1, child.number("across a sleep"));
        if (isAvailable(child, "task-clock")) {
            assertClock(child.number("cpu"), child.number("task-clock"));
            Rows rows = child.files().threads().where("kind", "virtual");
            assertClock(rows.sum("cpu_ns"), rows.sum("task-clock"));
        }
    }

    @OnJdks
    void theExampleShowsTheJitTakingOver(Jvm jvm) {
        // -Xbatch: on a busy machine the compiler might otherwise not get a core in time.
        Child child = jvm.agent("counters=task-clock").flags("-Xbatch").classPath(Build.example("warmup"))
                .run("Warmup", "task-clock", "cycles");
        List<String[]> rounds = child.stdout().lines().skip(1).map(line -> line.trim().split(" +")).toList();
        assertEquals(30, rounds.size());
        long fastestNs = rounds.stream().mapToLong(cells -> Long.parseLong(cells[1])).min().orElseThrow();
        assertAtLeast(4 * fastestNs, Long.parseLong(rounds.get(0)[1]), "the first round");
        assertEquals(isAvailable(child, "task-clock"), rounds.get(0)[3].matches("[1-9][0-9]*"));
        assertEquals("-", rounds.get(0)[4]);
    }

    private static void assertKnownWork(Child child) {
        if (isAvailable(child, "task-clock")) {
            assertClock(child.number("cpu"), child.number("task-clock"));
        }
        assertCounted(child, "task-clock", 90e6);
        assertCounted(child, "page-faults", 8); // 16 MiB, even in huge pages
        assertCounted(child, "context-switches", 45);
        assertCounted(child, "instructions", 10e6);
    }

    /** Unlike the CPU clock, task-clock runs on while a hypervisor has taken the core. */
    private static void assertClock(long cpuNs, long taskClockNs) {
        assertBetween(0.95 * cpuNs, 1.5 * cpuNs, taskClockNs, "task-clock");
    }

    private static void assertCounted(Child child, String counter, double least) {
        Rows threads = child.files().threads();
        if (isAvailable(child, counter)) {
            assertAtLeast(least, child.number(counter), counter);
            assertBetween(child.number(counter), 1.5 * child.number(counter) + 1000,
                    threads.where("name", "measured").sum(counter), counter + " in threads.csv");
        } else {
            assertEquals(-1, child.number(counter));
            assertEquals(List.of(""), threads.distinct(counter));
        }
    }

    private static boolean isAvailable(Child child, String counter) {
        long refusals = child.agentMessages().stream()
                .filter(line -> line.matches(".* " + counter + " is not available: .+")).count();
        assertAtMost(1, refusals, "messages about " + counter);
        return refusals == 0;
    }
}
