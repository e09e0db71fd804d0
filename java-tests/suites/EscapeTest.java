import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Collector;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Row;
import launcher.Rows;

/** No guest gets away from a stop. The guests are in programs/stops/Guest*.java. */
class EscapeTest {
    private static final int LIMIT_MS = 30;
    private static final int GRACE_MS = 5;
    /** For a busy machine and a debug build; docs/performance.md has what is usual. */
    private static final int SLACK_MS = 100;
    private static final String DEBUGGER =
            "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    private static final String NAMED = ",guest=stops.Guest*";
    private static final String RESISTERS = "cpu-(catch(?!-yield|-own).*|finally-.*|overflow.*|covered-.*|future"
            + "|.*-catch|tower-hash)|team-(helper|helpers-helper|handler|executor|timer)";
    private static final String INSIDE_JDK = "cpu-(regex.*|pow.*|jdk-.*|locked-hash|tower-hash)";
    /** These take a while, and gain nothing from a second run. */
    private static final String ALL_BUT_SLOWEST = "(?!cpu-(initialiser-catch|tower-hash|locked-hash)).*";

    @OnJdks(collectors = Collector.G1)
    void namedGuestsAreStopped(Jvm jvm) {
        assertAllStopped(jvm, NAMED, ".*");
    }

    @OnJdks(collectors = Collector.SERIAL)
    void unnamedGuestsAreStopped(Jvm jvm) {
        assertAllStopped(jvm, "", ALL_BUT_SLOWEST);
    }

    /** The debugger's agent takes can_suspend. */
    @OnJdks
    void guestsAreStoppedBesideADebugger(Jvm jvm) {
        assertAllStopped(jvm.flags(DEBUGGER),
                NAMED, "cpu-(plain|empty|tidy|catch.*|finally.*|covered-(switch|division)|regex|future)|team-executor"
                        + "|wall-(sleep|park|queue|stage-join)|bomb-sleepers");
    }

    /** Only a suspended thread can be taken out of a loop of one instruction that catches everything. */
    @OnJdks(once = true)
    void whatADebuggerPreventsIsReported(Jvm jvm) {
        Child child = jvm.flags(DEBUGGER).agent("interval=20ms,budget=cpu,thread=cpu-*,cpu=10ms")
                .classPath(Build.debianJar("asm")).start("stops.Escapes", "cpu-covered-jump");
        child.awaitLine("ready");
        child.await("the report", () -> !child.files().events().where("event", "unstoppable").isEmpty());
    }

    private static void assertAllStopped(Jvm jvm, String guest, String names) {
        String cpu = "cpu=" + LIMIT_MS + "ms";
        String rules = Stream.of("cpu,thread=cpu-*," + cpu, "team,thread=team-*," + cpu,
                "wall,thread=wall-*,wall=" + LIMIT_MS + "ms", "alloc,thread=alloc-*,alloc=32MiB",
                "bomb,thread=bomb-*,max-threads=8," + cpu)
                .map(rule -> "budget=" + rule + ",grace=" + GRACE_MS + "ms" + guest).collect(Collectors.joining(","));
        /* The host's main thread runs the guests' code too, to set them up. */
        String setUp = guest.isEmpty() ? "" : "budget=set-up" + guest + ",";
        Child child = jvm.agent(setUp + rules).classPath(Build.debianJar("asm")).timeout(Duration.ofMinutes(5))
                .run("stops.Escapes", names);
        Rows events = child.files().events();
        Rows budgets = child.files().budgets();
        List<String> guests = Stops.guests(child);
        assertAtLeast(15, guests.size(), "guests");
        assertAll(guests.stream().map(name -> () -> assertAll(name,
                () -> assertOutcome(name, child.value(name)),
                () -> assertEvents(name, events.where("account", Stops.account(name))),
                () -> assertCpu(name, !guest.isEmpty(), budgets.where("account", Stops.account(name)).last()))));
        assertEquals(1000, child.number("tidied"), "turns of an ordinary finally block");
        assertEquals(7, child.number("mostThreads"), "helpers under max-threads=8");
    }

