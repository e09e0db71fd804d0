import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;

class TopTest {
    /** A tmux of the test's own. It stays in the foreground, and so ends with the test. */
    private record Terminal(Jvm jvm, Child server) {
        static Terminal running(Jvm jvm, String command) {
            Terminal terminal = new Terminal(jvm, jvm.exec("tmux", "-u", "-f", "/dev/null", "-S", "./tmux", "-D"));
            terminal.server.await("its socket", () -> Files.exists(jvm.folder().resolve("tmux")));
            terminal.tmux("new-session", "-d", "-x", "110", "-y", "40", command + "; echo status=$?; cat");
            return terminal;
        }

        String tmux(String... words) {
            return jvm.exec(Stream.concat(Stream.of("tmux", "-u", "-N", "-S", "./tmux"), Stream.of(words)).toList())
                    .expectExit(0).stdout();
        }

        void await(String what, Predicate<String> screen) {
            server.await(what, () -> screen.test(tmux("capture-pane", "-p")));
        }
    }

    @OnJdks(once = true)
    void screenFollowsALiveJvmAndObeysKeys(Jvm jvm) {
        Child child = jvm.agent("interval=50ms,keep=64KiB,out=elsewhere,budget=jobs,thread=job*,shared,cpu=1h")
                .start("common.Obey");
        child.awaitLine("ready");
        Terminal terminal = Terminal.running(jvm.env("LC_ALL", "C.UTF-8"), "'" + Build.COMMAND + "' top " + child.pid());
        terminal.await("the table", screen -> screen.contains("THREAD [ACCOUNT]") && screen.contains("main"));
        child.await("a rotation", () -> Files.exists(child.files("elsewhere").folder().resolve("jvm.1.csv")));
        child.send("job😀\033[2J-1 600000");
        terminal.await("the new thread", screen -> screen.contains("job😀\\x1b[2J-1 [jobs]"));

        terminal.tmux("send-keys", "/", "JOB", "Enter");
        terminal.await("the filter", screen -> screen.contains("[jobs]") && !screen.contains("main"));
        terminal.tmux("send-keys", "a", "s");
        terminal.await("accounts", screen -> screen.contains("1.00 h") && screen.contains("by total"));
        terminal.tmux("resize-window", "-x", "5", "-y", "2");
        terminal.tmux("resize-window", "-x", "90", "-y", "12");
        terminal.await("the new size", screen -> {
            List<String> lines = screen.lines().toList();
            return lines.get(1).length() == 90 && lines.get(1).endsWith("]") && lines.get(11).startsWith("q quit");
        });
        terminal.tmux("send-keys", "q");
        terminal.await("the exit", screen -> screen.contains("status=0"));
    }

    @OnJdks(once = true)
    void pipeGetsPlainText(Jvm jvm) {
        String all = jvm.cpuwarden("top", ReportTest.FIXTURE.toString()).expectExit(0).stdout();
        assertTrue(all.contains("POOL") && all.contains("plugins/plugin-reviews"), all);
        assertFalse(all.contains("\033"));

        List<String> names = jvm.cpuwarden("top", ReportTest.FIXTURE.toString(), "--view", "threads",
                        "--sort", "name", "--filter", "http").expectExit(0).stdout().lines()
                .filter(line -> line.contains("http")).map(line -> line.replaceAll(".* ", "")).toList();
        assertEquals(List.of("http-worker-1", "http-worker-2", "http-worker-3", "http-worker-4"), names);
    }

    @OnJdks(once = true)
    void mistakesAreExplained(Jvm jvm) {
        Child plain = jvm.start("common.Obey");
        plain.awaitLine("ready");
        assertTrue(jvm.cpuwarden("top", "" + plain.pid()).expectExit(1).stderr().contains("cpuwarden attach"));
        assertTrue(jvm.cpuwarden("top").expectExit(1).stderr().contains("cannot open the folder 'cpuwarden'"));
        assertTrue(jvm.cpuwarden("top", "--sort", "cup").expectExit(2).stderr().contains("did you mean cpu?"));
    }
}
