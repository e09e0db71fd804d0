import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;

import java.nio.file.Files;
import java.util.List;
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

    @OnJdks
    void guestsPoolJoinsAfterAnotherAgentRetransformsIt(Jvm jvm) {
        Run run = jvm.agent("budget=g,thread=guest,cpu=1h").javaAgent("dodging.Retransformer")
                .run("dodging.Retransformer").files();
        assertAtLeast(20 * MS, run.threads().where("name", "pool-1-thread-1").where("account", "g/guest")
                .sum("cpu_ns"), "the worker's CPU in the guest's account");
    }
}
