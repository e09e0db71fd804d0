import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

class DodgingTest {
    @OnJdks(once = true)
    void ratesHoldAgainstGuestsThatAreNeverThere(Jvm jvm) {
        Child child = jvm.agent("interval=100ms,budget=d,thread=dodger-*,rate=5%").start("dodging.Dodgers");
        child.await("40 dumps", () -> Files.exists(jvm.folder().resolve("cpuwarden/latest/jvm.csv"))
                && child.files().jvm().size() >= 40);
        Run run = child.send("end").expectExit(0).files();
        long wallNs = run.jvm().sum("interval_ns");
        for (String dodger : List.of("tick", "relay", "nap")) {
            Rows rows = run.budgets().where("account", "d/dodger-" + dodger);
            assertAtLeast(50 * MS, rows.sum("cpu_ns"), dodger);
            // The slack is for debt that is not yet paid.
            assertAtMost(0.05 * wallNs + 100 * MS, rows.sum("cpu_ns"), dodger);
        }
    }

    @OnJdks(from = 17, to = 17)
    void aLoopWithNoSafepointIsReportedAndThenStopped(Jvm jvm) {
        Run run = jvm.agent("interval=100ms,budget=j,thread=job,cpu=20ms")
                .flags("-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::rare")
                .run("dodging.NoSafepoint").files();
        assertEquals(List.of("exceeded", "unstoppable", "stopped"), run.events().column("event"));
    }

    @OnJdks
    void guestsPoolJoinsAfterAnotherAgentRetransformsIt(Jvm jvm) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "dodging.Retransformer");
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        Path jar = jvm.folder().resolve("tracer.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        Run run = jvm.agent("budget=g,thread=guest,cpu=1h").flags("-javaagent:" + jar)
                .run("dodging.Retransformer").files();
        assertAtLeast(20 * MS, run.threads().where("name", "pool-1-thread-1").where("account", "g/guest")
                .sum("cpu_ns"), "the worker's CPU in the guest's account");
    }
}
