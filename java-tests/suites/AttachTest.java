import static launcher.Figures.MS;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;

/** `cpuwarden attach`, always on a process that the test started. */
class AttachTest {
    private static final String JOBS = "budget=jobs,thread=job-*,";
    private static final String FOR_EVER = "50000";

    @OnJdks
    void limitsCountFromTheAttach(Jvm jvm) {
        Child target = start(jvm);
        assertEquals("task finished", task(target, "400"));
        attach(jvm, target, JOBS + "cpu=300ms,action=interrupt").expectExit(0);
        assertEquals("task finished", task(target, "100"));
        assertEquals("task interrupted", task(target, FOR_EVER));

        Run run = finish(target);
        assertBetween(300 * MS, 600 * MS,
                run.events().where("event", "exceeded").only().number("used"), "used");
        assertBetween(300 * MS, 690 * MS, run.budgets().sum("cpu_ns"), "billed since the attach");
    }

    @OnJdks
    void attachingAgainChangesTheLimitAndKeepsTheSpentTotal(Jvm jvm) {
        Child target = start(jvm);
        attach(jvm, target, JOBS + "cpu=1h,action=log").expectExit(0);
        assertEquals("task finished", task(target, "600"));
        Child again = attach(jvm, target, JOBS + "cpu=700ms,action=interrupt").expectExit(0);
        assertTrue(again.stdout().contains("stay as they were, and its files in "), again.stdout());
        assertEquals("task interrupted", task(target, "600"));

        Run run = finish(target);
        assertEquals(700 * MS, run.events().where("event", "exceeded").only().number("allowed"));
        assertEquals(1, run.budgets().distinct("account_id").size());
        assertEquals(1, Run.allIn(jvm.folder().resolve("cpuwarden")).size());
    }

    @OnJdks
    void aRuleWithANewNameStartsAfreshAndTheOldOneIsGone(Jvm jvm) {
        Child target = start(jvm);
        attach(jvm, target, JOBS + "cpu=400ms,action=interrupt").expectExit(0);
        assertEquals("task finished", task(target, "300"));
        attach(jvm, target, "budget=other,thread=job-*,cpu=450ms,action=interrupt").expectExit(0);
        assertEquals("task finished", task(target, "300"));
        assertEquals("task interrupted", task(target, FOR_EVER));
        assertEquals("other/job-1",
                finish(target).events().where("event", "exceeded").only().text("account"));
    }

    @OnJdks(once = true)
    void aDroppedRulesPoolShieldsNoWorkerFromTheNewRules(Jvm jvm) {
        Child target = jvm.agent("budget=old,thread=job-*,cpu=1h").start("attach.PoolKeeper");
        target.awaitLine("ready");
        attach(jvm, target, "budget=new,thread=job-*,cpu=100ms").expectExit(0);
        Run run = target.send("work").expectExit(0).files();
        assertEquals("new/job-worker", run.events().where("event", "stopped").get(0).text("account"));
    }

    @OnJdks
    void stopsAndRatesAreRefusedByNameUnlessBestEffortIsAsked(Jvm jvm) {
        Child target = start(jvm);
        for (String limit : List.of("cpu=50ms", "rate=10%")) {
            String refusal = refusal(attach(jvm, target, JOBS + limit));
            assertTrue(refusal.contains("jobs") && refusal.contains("best-effort"), refusal);
        }
        assertEquals("task finished", task(target, "100"));
        attach(jvm, target, JOBS + "cpu=50ms,best-effort").expectExit(0);
        assertEquals("task stopped by io.cpuwarden.StopError", task(target, FOR_EVER));
        finish(target);
    }

    @OnJdks
    void aRefusedAttachLeavesTheRulesInForce(Jvm jvm) {
        Child target = start(jvm);
        attach(jvm, target, JOBS + "cpu=100ms,action=exit,exit-code=9").expectExit(0);
        refusal(attach(jvm, target, JOBS + "cpu=1h"));
        attach(jvm, target, JOBS + "cpu=1m").expectExit(2);
        target.send(FOR_EVER).expectExit(9);
    }

    @OnJdks
    void aJvmThatStartedWithItsOwnCopyOfTheAgentTakesStops(Jvm jvm) throws Exception {
        Path copy = Files.copy(Build.AGENT, jvm.folder().resolve("libcpuwarden.so"));
        Child target = start(jvm.flags("-agentpath:" + copy + "=api"));
        attach(jvm, target, JOBS + "cpu=50ms").expectExit(0);
        assertEquals("task stopped by io.cpuwarden.StopError", task(target, FOR_EVER));

        Files.delete(copy);
        assertTrue(refusal(attach(jvm, target, "")).contains("replaced or deleted"));
        finish(target);
        assertEquals(1, Run.allIn(jvm.folder().resolve("cpuwarden")).size());
    }

    @OnJdks
    void longOptionsArriveWholeAndPathsStartAtTheCommand(Jvm jvm) {
        Child target = start(jvm);
        String fillers = IntStream.range(0, 500).mapToObj(i -> "budget=r" + i + ",thread=t" + i + "\n")
                .collect(Collectors.joining());
        jvm.write("a, b/rules.conf", fillers + "budget=last,thread=job-*");
        attach(jvm.under("env", "--chdir=a, b"), target, "config=rules.conf,out=runs").expectExit(0);
        task(target, "20");
        target.send("exit").expectExit(0);
        assertEquals(List.of("last/job-1"), target.files("a, b/runs").budgets().distinct("account"));
    }

