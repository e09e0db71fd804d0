import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Row;
import launcher.Rows;
import launcher.Run;

/** The Java API. Most checks are in the child programs, since they need its objects. */
class ApiTest {
    /** CPUWARDEN_FULL=1 runs the counts that take too long for every change. */
    private static final boolean FULL = System.getenv("CPUWARDEN_FULL") != null;

    private static void passes(Jvm jvm, String scenarios) {
        assertAtLeast(1, jvm.agent("api,summary=none").run("api.Scenarios", scenarios).number("passed"), "scenarios");
    }

    @OnJdks
    void tasks(Jvm jvm) {
        passes(jvm.classPath(Build.debianJar("js")), "Tasks");
    }

    @OnJdks
    void limits(Jvm jvm) {
        passes(jvm, "Limits");
    }

    /** Debian builds H2 for Java 11. */
    @OnJdks(from = 11)
    void hookCancelsAQuery(Jvm jvm) {
        passes(jvm.classPath(Build.debianJar("h2")), "Queries");
    }

    @OnJdks
    void guestsGainNoTime(Jvm jvm) {
        passes(jvm, "Gains");
    }

    @OnJdks
    void players(Jvm jvm) {
        passes(jvm, "Players");
    }

    @OnJdks
    void theJvmNeverHangs(Jvm jvm) {
        passes(jvm.flags("-Xmx64m"), "Tangles");
    }

    @OnJdks
    void badArguments(Jvm jvm) {
        passes(jvm, "Arguments");
    }

    @OnJdks(from = 21)
    void virtualThreads(Jvm jvm) {
        passes(jvm, "Virtual");
    }

    @OnJdks
    void nothingReachesTheNextTask(Jvm jvm) {
        int count = FULL ? 100_000 : 3_000;
        Child child = jvm.agent("api").timeout(Duration.ofMinutes(5)).run("api.Race", Integer.toString(count));
        assertAtLeast(count / 20.0, child.number("cut off"), "tasks cut off");
        assertAtLeast(count / 20.0, child.number("in time"), "tasks in time");
        assertAtLeast(1, child.files().events().where("event", "stopped").size(), "stops thrown");
    }

    @OnJdks
    void budgetsAreFreed(Jvm jvm) {
        int count = FULL ? 1_000_000 : 200_000;
        Child child = jvm.agent("api,keep=1MiB").flags("-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch")
                .timeout(Duration.ofMinutes(5)).run("api.Churn", Integer.toString(count));
        // Keeping them would take 100 MiB of the smaller count.
        assertAtMost(32 * 1024, child.number("KiB at quarter 4") - child.number("KiB at quarter 1"), "KiB gained");
    }

    @OnJdks
    void accountsAreInTheFiles(Jvm jvm) {
        Child child = jvm.agent("api").run("api.Host", "accounts");
        Run run = child.files();
        Rows alice = run.budgets().where("account", "alice");
        assertBetween(50 * MS, 90 * MS, alice.sum("cpu_ns"), "alice");
        assertEquals(child.number("alice"), alice.last().number("cpu_total_ns"));
        assertEquals(20_000 * MS, alice.last().number("cpu_limit_ns"));
        assertEquals("closed", alice.last().text("state"));
        assertEquals(List.of("main"), run.threads().where("account", "alice").distinct("name"));
        assertEquals(child.number("bob"), run.budgets().where("account", "bob, \"B\"").sum("cpu_ns"));
        assertEquals(List.of("exceeded", "stopped"), run.events().where("account", "alice").column("event"));
        Row stop = run.events().where("event", "stopped").only();
        assertEquals(10 * MS, stop.number("allowed"));
        assertTrue(stop.text("detail").contains("Work.spinForever"), stop::toString);
        Books.assertBalanced(run);
    }

    @OnJdks
    void rulePreparesTheApiAndOutranksIt(Jvm jvm) {
        Rows budgets = jvm.agent("budget=jobs,thread=job,cpu=200ms").run("api.Host", "underARule").files().budgets();
        assertBetween(200 * MS, 300 * MS, budgets.where("account", "jobs/job").sum("cpu_ns"), "the rule's account");
        assertAtLeast(50 * MS, budgets.where("account", "mine").sum("cpu_ns"), "the guest's own budget");
    }

    @OnJdks
    void exitActionFlushesTheFiles(Jvm jvm) {
        Child child = jvm.agent("api").start("api.Host", "exitAction").expectExit(7);
        assertEquals("exit", child.files().events().where("account", "fatal").only().text("action"));
    }

    @OnJdks(once = true)
    void dryRunOnlyRecords(Jvm jvm) {
        Child child = jvm.agent("api,dry-run").run("api.Host", "dryRun");
        assertEquals("dry-run", child.files().events().where("account", "dry").only().text("action"));
    }

    @OnJdks
    void pausedPlayersDoNotHoldUpExit(Jvm jvm) {
        // HotSpot waits 300 ms for a thread in native code. Noise can only add, so the best try counts.
        long bestMs = Long.MAX_VALUE;
        for (int tries = 0; tries < 5 && bestMs > 250; tries++) {
            Child child = jvm.agent("api").run("api.Host", "pausedPlayers");
            bestMs = Math.min(bestMs, System.currentTimeMillis() - child.number("main ended"));
        }
        assertAtMost(250, bestMs, "ms from the end of main to exit");
    }

    @OnJdks
    void missingAgentOrOptionIsNamed(Jvm jvm) {
        for (Jvm unprepared : List.of(jvm, jvm.agent(""))) {
            String message = unprepared.run("api.Host", "budgetIsRefused").value("message");
            assertTrue(message.contains("-agentpath:libcpuwarden.so=api"), message);
        }
    }

    @OnJdks(from = 9)
    void jarWorksOnTheModulePath(Jvm jvm) {
        Child child = jvm.exec(jvm.jdk().tool("java"), "-agentpath:" + Build.AGENT + "=api",
                "--module-path", Build.JAR.toString(), "--add-modules", "io.cpuwarden",
                "-cp", Build.PROGRAMS.toString(), "api.Host", "catchStop").expectExit(0);
        assertEquals("true", child.value("caught"));
    }

    @OnJdks(from = 21, once = true)
    void javadocBuildsCleanly(Jvm jvm) {
        Child child = jvm.exec(jvm.jdk().tool("javadoc"), "-quiet", "-Xdoclint:all", "-d", "javadoc",
                "-sourcepath", Build.ROOT.resolve("agent/api/java").toString(), "io.cpuwarden").expectExit(0);
        assertEquals("", child.stdout() + child.stderr());
    }
}
