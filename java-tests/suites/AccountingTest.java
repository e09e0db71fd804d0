import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import launcher.Child;
import launcher.Collector;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Row;
import launcher.Rows;
import launcher.Run;

class AccountingTest {
    private static final String DUMP = "time uptime_ms interval_ns ";
    private static final Map<String, String> COLUMNS = Map.of(
            "jvm.csv", DUMP + "process_cpu_ns app_cpu_ns gc_cpu_ns jit_cpu_ns vm_cpu_ns agent_cpu_ns"
                    + " other_cpu_ns app_wall_ns gc_pause_ns gc_pauses gc_pause_max_ns threads gc_cpu_pct"
                    + " gc_pause_pct container_throttled_ns",
            "threads.csv", DUMP + "thread_id os_tid name pool group kind account state cpu_ns cpu_total_ns"
                    + " cpu_pct user_ns system_ns runqueue_ns throttled_ns alloc_bytes",
            "budgets.csv", DUMP + "account_id account state threads cpu_ns cpu_total_ns cpu_limit_ns"
                    + " cpu_pct throttled_ns alloc_bytes",
            "events.csv", "time uptime_ms event action account_id account thread_id name limit allowed"
                    + " used detail",
            "run.csv", "key value");
    private static final String[] IMPOSTORS = {"GC Thread#0", "G1 Conc#0", "ZWorker#0", "VM Thread",
        "C2 CompilerThread0", "cpuwarden-writer"};

    @OnJdks
    void everyThreadIsBilledWhatItUsed(Jvm jvm) {
        Instant start = Instant.now();
        Child child = jvm.agent("interval=100ms").run("accounting.Mix", IMPOSTORS);
        Run run = child.files();
        Rows threads = run.threads();
        assertAll(
                () -> Books.assertBalanced(run),
                () -> assertTotalsMatchOwnClocks(child, threads),
                () -> assertBriefThreadsAreBilled(child, threads),
                () -> assertWaitingIsFree(child, threads.where("name", "sleeper")),
                () -> assertWorkerIsDescribed(child, threads.where("name", "worker-17")),
                () -> assertResourcesAreTold(threads),
                () -> assertKindsAreTold(child, run),
                () -> assertDumpsAreConsistent(child, run.jvm(), start),
                () -> assertRunIsDescribed(jvm, child, run));
    }

    private static void assertTotalsMatchOwnClocks(Child child, Rows threads) {
        for (String name : List.of("worker-17", "kernel", "survivor", "main")) {
            Rows rows = threads.where("name", name);
            assertBetween(child.number(name), 1.01 * child.number(name), rows.sum("cpu_ns"), name);
            assertEquals(rows.sum("cpu_ns"), rows.last().number("cpu_total_ns"), name);
        }
        // It takes over main's OS thread, whose clock runs on.
        assertAtMost(100 * MS, threads.where("name", "DestroyJavaVM").sum("cpu_ns"), "DestroyJavaVM");
    }

    private static void assertBriefThreadsAreBilled(Child child, Rows threads) {
        long ownNs = 0;
        for (int i = 0; i < 20; i++) {
            String name = "brief-" + i;
            assertAtLeast(child.number(name), threads.where("name", name).sum("cpu_ns"), name);
            ownNs += child.number(name);
        }
        assertAtMost(1.25 * ownNs, threads.where("pool", "brief").sum("cpu_ns"), "brief threads");
        assertEquals(20, threads.where("pool", "brief").where("state", "ended").size());
    }

    private static void assertWaitingIsFree(Child child, Rows sleeper) {
        assertBetween(0, child.number("sleeper"), sleeper.sum("cpu_ns"), "sleeper");
        assertBetween(1, 3, sleeper.size(), "rows of a thread that only started");
        assertEquals("timed_waiting", sleeper.last().text("state"));
    }

    private static void assertWorkerIsDescribed(Child child, Rows worker) {
        assertEquals(List.of(child.value("worker.id")), worker.distinct("thread_id"));
        assertEquals(1, worker.distinct("os_tid").size());
        assertAtLeast(1, worker.last().number("os_tid"), "os_tid");
        assertEquals(List.of("worker"), worker.distinct("pool"));
        assertEquals(List.of("main"), worker.distinct("group"));
        assertEquals(List.of(""), worker.distinct("account"));
        assertEquals(List.of("ended", "runnable"), worker.distinct("state"));
        assertEquals("ended", worker.last().text("state"));
        worker.forEach(row -> assertPercent(row, "cpu_pct", "cpu_ns", "interval_ns"));
    }

    private static void assertResourcesAreTold(Rows threads) {
        Rows worker = threads.where("name", "worker-17");
        // The kernel splits user from system time by ticks, so these are coarse.
        assertBetween(150 * MS, 300 * MS, worker.sum("user_ns"), "user_ns of arithmetic");
        assertBetween(20 * MS, 180 * MS, threads.where("name", "kernel").sum("system_ns"), "system_ns");
        assertFalse(worker.where(row -> !row.text("runqueue_ns").isEmpty()).isEmpty(), "runqueue_ns");
        assertEquals(0, worker.sum("throttled_ns"));
        assertBetween(64 << 20, 66 << 20, threads.where("name", "allocator").sum("alloc_bytes"),
                "alloc_bytes");
    }

