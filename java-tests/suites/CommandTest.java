import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;

/** The command's front door, `check` and `run`. */
class CommandTest {
    @OnJdks(once = true)
    void helpVersionAndUsageErrorsHaveTheUsualStatuses(Jvm jvm) {
        assertTrue(jvm.cpuwarden("--help").expectExit(0).stdout().contains("cpuwarden attach PID"));
        assertTrue(jvm.cpuwarden("--version").expectExit(0).stdout().matches("cpuwarden [0-9.]+\n"));
        assertTrue(jvm.cpuwarden().expectExit(2).stderr().contains("Usage:"));
        assertTrue(jvm.cpuwarden("atach").expectExit(2).stderr().contains("did you mean attach?"));
        for (String incomplete : List.of("run", "run java", "run --", "check", "attach", "attach 1x")) {
            assertEquals(1, jvm.cpuwarden(incomplete.split(" ")).expectExit(2).agentMessages().size());
        }
        jvm.exec("sh", "-c", "\"$0\" --help >/dev/full", Build.COMMAND.toString()).expectExit(1);
    }

    @OnJdks(once = true)
    void everyKeyIsInTheManualAndTheManPage(Jvm jvm) throws Exception {
        String manual = Files.readString(Build.ROOT.resolve("docs/options.md"));
        String manPage = Files.readString(Build.COMMAND.resolveSibling("cpuwarden.1"))
                .replace("\\-", "-");
        List<String> keys = jvm.cpuwarden("run", "--help").expectExit(0).stdout().lines()
                .filter(line -> line.startsWith("  ") && !line.startsWith("  java "))
                .map(line -> line.trim().split("[^a-z-]")[0]).toList();
        assertTrue(keys.containsAll(List.of("out", "grace")), keys.toString());
        for (String key : keys) {
            assertTrue(manual.contains("`" + key), key + " is not in the manual");
            assertTrue(manPage.matches("(?s).*(\\\\fB|\n\\.B[IR]? |\" )" + key + "\\b.*"),
                    key + " is not in the man page");
        }
    }

    @OnJdks(once = true)
    void checkExplainsEachRuleInASentence(Jvm jvm) {
        jvm.write("rules.conf", "\uFEFFBudget = bots\r\ngroup = arena/*\r\ncpu = 0.3s, refill = 1s\r\n");
        Child check = jvm.cpuwarden("check", "config=rules.conf", "budget=all,thread=*,except=main",
                "shared,rate=50%,max-threads=8,wall=1h,action=exit", "budget=lib,guest=org.h2.*");
        assertEquals(List.of(
                "Rule \"bots\": each thread group named \"arena/*\" gets an account that is stopped"
                        + " (by force after 20ms more CPU) once it has used 300ms of CPU within one"
                        + " span of 1s.",
                "Rule \"all\": all threads named \"*\" (except \"main\") share one account that is"
                        + " throttled to 50% of one core in each 20ms and may have 8 live threads"
                        + " and ends the JVM with status 124 once it has used 1h of elapsed time.",
                "Rule \"lib\": code in classes named \"org.h2.*\" gets one account, wherever it runs,"
                        + " that is measured, with no limit."),
                check.expectExit(0).stdout().lines().filter(line -> line.startsWith("Rule")).toList());
        assertFalse(Files.exists(jvm.folder().resolve("cpuwarden")));
    }

    @OnJdks(once = true)
    void aBadOptionIsOneLineAndStartsNothing(Jvm jvm) {
        String typo = "budget=a,thread=t,cup=1s";
        for (Child child : List.of(jvm.cpuwarden("check", typo),
                jvm.cpuwarden("run", typo, "--", "echo", "started"))) {
            assertEquals("cpuwarden: bad option \"cup=1s\": unknown key; did you mean cpu=1s?\n",
                    child.expectExit(2).stderr());
            assertEquals("", child.stdout());
        }
    }

    @OnJdks
    void runBecomesTheJvmAndPassesOnInputAndSignals(Jvm jvm) {
        Child child = run(jvm, List.of("out=my runs", "budget=jobs,thread=job-*", "--"));
        child.send("job-1 20").awaitLine("done");
        child.terminate().expectExit(128 + 15);
        assertEquals(List.of("jobs/job-1"), child.files("my runs").budgets().distinct("account"));
        assertFalse(child.stderr().contains("JAVA_TOOL_OPTIONS"));
    }

    @OnJdks
    void runReachesAJvmBehindAScriptWithOddCharactersIntact(Jvm jvm) {
        Child child = run(jvm.env("JAVA_TOOL_OPTIONS", "-Dkept=1"),
                List.of("budget=\"it's \"\"a\"\", b\",thread=job-*", "--", "env"));
        child.send("job-1 20").send("exit").expectExit(0);
        assertEquals(List.of("it's \"a\", b/job-1"), child.files().budgets().distinct("account"));
        assertTrue(child.stderr().contains("-Dkept=1"));
    }

    @OnJdks(once = true)
    void runGivesTheProgramsStatusOrSaysWhyItCannotStart(Jvm jvm) {
        jvm.cpuwarden("run", "--", "sh", "-c", "exit 7").expectExit(7);
        jvm.cpuwarden("run", "--", "./absent/java").expectExit(127);
        jvm.cpuwarden("run", "--", jvm.write("plain", "").toString()).expectExit(126);
        Child tooLong = jvm.cpuwarden("run", "out=" + "x".repeat(1024), "--", "true").expectExit(2);
        assertTrue(tooLong.stderr().contains("config=FILE"));
    }

    @OnJdks(once = true)
    void aCommandAwayFromItsAgentSaysHowToNameIt(Jvm jvm) throws Exception {
        String alone = Files.copy(Build.COMMAND, jvm.folder().resolve("alone")).toString();
        Child lost = jvm.exec(alone, "run", "--", "java", "-version").expectExit(1);
        assertTrue(lost.stderr().contains("CPUWARDEN_AGENT"));
        Child told = jvm.env("CPUWARDEN_AGENT", Build.AGENT.toString())
                .exec(alone, "run", "--", "java", "-version").expectExit(0);
        assertEquals("1", told.files().fact("format"));
    }

    private static Child run(Jvm jvm, List<String> beforeJava) {
        List<String> arguments = new ArrayList<>(List.of("run"));
        arguments.addAll(beforeJava);
        arguments.addAll(jvm.javaCommand("common.Obey"));
        return jvm.cpuwarden(arguments.toArray(String[]::new));
    }
}