    @OnJdks(once = true)
    void aProcessThatSigquitWouldEndIsLeftAlone(Jvm jvm) {
        Child cat = jvm.exec("cat");
        assertTrue(refusal(attach(jvm, cat, "")).contains("not a JVM"));
        cat.send("alive").awaitLine("alive");
        cat.kill();
        assertTrue(refusal(attach(jvm, cat, "")).contains("no process"));

        Child deaf = start(jvm.flags("-Xrs", "-XX:+DisableAttachMechanism"));
        assertTrue(refusal(attach(jvm, deaf, "")).contains("-Xrs"));
        assertEquals("task finished", task(deaf, "1"));
    }

    @OnJdks(from = 11)
    void theJvmsOwnRefusalIsReported(Jvm jvm) {
        Child target = start(jvm.flags("-XX:-EnableDynamicAgentLoading"));
        assertTrue(refusal(attach(jvm, target, "")).contains("EnableDynamicAgentLoading"));
        assertFalse(Files.exists(jvm.folder().resolve("cpuwarden")));
    }

    @OnJdks(once = true)
    void theRunFolderIsNamedOrItsAbsenceIs(Jvm jvm) {
        Child writer = start(jvm);
        String output = attach(jvm, writer, "").expectExit(0).stdout();
        assertTrue(output.contains(finish(writer).folder().getFileName().toString()), output);

        jvm.write("file", "");
        Child blocked = start(jvm);
        Child attach = attach(jvm, blocked, "out=file/runs," + JOBS + "cpu=20ms,action=interrupt");
        assertTrue(attach.expectExit(0).stderr().contains("writes no files"), attach.stderr());
        assertEquals("task interrupted", task(blocked, FOR_EVER));
    }

    /** The shim holds the attach up at each thread, for long enough that others end meanwhile. */
    @OnJdks(once = true)
    void threadsMayEndDuringTheAttach(Jvm jvm) {
        Child target = jvm.preloading("slow_perf").start("attach.Edges", "ending");
        target.awaitLine("ready");
        attach(jvm, target, "counters=task-clock").expectExit(0);
        Books.assertBalanced(target.send("").expectExit(0).files());
    }

    @OnJdks(from = 11, once = true)
    void anAttachBeforeTheAgentHasStartedIsRefused(Jvm jvm) {
        Child target = jvm.javaAgent("attach.Edges").agent("api").start("attach.Resident");
        target.awaitLine("premain");
        assertTrue(refusal(attach(jvm, target, "")).contains("still starting"));
        target.send("").awaitLine("ready");
        attach(jvm, target, "").expectExit(0);
        finish(target);
        assertEquals(1, Run.allIn(jvm.folder().resolve("cpuwarden")).size());
    }

    @OnJdks(from = 11)
    void anAttachBeforeTheJvmHasStartedMayBeRepeated(Jvm jvm) {
        Child target = jvm.flags("-Xshare:off", "-Djava.system.class.loader=attach.Edges$SlowLoader").start("attach.Resident");
        target.awaitLine("starting");
        String refusal = refusal(attach(jvm, target, ""));
        assertTrue(refusal.matches("(?s).*(still starting|live phase).*"), refusal);
        target.send("").awaitLine("ready");
        attach(jvm, target, "").expectExit(0);
        finish(target);
    }

    @OnJdks(once = true)
    void endingADryRunDoesNotWeakenTheApiUnasked(Jvm jvm) {
        Jvm dry = jvm.agent(JOBS + "cpu=1h,dry-run");
        Child unused = dry.start("attach.Edges", "budgets");
        unused.awaitLine("ready");
        attach(jvm, unused, JOBS + "cpu=1h,action=log").expectExit(0);
        assertEquals("refused", unused.send("").awaitLine("built|refused"));

        Child used = dry.start("attach.Edges", "budgets");
        assertEquals("built", used.send("").awaitLine("built|refused"));
        assertTrue(refusal(attach(jvm, used, JOBS + "cpu=1h,action=log")).contains("best-effort"));
        attach(jvm, used, JOBS + "cpu=1h,action=log,best-effort").expectExit(0);
        assertEquals("built", used.send("").awaitLine("built|refused"));
    }

    @OnJdks(once = true)
    void aMissingJattachIsNamed(Jvm jvm) {
        Child attach = attach(jvm.env("PATH", "/nonexistent"), start(jvm), "");
        assertTrue(refusal(attach).contains("install the jattach package"));
    }

    private static Child start(Jvm jvm) {
        Child target = jvm.start("attach.Resident");
        target.awaitLine("ready");
        return target;
    }

    private static Child attach(Jvm jvm, Child target, String options) {
        return jvm.cpuwarden("attach", Long.toString(target.pid()), options);
    }

    private static String refusal(Child attach) {
        assertEquals(1, attach.expectExit(1).stderr().lines().count(), attach.stderr());
        return attach.stderr();
    }

    private static String task(Child target, String cpuMs) {
        return target.send(cpuMs).awaitLine("^task ");
    }

    private static Run finish(Child target) {
        return target.send("exit").expectExit(0).files();
    }
}
