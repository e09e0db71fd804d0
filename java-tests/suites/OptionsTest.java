import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;

/** Options as a JVM meets them. tests/config/ has the grammar. */
class OptionsTest {
    @OnJdks
    void badOptionStopsTheStart(Jvm jvm) {
        assertRefused(jvm, "budget=jobs,thread=job-*,cpus=2s", "\"cpus=2s\"", "cpu=2s");
    }

    @OnJdks(once = true)
    void eachRefusalNamesItsCause(Jvm jvm) {
        assertRefused(jvm, "interval=5", "interval=5", "unit");
        assertRefused(jvm, "budget=jobs,cpu=1s", "budget=jobs", "selector");
        assertRefused(jvm, "budget=jobs,thread=a,cpu=1s,action=kill", "action=kill");
        assertRefused(jvm, "config=absent.conf", "absent.conf");
        jvm.write("long.conf", "#".repeat((1 << 20) + 1));
        assertRefused(jvm, "config=long.conf", "1 MiB");
        jvm.write("many.conf", rules(10_001));
        assertRefused(jvm, "config=many.conf", "10,000");
    }

    private static void assertRefused(Jvm jvm, String options, String... quoted) {
        Child child = jvm.agent(options).start("budgets.Burn", "0");
        assertNotEquals(0, child.exitCode(), options);
        assertFalse(child.stdout().contains("finished"), options);
        assertFalse(Files.exists(jvm.folder().resolve("cpuwarden")), "a refused run leaves no folder");
        assertEquals(1, child.agentMessages().size(), child::stderr);
        for (String text : quoted) {
            assertTrue(child.agentMessages().get(0).contains(text), child::stderr);
        }
    }

    private static String rules(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> "budget=rule" + i + ",thread=job-" + i + ",cpu=20ms\n")
                .collect(Collectors.joining());
    }

    @OnJdks(once = true)
    void theLastOfTenThousandRulesIsEnforced(Jvm jvm) {
        jvm.write("many.conf", rules(10_000));
        Run run = jvm.agent("config=many.conf").start("common.Obey")
                .send("job-10000 60000").send("exit").expectExit(0).files();
        assertEquals("rule10000/job-10000", run.events().where("event", "stopped").only().text("account"));
    }

    @OnJdks(once = true)
    void configAsPeopleSaveItReadsLikeACleanOne(Jvm jvm) {
        jvm.write("saved.conf", "\uFEFF# Größe ≤ 1 🙂\r\nInterval = 2S\r\n\r\nBUDGET = jobs\r\n"
                + "  Thread = job-*  # déjà vu\r\n\tCPU = 1.5 s , Rate = 25%\r\n");
        assertEquals(effective(jvm, "interval=2s,budget=jobs,thread=job-*,cpu=1500ms,rate=25%"),
                effective(jvm, "config=saved.conf"));
    }

    private static String effective(Jvm jvm, String options) {
        String effective = jvm.agent(options).run("budgets.Burn", "0").files().fact("options");
        assertTrue(effective.contains("thread=job-*"), effective);
        return effective;
    }

    @OnJdks(once = true)
    void helpAndVersionArePrinted(Jvm jvm) {
        String version = jvm.agent("").run("budgets.Burn", "0").files().fact("agent_version");
        assertTrue(version.matches("\\d+\\.\\d+\\.\\d+"), version);
        Map.of("version", version, "help", "budget=NAME").forEach((option, expected) -> {
            Child child = jvm.agent(option + ",summary=none").run("budgets.Burn", "0");
            assertTrue((child.stdout() + child.stderr()).contains(expected), option);
        });
    }

    @OnJdks(once = true)
    void outputGoesWhereItIsSent(Jvm jvm) throws IOException {
        assertEquals("", jvm.agent("out=none,summary=none").run("budgets.Burn", "0").stderr());
        assertEquals(List.of(), Stream.of(jvm.folder().toFile().list())
                .filter(name -> !name.startsWith("child")).toList());

        Child child = jvm.agent("out=\"logs, new/%h\",summary=summary.txt").run("budgets.Burn", "0");
        String host = jvm.exec("uname", "-n").expectExit(0).stdout().strip();
        assertEquals("", child.stderr());
        assertFalse(child.files("logs, new/" + host).jvm().isEmpty());
        assertTrue(Files.readString(jvm.folder().resolve("summary.txt")).contains("main"));
    }
}