    private static void assertKindsAreTold(Child child, Run run) {
        Rows threads = run.threads();
        for (String name : IMPOSTORS) {
            assertAtLeast(child.number(name),
                    threads.where("name", name).where("kind", "app").sum("cpu_ns"), name + " as app");
        }
        assertAtLeast(MS, run.jvm().sum("jit_cpu_ns"), "jit_cpu_ns");
        assertEquals(run.jvm().sum("jit_cpu_ns"), threads.where("kind", "jit").sum("cpu_ns"));
        Rows own = threads.where("kind", "agent");
        assertAtLeast(1, own.sum("cpu_ns"), "the agent's own CPU");
        assertEquals(own, own.whereStarts("name", "cpuwarden-"));
    }

    private static void assertDumpsAreConsistent(Child child, Rows dumps, Instant start) {
        // The program burns 200 ms more after it reads the process's clock.
        assertBetween(child.number("process") + 190 * MS, child.number("process") + 400 * MS,
                dumps.sum("process_cpu_ns"), "process_cpu_ns");
        assertEquals(dumps.last().number("uptime_ms"), dumps.sum("interval_ns") / MS, 20, "intervals");
        assertAtLeast(3, dumps.size(), "dumps");
        for (Row dump : dumps) {
            assertBetween(start.toEpochMilli(), System.currentTimeMillis(),
                    Instant.parse(dump.text("time")).toEpochMilli(), "time");
            assertEquals(dump.number("interval_ns") - dump.number("gc_pause_ns"), dump.number("app_wall_ns"));
            assertPercent(dump, "gc_cpu_pct", "gc_cpu_ns", "process_cpu_ns");
            assertPercent(dump, "gc_pause_pct", "gc_pause_ns", "interval_ns");
            assertBetween(3, 20, dump.number("threads"), "threads");
        }
    }

    private static void assertPercent(Row row, String percent, String part, String whole) {
        assertEquals(100.0 * row.number(part) / row.number(whole), row.decimal(percent), 0.01, percent);
    }

    private static void assertRunIsDescribed(Jvm jvm, Child child, Run run) throws IOException {
        COLUMNS.forEach((file, columns) -> {
            String header = String.join(" ", run.csv(file).header());
            assertTrue(header.startsWith(columns), header);
        });
        assertEquals("1", run.fact("format"));
        assertTrue(run.fact("options").contains("interval=100ms"), run.fact("options"));
        assertEquals("" + Runtime.getRuntime().availableProcessors(), run.fact("cores"));
        assertEquals("" + jvm.jdk().version(), run.fact("java_version"));
        assertFalse(run.fact("jvm_version").isEmpty());
        assertEquals(run.folder().toRealPath(), jvm.folder().resolve("cpuwarden/latest").toRealPath());
        assertEquals(List.of(), run.events());
        assertEquals(1, child.agentMessages().size(), child::stderr);
        for (String expected : List.of("GC", "JIT", "worker-17", run.folder().getFileName().toString())) {
            assertTrue(child.stderr().contains(expected), () -> expected + " is not in " + child.stderr());
        }
    }

    @OnJdks
    void dumpComesOnRequest(Jvm jvm) {
        Child child = jvm.agent("interval=1h").start("common.Obey");
        child.send("brief 2").awaitLine("done");
        Run run = child.files();
        assertEquals(List.of(), run.jvm());
        // JDK 8 lacks the command, but a thread dump makes the same request.
        (jvm.jdk().version() == 8 ? jvm.exec("sh", "-c", "kill -QUIT " + child.pid())
                : jvm.exec("jcmd", "" + child.pid(), "JVMTI.data_dump")).expectExit(0);
        child.await("the dump", () -> !run.threads().where("name", "brief").isEmpty());
        assertAtLeast(2 * MS, run.threads().where("name", "brief").only().number("cpu_ns"), "brief");
        child.send("exit").expectExit(0);
        assertEquals(2, run.jvm().size());
    }

    @OnJdks(collectors = Collector.SERIAL)
    void accountingChangesNoJvmFlag(Jvm jvm) {
        Jvm printing = jvm.flags("-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions",
                "-XX:+PrintFlagsFinal");
        List<String> plain = flagsOf(printing);
        assertIterableEquals(plain, flagsOf(printing.agent("")));
        assertIterableEquals(plain, flagsOf(printing.agent("budget=all,thread=*")));
        List<String> changed = flagsOf(printing.agent("budget=all,thread=*,cpu=1h")).stream()
                .filter(line -> !plain.contains(line)).map(line -> line.trim().split(" +")[1])
                .filter(name -> !name.startsWith("LoopStripMiningIter")).toList();
        assertEquals(List.of("PerBytecodeRecompilationCutoff", "PerMethodRecompilationCutoff",
                "UseCountedLoopSafepoints"), changed, "what a limit sets");
    }

    private static List<String> flagsOf(Jvm jvm) {
        // The JVM picks that address at random.
        return jvm.run("budgets.Burn", "0").stdout().lines()
                .filter(line -> !line.contains("SharedBaseAddress")).toList();
    }
}
