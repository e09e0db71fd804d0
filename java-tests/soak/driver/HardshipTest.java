import static launcher.Figures.assertAtLeast;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import launcher.Build;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;
import org.junit.jupiter.api.io.TempDir;

/** The application and its limits hold while something that the agent uses is missing or shared. */
class HardshipTest {
    private static final Duration SPAN = Duration.ofMillis(Long.getLong("cpuwarden.hardshipMs"));
    /** Small enough that files must be made during the hardship. */
    private static final String OPTIONS = "keep=256KiB," + Storm.OPTIONS;

    private static Storm endure(Storm storm) {
        return storm.blow(SPAN, () -> {});
    }

    private static Run finish(Storm storm) {
        storm.advance().assertOrderly();
        storm.finish();
        Run run = storm.child().files();
        storm.assertReadable(run);
        return run;
    }

    private static void assertSaid(Storm storm, String cause) {
        assertTrue(storm.child().agentMessages().stream().anyMatch(line -> line.contains(cause)), storm.child()::stderr);
    }

    /** Lowers one of the storm's own soft limits until the agent has run into it. */
    private static void lowerLimit(Storm storm, String resource, int value, String complaint) {
        String pid = "--pid=" + storm.child().pid();
        String former = storm.jvm().exec("prlimit", pid, resource, "--output=SOFT", "--noheadings")
                .expectExit(0).stdout().strip();
        storm.jvm().exec("prlimit", pid, resource + "=" + value + ":").expectExit(0);
        storm.await(complaint, () -> storm.child().stderr().contains(complaint));
        endure(storm).jvm().exec("prlimit", pid, resource + "=" + former + ":").expectExit(0);
    }

    /** Guests may go unwatched while there is no memory to watch them with, but not afterwards. */
    @OnJdks
    void failingAllocations(Jvm jvm) throws IOException {
        AgentHeap heap = new AgentHeap(jvm);
        Storm storm = Storm.start(jvm.agent(OPTIONS), AgentHeap.ENVIRONMENT).ask("patience 100");
        for (int failPct : new int[] {2, 20, 100}) {
            heap.failPct(failPct);
            storm.blow(SPAN.dividedBy(3), () -> {});
        }
        heap.failPct(0);
        assertAtLeast(1, heap.failures(), "failed allocations");
        finish(storm.ask("rest").ask("forgive").ask("patience 20000").ask("resume"));
    }

    @OnJdks
    void fullDisk(Jvm jvm) throws IOException {
        Storm storm = Storm.start(jvm.agent(OPTIONS), Storm.preload("bad_disk"));
        Path trigger = jvm.write("disk-full", "");
        storm.await("the warning", () -> storm.child().stderr().contains("No space left"));
        endure(storm);
        Files.delete(trigger);
        finish(storm);
    }

    @OnJdks
    void noDescriptorsLeft(Jvm jvm) {
        // The JVM could not open class files either, so they come from a jar, which stays open.
        Path jar = jvm.folder().resolve("storm.jar");
        jvm.exec("jar", "cf", jar.toString(), "-C", Storm.PROGRAMS.toString(), ".").expectExit(0);
        Storm storm = Storm.start(jvm.classPath(jar, Build.JAR).agent(OPTIONS));
        lowerLimit(storm, "--nofile", 3, "Too many open files");
        finish(storm);
    }

    @OnJdks
    void noTimersLeft(Jvm jvm) throws IOException {
        Storm storm = endure(Storm.start(jvm.under("prlimit", "--sigpending=0").agent(OPTIONS)));
        assertEquals(List.of(), Files.readAllLines(Path.of("/proc/" + storm.child().pid() + "/timers")));
        finish(storm);
    }

    @OnJdks
    void perfEventsRefused(Jvm jvm) {
        Storm storm = endure(Storm.start(jvm.agent("counters=task-clock," + Storm.OPTIONS), Storm.preload("no_perf")));
        Run run = finish(storm);
        assertSaid(storm, "perf_event_open");
        assertEquals(List.of(""), run.threads().distinct("task-clock"));
    }

    /** The build folder may be out of that user's reach, so the JVM runs from copies. */
    @OnJdks
    void unprivilegedUser(Jvm jvm, @TempDir Path home) {
        assumeTrue(System.getProperty("user.name").equals("root"), "every other test has no privilege either");
        jvm.exec("cp", "-r", Build.AGENT.toString(), Build.JAR.toString(), Storm.PROGRAMS.toString(), home.toString())
                .expectExit(0);
        jvm.exec("chown", "-R", "65534", home.toString()).expectExit(0);
        Storm storm = new Storm(jvm, Storm.prepare(jvm).exec("setpriv", "--reuid=65534", "--regid=65534",
                "--clear-groups", "env", "-C", home.toString(), jvm.jdk().tool("java"),
                "-agentpath:./libcpuwarden.so=" + OPTIONS, "-cp", "programs:cpuwarden.jar", "soak.Storm"));
        endure(storm).assertOrderly();
        storm.finish();
        storm.assertReadable(storm.child().files(home.resolve("cpuwarden").toString()));
    }

    @OnJdks
    void oneCore(Jvm jvm) throws IOException {
        String core = Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
        assertEquals("1", finish(endure(Storm.start(jvm.under("taskset", "-c", core).agent(OPTIONS)))).fact("cores"));
    }

    @OnJdks
    void besideJfr(Jvm jvm) {
        finish(endure(Storm.start(jvm.agent(OPTIONS)
                .flags("-XX:StartFlightRecording=settings=profile,filename=storm.jfr"))));
        File recording = jvm.folder().resolve("storm.jfr").toFile();
        assertAtLeast(1, recording.length(), "the recording's size");
    }

    @OnJdks
    void besideADebugger(Jvm jvm) throws Exception {
        Storm storm = Storm.start(jvm.agent(OPTIONS)
                .flags("-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"));
        AttachingConnector sockets = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(connector -> connector.transport().name().equals("dt_socket")).findFirst().orElseThrow();
        Map<String, Connector.Argument> address = sockets.defaultArguments();
        address.get("hostname").setValue("127.0.0.1");
        address.get("port").setValue(storm.child().awaitLine("Listening for transport").replaceAll(".*\\D", ""));
        VirtualMachine debugged = sockets.attach(address);
        storm.blow(SPAN, () -> {
            debugged.suspend();
            assertFalse(debugged.allThreads().isEmpty());
            debugged.resume();
        });
        debugged.dispose();
        finish(storm);
    }
}
