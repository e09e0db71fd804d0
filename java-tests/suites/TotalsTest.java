import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Row;
import launcher.Rows;
import launcher.Run;

/** cpu=, wall= and refill=, and what each action does once they are spent. */
class TotalsTest {
    private static final String STOP_ERROR = "io.cpuwarden.StopError";

    @OnJdks
    void spentTotalsAreActedOn(Jvm jvm) {
        Child child = jvm.agent(String.join(",",
                "budget=cpu,thread=cpu-*,cpu=100ms",
                "budget=wall,thread=wall-*,wall=300ms",
                "budget=interrupt,thread=interrupt-*,cpu=50ms,action=interrupt",
                "budget=log,thread=log-*,cpu=50ms,action=log",
                "budget=refill,thread=refill-*,cpu=50ms,refill=250ms",
                "budget=team,thread=team-*,shared,cpu=50ms")).run("budgets.Spenders");
        Run run = child.files();
        assertAll(
                () -> Books.assertBalanced(run),
                () -> assertOutcome(child, STOP_ERROR, "cpu-runaway", "cpu-parent", "helper", "cpu-leaver",
                        "newcomer", "wall-sleeper", "refill-greedy", "team-first", "team-late"),
                () -> assertOutcome(child, "finished", "cpu-honest", "interrupt-polite", "log-spender",
                        "refill-paced"),
                () -> assertRunawayIsRecorded(run),
                () -> assertExceeded(run, "wall/wall-sleeper", "stop", "wall", 300),
                () -> assertExceeded(run, "interrupt/interrupt-polite", "interrupt", "cpu", 50),
                () -> assertExceeded(run, "log/log-spender", "log", "cpu", 50),
                () -> assertExceeded(run, "refill/refill-greedy", "stop", "cpu", 50),
                () -> assertEquals(List.of(), run.events().where("account", "cpu/cpu-honest")),
                () -> assertEquals(List.of(), run.events().where("account", "refill/refill-paced")),
                () -> assertAtLeast(64 * MS,
                        run.budgets().where("account", "refill/refill-paced").last().number("cpu_total_ns"),
                        "a refilled account's whole life"),
                () -> assertAtMost(45 * MS, run.threads().where("name", "team-late").sum("cpu_ns"),
                        "a thread that joined a spent account"));
    }

    private static void assertOutcome(Child child, String outcome, String... names) {
        assertAll(Stream.of(names).map(name -> () -> assertEquals(outcome, child.value(name), name)));
    }

    private static void assertRunawayIsRecorded(Run run) {
        String account = "cpu/cpu-runaway";
        assertExceeded(run, account, "stop", "cpu", 100);
        Rows events = run.events().where("account", account);
        assertEquals(List.of("exceeded", "stopped"), events.column("event"));
        assertEquals("cpu-runaway", events.last().text("name"));
        assertTrue(events.last().text("detail").contains("common.Work.spinForever"), events::toString);
        Rows thread = run.threads().where("name", "cpu-runaway");
        assertEquals(thread.last().text("thread_id"), events.last().text("thread_id"));
        assertBetween(100 * MS, 200 * MS, thread.sum("cpu_ns"), "the runaway's CPU");
    }

    private static void assertExceeded(Run run, String account, String action, String limit, long allowedMs) {
        Rows events = run.events().where("account", account).where("event", "exceeded");
        // A refill that comes before the stop has landed lifts it, and the total is spent again.
        Row event = account.startsWith("refill/") ? events.get(0) : events.only();
        assertEquals(List.of(action, limit), List.of(event.text("action"), event.text("limit")));
        assertEquals(allowedMs * MS, event.number("allowed"));
        assertAtLeast(allowedMs * MS, event.number("used"), "used by " + account);
    }

    @OnJdks
    void exitEndsTheJvmAfterTheFilesAreWritten(Jvm jvm) {
        Map.of("", 124, ",exit-code=7", 7).forEach((option, code) -> {
            Child child = jvm.agent("interval=1h,budget=all,thread=main,cpu=150ms,action=exit" + option)
                    .start("budgets.Burn", "60000").expectExit(code);
            assertExceeded(child.files(), "all/main", "exit", "cpu", 150);
            assertAtLeast(150 * MS, child.files().threads().where("name", "main").sum("cpu_ns"), "main");
        });
    }

    @OnJdks(once = true)
    void exitFollowsABreachThatIsOnlyFoundAsTheThreadEnds(Jvm jvm) {
        jvm.agent("budget=brief,thread=brief,shared,alloc=100B,action=exit").start("common.Obey")
                .send("brief 0\n".repeat(50).strip()).expectExit(124);
    }

    @OnJdks
    void dryRunRecordsAndEnforcesNothing(Jvm jvm) {
        // Were the rate enforced, its thread would outlast the child's time-out.
        Child child = jvm.agent("dry-run,budget=stop,thread=stop,cpu=10ms,budget=slow,thread=slow,rate=0.1%"
                + ",budget=exit,thread=exit-job,cpu=10ms,action=exit").start("common.Obey");
        Run run = child.send("stop 100").send("slow 100").send("exit-job 100").send("exit")
                .expectExit(0).files();
        for (String name : List.of("stop", "slow", "exit-job")) {
            assertAtLeast(100 * MS, run.threads().where("name", name).sum("cpu_ns"), name);
        }
        assertExceeded(run, "stop/stop", "dry-run", "cpu", 10);
        assertExceeded(run, "exit/exit-job", "dry-run", "cpu", 10);
        assertEquals(List.of("dry-run"), run.events().distinct("action"));
    }
}