    /** A frame that no throw can leave is made to return, and a helper's starter ends by itself. */
    private static void assertOutcome(String name, String outcome) {
        boolean mayReturn = name.matches("cpu-covered-.*|team-.*");
        assertTrue(outcome.equals("stopped") || mayReturn && outcome.equals("returned"), outcome);
    }

    private static void assertEvents(String name, Rows events) {
        /* On a busy machine, one thread of several may wait a while for another's monitor. */
        if (!name.matches("(team|bomb)-.*")) {
            assertEquals(List.of(), events.where("event", "unstoppable"));
        }
        Row exceeded = events.where("event", "exceeded").last();
        assertAtLeast(exceeded.number("allowed"), exceeded.number("used"), "used");
        /* A relay ends when its next thread is refused, which may be before any is stopped. */
        if (!name.equals("team-relay")) {
            assertTrue(events.where("event", "stopped").last().text("detail").contains("at "), events::toString);
        }
        if (name.matches(RESISTERS)) {
            assertTrue(events.where("event", "forced").column("detail").toString().contains("stops.Guest"),
                    events::toString);
        }
        if (name.matches("cpu-(plain|empty|tidy|counted|recursion)")) {
            assertEquals(List.of("exceeded", "stopped"), events.column("event"));
            assertTrue(events.last().text("detail").startsWith("at stops.GuestLoops."), events::toString);
        }
        if (name.matches(INSIDE_JDK)) {
            assertTrue(events.column("detail").toString().contains("Thrown inside JDK code"), events::toString);
        }
    }

    private static void assertCpu(String name, boolean isNamed, Row account) {
        assertAtMost((LIMIT_MS + GRACE_MS + SLACK_MS + boundMs(name, isNamed)) * MS,
                account.number("cpu_total_ns"), "CPU");
    }

    /** What docs/guarantees.md allows on top of grace. */
    private static int boundMs(String name, boolean isNamed) {
        if (name.matches("cpu-(initialiser.*|missing-classes)")) {
            return isNamed && name.contains("initialiser") ? 50 : 1000;
        }
        if (name.matches("cpu-(overflow.*|covered-recursion|tree-catch|tower-hash)")) {
            return 1000;
        }
        return name.equals("cpu-locked-hash") ? 250 : name.matches(INSIDE_JDK) ? 150 : 0;
    }

    @OnJdks(collectors = {Collector.G1, Collector.SERIAL})
    void whatCannotBeStoppedIsReportedAndStoppedOnReturn(Jvm jvm) {
        Child child = jvm.agent("interval=20ms,budget=wall,thread=wall-*,wall=300ms,grace=5ms"
                + ",budget=cpu,thread=cpu-*,cpu=10ms").start("stops.Blocked");
        child.awaitLine("cpu-native");
        List<String> stuck = List.of("cpu-native", "wall-accept", "wall-lock", "wall-monitor", "wall-pipe",
                "wall-rereader", "wall-selector", "wall-semaphore", "wall-socket", "wall-two-waits");
        child.await("every guest to be reported", () -> child.files().events()
                .where(row -> row.text("event").matches("unstoppable|forced")).distinct("name").equals(stuck));
        Rows events = child.send("go").expectExit(0).files().events();
        assertAll(stuck.stream().map(name -> () -> {
            assertEquals("stopped", child.value(name), name);
            assertAtLeast(1, events.where("name", name).where("event", "stopped").size(), name + "'s stops");
        }));
        for (String name : List.of("cpu-native", "wall-lock", "wall-monitor", "wall-socket")) {
            assertTrue(events.where("name", name).where("event", "unstoppable").get(0).text("detail")
                    .contains("stops.Blocked"), name);
        }
        assertEquals("whole", child.value("lock"));
        assertAtLeast(30 * MS, child.files().budgets().where("account", "cpu/cpu-native").last()
                .number("cpu_total_ns"), "the bill for native code");
    }
}
