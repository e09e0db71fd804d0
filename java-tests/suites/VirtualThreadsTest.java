import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

/** Virtual threads are billed and limited like any other. Most children have a single carrier. */
class VirtualThreadsTest {
    private static final String STOP = "io.cpuwarden.StopError";
    private static final String GUESTS = "budget=guests,thread=guest-*,";

    @OnJdks(from = 21)
    void twoOnOneCarrierAreBilledTheirShares(Jvm jvm) {
        Child child = oneCarrier(jvm).agent("interval=100ms,budget=b,thread=three-*").run("virtual.Billed", "shares");
        Run run = child.files();
        Rows virtual = run.threads().where("kind", "virtual");
        double oneNs = virtual.where("pool", "one").where("account", "").sum("cpu_ns");
        double threeNs = virtual.where("pool", "three").where("account", "b/three-1").sum("cpu_ns");
        assertBetween(2.85, 3.15, threeNs / oneNs, "three over one");
        assertBetween(0.9, 1.01, (double) virtual.sum("cpu_ns") / child.number("carrier"), "all over the carrier's clock");
        assertBetween(0.95, 1.001, child.number("nanos3") / threeNs, "Cpu.nanos over the rows");
        assertAtMost(0.3 * oneNs + 0.1 * threeNs, run.threads().whereStarts("name", "ForkJoinPool-1-worker").sum("cpu_ns"), "carrier");
        Books.assertBalanced(run);
    }

    @OnJdks(from = 21)
    void oneThatNeverYieldsIsInEveryDump(Jvm jvm) {
        Child child = jvm.agent("interval=100ms").start("virtual.Billed", "spinner");
        child.await("a run folder", () -> !Run.allIn(jvm.folder().resolve("cpuwarden")).isEmpty());
        child.await("five rows", () -> child.files().threads().where("name", "spinner").size() >= 5);
        Run run = child.send("").expectExit(0).files();
        List<String> seen = run.threads().where("name", "spinner").column("uptime_ms").subList(0, 5);
        List<String> dumps = run.jvm().column("uptime_ms");
        assertEquals(dumps.subList(dumps.indexOf(seen.get(0)), dumps.size()).subList(0, 5), seen);
    }

    @OnJdks(from = 21)
    void aMillionLeaveMemoryAndFilesFlat(Jvm jvm) throws IOException {
        Child child = jvm.flags("-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1")
                .agent("budget=tiny,thread=tiny-*0,shared,cpu=1h").run("virtual.Billed", "million");
        // The smallest block from malloc, leaked for each, would come to 25 MB.
        assertAtMost(12_000, child.number("grown KiB"), "growth over the last 800,000");
        Run run = child.files();
        assertAtMost(8192 * run.jvm().size(), Files.size(run.folder().resolve("threads.csv")), "threads.csv");
        assertEquals(List.of("", "tiny"), run.threads().where("kind", "virtual").distinct("account"));
    }

    @OnJdks(from = 21)
    void aStopEndsTheThreadAndSparesItsCarrier(Jvm jvm) {
        Child child = runLimited(jvm, GUESTS + "cpu=20ms,grace=5ms", "cheats");
        assertAllStopped(child, 7);
        assertEquals(List.of(), child.files().threads().whereStarts("name", "ForkJoinPool-1-").where("state", "ended"));
    }

    @OnJdks(from = 21)
    void aWallLimitEndsOneThatIsParked(Jvm jvm) {
        assertAllStopped(runLimited(jvm, GUESTS + "wall=100ms,grace=5ms", "sleepers"), 4);
    }

    @OnJdks(from = 21)
    void helpersOfEitherKindJoinTheAccount(Jvm jvm) {
        Child child = runLimited(jvm, GUESTS + "cpu=100ms", "helpers");
        assertEquals(4, child.number("helpers"));
        Rows threads = child.files().threads();
        assertEquals(List.of("guests/guest-platform"), accountsOf(threads, "virtual-helper"));
        assertEquals(List.of("guests/guest-virtual"), accountsOf(threads, "platform-helper"));
        assertAtLeast(50 * MS, threads.where("name", "(unnamed)").where("account", "guests/guest-executor")
                .sum("cpu_ns"), "the executor's threads");
        assertEquals(List.of(), accountsOf(threads.where("kind", "app"), "ForkJoinPool-1-worker"));
    }

    @OnJdks(from = 21)
    void aCallIsUnwoundAndItsCallerGoesOn(Jvm jvm) {
        Child child = runLimited(jvm, "api", "calls");
        assertEquals(70, child.number("stopped"));
        assertAtLeast(5 * MS, child.number("least"), "used");
        assertAtMost(50 * MS, child.number("median"), "used, with the grace");
    }

    @OnJdks(from = 21)
    void throttledOnesDoNotStarveTheOthers(Jvm jvm) {
        for (String load : List.of("spinning", "yielding")) {
            Child child = runLimited(jvm, GUESTS + "shared,rate=10%", load);
            Run run = child.files();
            assertBetween(0.06, 0.13, (double) run.budgets().sum("cpu_ns") / child.number("worker ns"), load);
        }
    }

    private static Jvm oneCarrier(Jvm jvm) {
        return jvm.flags("-Djdk.virtualThreadScheduler.parallelism=1");
    }

    private static Child runLimited(Jvm jvm, String options, String load) {
        Child child = oneCarrier(jvm).agent(options).run("virtual.Limited", load);
        assertEquals("finished", child.value("neighbour"));
        Books.assertBalanced(child.files());
        return child;
    }

    private static void assertAllStopped(Child child, int kinds) {
        assertEquals(3 * kinds, child.stdout().lines().filter(line -> line.matches("guest-.*=" + STOP)).count(),
                child::stdout);
        assertEquals(List.of(), child.files().events().where("event", "unstoppable"));
    }

    private static List<String> accountsOf(Rows threads, String name) {
        return threads.whereStarts("name", name).where(row -> !row.text("account").isEmpty()).distinct("account");
    }
}
