import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Row;
import launcher.Run;

/** A guest's code is charged and stopped on threads that are not the guest's. */
class SharedThreadsTest {
    private static final String STOP = "io.cpuwarden.StopError";
    private static final String BY_NAME = "budget=plugin,guest=plugin.*";
    private static final String BY_THREAD = "budget=plugin,thread=robot,shared";

    @OnJdks
    void aNamedPluginPaysForItsPartOfTheServersThread(Jvm jvm) {
        Run run = assertCharged(jvm, BY_NAME, 0.05, "requests");
        assertEquals(List.of("", "plugin"), run.threads().where("name", "server").distinct("account"));
    }

    @OnJdks(once = true)
    void soDoesAClassLoader(Jvm jvm) {
        assertCharged(jvm, "api", 0.05, "budget", "requests");
    }

    /** The call pays for the host's quarter or so as well. */
    @OnJdks(once = true)
    void aPluginInsideItsOwnCallPaysOnce(Jvm jvm) {
        Run run = server(jvm, "api", "budget", "calls").files();
        long serverNs = run.threads().where("name", "server").sum("cpu_ns");
        assertBetween(0.95 * serverNs, 1.001 * serverNs, run.budgets().sum("cpu_ns"), "charged");
    }

    @OnJdks(once = true)
    void threadsThatLastOneRequestAreNoWayOut(Jvm jvm) {
        assertCharged(jvm, BY_NAME, 0.1, "threads");
    }

    @OnJdks(from = 21)
    void norAreVirtualOnes(Jvm jvm) {
        assertCharged(jvm, BY_NAME, 0.15, "virtual");
    }

    @OnJdks
    void streamsPoolsFinalizersAndCleanersAreNoWayOut(Jvm jvm) {
        assertCharged(jvm, BY_THREAD + ",cpu=1h", 0.05, "robot");
    }

    @OnJdks(once = true)
    void norAreTheyWhenTheClassesAreNamed(Jvm jvm) {
        assertCharged(jvm, BY_THREAD + ",guest=plugin.*", 0.05, "robot");
    }

    @OnJdks
    void aStopLandsOnlyUnderThePluginsFrame(Jvm jvm) {
        assertOnlyThePluginStops(server(jvm, BY_NAME + ",cpu=100ms", "stops"));
    }

    @OnJdks(once = true)
    void soDoesAClassLoadersStop(Jvm jvm) {
        assertOnlyThePluginStops(server(jvm, "api", "tight-budget", "stops"));
    }

    @OnJdks
    void aRobotIsStoppedInTheCommonPoolAndTheWorkerLives(Jvm jvm) {
        Child child = server(jvm, BY_THREAD + ",cpu=200ms", "robot-spins");
        assertEquals("true", child.value("alive"));
        assertEquals(STOP, child.value("spinner"));
    }

    private static Child server(Jvm jvm, String options, String... loads) {
        // On two cores the JDK would give each task of a CompletableFuture a new thread.
        return jvm.flags("-Djava.util.concurrent.ForkJoinPool.common.parallelism=2").agent(options)
                .run("guests.Server", loads);
    }

    private static Run assertCharged(Jvm jvm, String options, double tolerance, String... loads) {
        Child child = server(jvm, options, loads);
        Run run = child.files();
        assertEquals(List.of("plugin"), run.budgets().distinct("account"));
        assertBetween(1 - tolerance, 1 + tolerance, (double) run.budgets().sum("cpu_ns") / child.number("plugin"),
                "charged over real");
        assertBetween(0.99, 1.01, (double) run.threads().where("account", "plugin").sum("cpu_ns")
                / run.budgets().sum("cpu_ns"), "its threads' rows over its own");
        return run;
    }

    private static void assertOnlyThePluginStops(Child child) {
        for (String worker : List.of("server", "pool")) {
            assertEquals(STOP, child.value(worker));
            assertAtLeast(3, child.number(worker + " stops"), "later calls that were stopped");
        }
        for (Row stop : child.files().events().where("event", "stopped")) {
            assertTrue(stop.text("detail").contains("at plugin.Plugin."), stop::toString);
        }
    }
}
