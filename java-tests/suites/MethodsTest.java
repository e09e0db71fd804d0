import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordingFile;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

/** The `methods` option. */
class MethodsTest {
    private static final String HEAVY = "profile.Loops.heavy";
    private static final String LIGHT = "profile.Loops.light";

    @OnJdks
    void twoMethodsAtThreeToOneNeedNoRule(Jvm jvm) throws IOException {
        Child child = jvm.agent("methods=2ms").run("profile.Hot", "steady", "deep");
        Run run = child.files();
        Rows methods = run.csv("methods.csv");
        assertEquals(List.of(HEAVY, LIGHT), methods.column("method").subList(0, 2));
        assertTrue(child.stderr().contains(HEAVY), child::stderr);
        assertEquals(100, methods.last().decimal("accum_pct"), 0.01);
        Books.assertBalanced(run);
        assertEquals(List.of("cpuwarden-reporter", "cpuwarden-sampler"),
                run.threads().where("kind", "agent").distinct("name"));

        List<String> stacks = Files.readAllLines(run.folder().resolve("stacks.collapsed"));
        stacks.forEach(line -> assertTrue(line.matches("[^;]+(;[^;]+)* [1-9][0-9]*"), line));
        double heavyNs = collapsedNs(stacks, "java.lang.Thread.run;.*;profile.Hot.steady;.*" + HEAVY);
        double lightNs = collapsedNs(stacks, "java.lang.Thread.run;.*;profile.Hot.steady;.*" + LIGHT);
        assertBetween(70, 80, 100 * heavyNs / (heavyNs + lightNs), "heavy's share");
        assertBetween(0.9, 1.02, (heavyNs + lightNs) / child.number("steady"), "sampled over real CPU");
        assertAtLeast(20 * MS, collapsedNs(stacks, "\\(callers left out\\);(profile.Hot.descend;){200}.*"), "deep");
    }

    @OnJdks
    void waitingRanksNowhereAndBriefThreadsAreNotLost(Jvm jvm) {
        Child child = jvm.agent("methods=4ms,budget=bursty,thread=bursty,shared,budget=brief,thread=brief,shared")
                .run("profile.Hot", "bursty", "brief");
        Rows methods = child.files().csv("methods.csv");
        Rows bursty = methods.where("account", "bursty");
        assertBetween(0.95, 1.05, (double) bursty.sum("self_cpu_ns") / child.number("bursty"), "bursty");
        assertAtLeast(0.7 * child.number("bursty"), selfNs(bursty, HEAVY), "its work");
        assertEquals(0, selfNs(methods, ".*Object.wait0?"));
        // Each read does use a little CPU in the kernel.
        assertAtMost(0.1 * child.number("bursty"), selfNs(bursty, ".*(socketRead0|Net.poll)"), "reads");

        Rows brief = methods.where("account", "brief");
        assertBetween(0.8, 1.2, (double) brief.sum("self_cpu_ns") / child.number("brief"), "brief");
        assertAtLeast(0.6 * child.number("brief"), selfNs(brief, LIGHT), "their work");
    }

    @OnJdks
    void anAttachTurnsItOnAndTheFilesComeWhileItRuns(Jvm jvm) {
        Child child = jvm.start("profile.Hot", "wait", "deep", "wait");
        child.awaitLine("ready");
        jvm.cpuwarden("attach", Long.toString(child.pid()), "methods=2ms,interval=50ms").expectExit(0);
        child.send("").awaitLine("ready");
        child.await("a ranking", () -> Files.exists(child.files().folder().resolve("methods.csv"))
                && selfNs(child.files().csv("methods.csv"), HEAVY) > 20 * MS);
        child.send("").expectExit(0);
    }

    @OnJdks(once = true)
    void itIsOffByDefault(Jvm jvm) {
        Run run = jvm.agent("").run("profile.Hot", "deep").files();
        assertFalse(Files.exists(run.folder().resolve("stacks.collapsed")));
        assertEquals(List.of("cpuwarden-reporter"), run.threads().where("kind", "agent").distinct("name"));
    }

    @OnJdks(from = 21)
    void briefVirtualThreadsAreRanked(Jvm jvm) {
        Run run = jvm.agent("methods=1ms,budget=v,thread=brief-*,shared").run("virtual.Billed", "brief").files();
        Rows methods = run.csv("methods.csv").where("account", "v");
        double heavyNs = selfNs(methods, HEAVY);
        double lightNs = selfNs(methods, LIGHT);
        assertBetween(68, 82, 100 * heavyNs / (heavyNs + lightNs), "heavy's share");
        assertBetween(0.75, 1.1, (heavyNs + lightNs) / run.budgets().sum("cpu_ns"), "sampled over billed");
    }

    /**
     * Both watch one run. JFR leaves out native and VM time, so only ecj's own methods are compared. No
     * method has 5% of the CPU, so a ranking takes thousands of samples.
     */
    @OnJdks(from = 17, once = true)
    void ecjRanksAsInFlightRecorder(Jvm jvm) throws IOException {
        RealProgramsTest.writeTree(jvm);
        Child child = RealProgramsTest.compile(jvm.agent("methods=2ms").flags(
                "-XX:StartFlightRecording:filename=ecj.jfr,settings=none,+jdk.ExecutionSample#enabled=true,"
                        + "+jdk.ExecutionSample#period=2ms"), "none", 8);
        Map<String, Double> theirs = new TreeMap<>();
        for (RecordedEvent sample : RecordingFile.readAllEvents(jvm.folder().resolve("ecj.jfr"))) {
            RecordedMethod top = sample.getStackTrace().getFrames().get(0).getMethod();
            theirs.merge(top.getType().getName() + "." + top.getName(), 1.0, Double::sum);
        }
        Map<String, Double> ours = new TreeMap<>();
        child.files().csv("methods.csv")
                .forEach(row -> ours.merge(row.text("method"), row.decimal("self_cpu_ns"), Double::sum));
        List<String> ourTop = ecjRanking(ours);
        List<String> theirTop = ecjRanking(theirs);
        assertAtLeast(7, ourTop.stream().limit(10).filter(theirTop.subList(0, 30)::contains).count(),
                "of our top ten in JFR's top thirty");
        assertAtLeast(6, theirTop.stream().limit(10).filter(ourTop.subList(0, 30)::contains).count(),
                "of JFR's top ten in our top thirty");
    }

    private static List<String> ecjRanking(Map<String, Double> weights) {
        return weights.entrySet().stream().filter(entry -> entry.getKey().startsWith("org.eclipse."))
                .sorted(Map.Entry.<String, Double>comparingByValue().reversed()).map(Map.Entry::getKey).toList();
    }

    private static long selfNs(Rows methods, String regex) {
        return methods.where(row -> row.text("method").matches(regex)).sum("self_cpu_ns");
    }

    private static long collapsedNs(List<String> stacks, String regex) {
        return stacks.stream().filter(line -> line.matches(regex + " [0-9]+"))
                .mapToLong(line -> 1000 * Long.parseLong(line.substring(line.lastIndexOf(' ') + 1))).sum();
    }
}
