import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import launcher.Child;
import launcher.Collector;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;

/** Stops and pauses harm neither the host nor a guest that keeps to its budget. */
class WholeHostTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(60 + Stops.COUNT / 2);
    private static final String RULES = "budget=jobs,thread=job*,cpu=500us"
            + ",budget=resisters,thread=resister*,cpu=500us,grace=200us";

    @OnJdks(collectors = Collector.SERIAL)
    void structuresSurviveInInterpretedCode(Jvm jvm) {
        assertNothingBreaks(jvm.flags("-Xint"));
    }

    @OnJdks(collectors = Collector.SERIAL)
    void structuresSurviveInC1Code(Jvm jvm) {
        assertNothingBreaks(jvm.flags("-XX:TieredStopAtLevel=1"));
    }

    @OnJdks(collectors = Collector.G1)
    void structuresSurviveInC2Code(Jvm jvm) {
        assertNothingBreaks(jvm.flags("-XX:-TieredCompilation", "-Xbatch"));
    }

    private static void assertNothingBreaks(Jvm jvm) {
        Jvm limited = jvm.agent("summary=none," + RULES).timeout(TIMEOUT);
        assertNoneBroken(limited.run("stops.Shared", "" + Stops.COUNT), "lock", "queue", "map", "printer");
        assertNoneBroken(limited.run("stops.Initialisers", "" + Stops.COUNT), "jdk", "host");
    }

    private static void assertNoneBroken(Child child, String... structures) {
        assertAll(Stream.of(structures).map(name -> () ->
                assertEquals(0, child.number(name), () -> name + " broken\n" + child.stderr())));
    }

    @OnJdks(collectors = {Collector.G1, Collector.SERIAL})
    void throttledPrinterHoldsNobodyUp(Jvm jvm) {
        Child child = jvm.agent("summary=none,budget=slow,thread=chatter,rate=1%,period=400ms").run("stops.Chatter");
        assertAtMost(100 * MS, child.number("printNs"), "the host's println");
        assertAtMost(200 * MS, child.number("collectNs"), "the host's GC");
        assertBetween(4 * MS, 150 * MS, child.number("guestCpuNs"), "the guest's CPU");
    }

    @OnJdks
    void workersOfTheHostsPoolsJoinNoAccount(Jvm jvm) {
        Child child = jvm.agent("budget=jobs,thread=job,cpu=200ms").run("stops.HostPools");
        assertEquals("stopped", child.value("guest"));
        Rows threads = child.files().threads();
        for (String pool : List.of("fixed", "cached", "scheduled", "fork-join", "common")) {
            assertNotEquals("dead", child.value(pool), pool);
            assertEquals(List.of(""), threads.where("name", child.value(pool)).distinct("account"), pool);
        }
        assertEquals(List.of("job"), child.files().events().distinct("name"));
    }

    @OnJdks
    void manyStopsLeaveNothingBehind(Jvm jvm) {
        int stops = 5 * Stops.COUNT + 2;
        Child child = jvm.flags("-Xcheck:jni", "-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-Xbatch")
                .agent("summary=none," + RULES + ",budget=sleepers,thread=sleeper,wall=5ms,grace=200us")
                .timeout(TIMEOUT).run("stops.Churn", "" + stops);
        assertEquals("", child.stderr());
        /* JDK 8 complains of its own launcher and diagnostic commands. */
        String output = child.stdout().replaceFirst(jvm.jdk().version() == 8 ? "^WARNING.*" : "^", "")
                .replaceAll("WARNING.*\n\tat sun.management.DiagnosticCommandImpl", "")
                .replace("Warning: SIGINT handler", ""); // A shell's background jobs ignore it.
        assertEquals(List.of(), output.lines().filter(line -> line.matches("(?i).*(warning|fatal).*")).toList());
        assertEquals(0, child.number("missed"));
        assertEquals(List.of(), child.files().events().where("name", "job").where("event", "forced"));
        assertAll(Stream.of("errors", "threads", "references", "files", "timers").map(what -> () ->
                assertAtMost(child.number(what + 1) + 20, child.number(what + 3), what)));
        assertAtMost(child.number("residentKiB1") + 16_000, child.number("residentKiB3"), "resident KiB");
        assertAtMost(2.5 * child.number("workNs0"), child.number("workNs3"), "CPU for the host's work");
    }

    @OnJdks(collectors = {Collector.G1, Collector.SERIAL})
    void guestsWithinTheirBudgetsAreLeftAlone(Jvm jvm) {
        Child child = jvm.agent("interval=1h,budget=idle,thread=idle-*,rate=50%,cpu=1s,refill=100ms"
                + ",budget=cpu,thread=cpu-*,cpu=50ms,budget=wall,thread=wall-*,wall=500ms").run("stops.Innocent");
        assertAtLeast(2, child.number("watched"), "idle guests and enforcers");
        assertEquals(0, child.number("wakeUps"), "wake-ups in 300 ms");
        assertEquals("returned", child.value("cpu-honest"));
        assertEquals("returned", child.value("wall-honest"));
        assertEquals(List.of(), child.files().events());
    }
}
