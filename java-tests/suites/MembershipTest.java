import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.Collectors;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

/** Who pays. */
class MembershipTest {
    /** Each account, and the last names of its threads. */
    private static final String EXPECTED = """
            bots/blue: blue-1
            bots/red: red-1 red-2 red-scout
            early/job-first: job-first
            jobs/job-1: job-1
            jobs/job-2: job-2
            jobs/job-leaver: job-fresh
            jobs/job-parent: grandchild helper job-child job-parent
            jobs/job-renamed: job-renamed
            jobs/twin: twin
            team: team-a team-b
            """;

    @OnJdks
    void rulesThatOnlyAccount(Jvm jvm) {
        assertMembership(jvm, "");
    }

    @OnJdks
    void rulesWithUnspentLimits(Jvm jvm) {
        assertMembership(jvm, ",cpu=1min");
    }

    private static void assertMembership(Jvm jvm, String limit) {
        Child child = jvm.agent("interval=1h," + String.join(limit + ",",
                "budget=early,thread=job-first",
                "budget=jobs,thread=job-*,thread=twin,except=*-exempt",
                "budget=team,thread=team-?,shared",
                "budget=bots,group=arena/*,except=staff",
                "budget=typo,thread=jbo-*") + limit).run("budgets.Members");
        Run run = child.files();
        Rows threads = run.threads();
        Rows budgets = run.budgets();
        assertAll(
                () -> Books.assertBalanced(run),
                () -> assertEquals(EXPECTED, budgets.distinct("account").stream()
                        .map(account -> account + ": " + String.join(" ",
                                threads.where("account", account).distinct("name")) + "\n")
                        .collect(Collectors.joining())),
                () -> assertEquals(2, budgets.where("account", "jobs/twin").distinct("account_id").size(),
                        "an account belongs to a thread, not to its name"),
                () -> assertBetween(20 * MS, 39 * MS, budgets.where("account", "jobs/job-renamed").sum("cpu_ns"),
                        "CPU since it was renamed to match"),
                () -> assertAtLeast(20 * MS, budgets.where("account", "jobs/job-leaver").sum("cpu_ns"),
                        "CPU after it renamed itself"),
                () -> assertEquals(List.of(limit.isEmpty() ? "" : "60000000000"),
                        budgets.distinct("cpu_limit_ns")),
                () -> assertEquals(List.of(), run.events()),
                () -> assertEquals(List.of("cpuwarden: budget=typo matched nothing"),
                        child.agentMessages().stream().filter(line -> line.contains("matched")).toList()),
                () -> assertTrue(child.stderr().contains("bots/red"), child::stderr));
    }

    @OnJdks
    void serviceThreadsNeverJoin(Jvm jvm) {
        Rows members = jvm.agent("budget=all,thread=*").run("budgets.Burn", "10").files().threads()
                .whereStarts("account", "all/");
        assertEquals(List.of("main"),
                members.where(row -> !row.text("name").equals("DestroyJavaVM")).distinct("name"));
    }
}
