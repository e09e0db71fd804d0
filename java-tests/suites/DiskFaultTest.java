import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;

/** The application and its limits outlive a bad disk. */
class DiskFaultTest {
    private static final String OPTIONS = "interval=10ms,summary=none,budget=jobs,thread=runaway,cpu=300ms";

    private static Child startOnSpoilableDisk(Jvm jvm) {
        Child child = jvm.preloading("bad_disk").agent(OPTIONS).start("common.Obey");
        child.awaitLine("ready");
        return child;
    }

    /** Its ten minutes would outlast the child's time-out. */
    private static void stopARunaway(Child child) {
        child.send("runaway 600000").awaitLine("done");
    }

    @OnJdks(once = true)
    void slowDiskMergesIntervals(Jvm jvm) throws IOException {
        Child child = startOnSpoilableDisk(jvm);
        Path stall = jvm.write("disk-stalled", "");
        child.await("a stalled write", () -> Files.exists(jvm.folder().resolve("writer-waits")));
        stopARunaway(child);
        Files.delete(stall);
        Run run = child.send("exit").expectExit(0).files();

        Books.assertBalanced(run);
        assertEquals(1, run.events().where("event", "stopped").size());
        assertAtLeast(300 * MS, run.threads().where("name", "runaway").sum("cpu_ns"), "billed");
        assertFalse(run.jvm().where(dump -> dump.number("interval_ns") >= 250 * MS).isEmpty(), "merged");
        assertEquals(List.of(), child.agentMessages());
    }

    @OnJdks(once = true)
    void fullDiskGivesOneWarning(Jvm jvm) throws IOException {
        assertSurvives(jvm, "disk-full", "No space left");
    }

    @OnJdks(once = true)
    void readOnlyDiskGivesOneWarning(Jvm jvm) throws IOException {
        assertSurvives(jvm, "disk-read-only", "Read-only");
    }

    private static void assertSurvives(Jvm jvm, String fault, String cause) throws IOException {
        Child child = startOnSpoilableDisk(jvm);
        Path trigger = jvm.write(fault, "");
        child.await("the warning", () -> !child.agentMessages().isEmpty());
        stopARunaway(child);
        Files.delete(trigger);
        Run run = child.send("afterwards 5").send("exit").expectExit(0).files();

        assertOneWarning(child, cause);
        assertFalse(run.threads().where("name", "afterwards").isEmpty(), "writing resumes");
        assertFalse(run.events().where("event", "error").isEmpty(), "the files admit their gap");
    }

    @OnJdks(once = true)
    void unusableFolderGivesOneWarning(Jvm jvm) {
        jvm.write("cpuwarden", "a file, where the folder should be");
        Child child = jvm.agent(OPTIONS).start("common.Obey");
        stopARunaway(child);
        assertOneWarning(child.send("exit").expectExit(0), "Not a directory");
    }

    private static void assertOneWarning(Child child, String cause) {
        assertEquals(1, child.agentMessages().size(), child::stderr);
        assertTrue(child.agentMessages().get(0).contains(cause), child::stderr);
    }
}
