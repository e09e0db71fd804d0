import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Jdk;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;

/** The shipped file itself. */
class LibraryTest {
    @OnJdks(once = true)
    void exportsOnlyItsEntryPoints(Jvm jvm) {
        List<String> symbols = jvm.exec("nm", "--dynamic", "--defined-only", "--format=just-symbols",
                Build.AGENT.toString()).expectExit(0).stdout().lines().toList();
        assertTrue(symbols.containsAll(List.of("Agent_OnLoad", "Agent_OnAttach")), symbols::toString);
        assertEquals(List.of(), symbols.stream()
                .filter(name -> !name.matches("Agent_On(Load|Attach|Unload)|Java_io_cpuwarden_.*")).toList());
    }

    @OnJdks(once = true)
    void needsOnlyLibc(Jvm jvm) {
        String dynamic = jvm.exec("readelf", "--dynamic", Build.AGENT.toString()).expectExit(0).stdout();
        // The loader is part of libc, and holds its thread-local storage.
        assertEquals(List.of("libc.so.6"), Pattern.compile("NEEDED.*\\[(.*)\\]").matcher(dynamic).results()
                .map(needed -> needed.group(1)).filter(name -> !name.startsWith("ld-linux")).toList());
    }

    @OnJdks(once = true)
    void oldestAndNewestHeadersServeEveryJdk(Jvm jvm) {
        Jvm patient = jvm.timeout(Duration.ofMinutes(3));
        for (Jdk headers : Stream.of(Jdk.CHOSEN.get(0), Jdk.CHOSEN.get(Jdk.CHOSEN.size() - 1)).distinct().toList()) {
            String build = "build" + headers.version();
            patient.exec("meson", "setup", "-Djdk=" + headers.home(), "-Dbuildtype=plain", "-Dwerror=true",
                    "-Dcommand=disabled", "-Dtests=disabled", build, Build.ROOT.toString()).expectExit(0);
            patient.exec("ninja", "-C", build).expectExit(0);
            for (Jdk jdk : Jdk.CHOSEN) {
                Child child = jvm.exec(jdk.tool("java"), "-cp", Build.PROGRAMS.toString(),
                        "-agentpath:" + jvm.folder().resolve(build)
                                + "/agent/libcpuwarden.so=budget=jobs,thread=runaway,cpu=30ms", "common.Obey");
                Run run = child.send("runaway 600000").send("exit").expectExit(0).files();
                assertEquals(1, run.events().where("event", "stopped").size(), build + " on " + jdk);
            }
        }
    }
}
