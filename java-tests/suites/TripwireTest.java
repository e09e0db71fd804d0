import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Collector;
import launcher.Jvm;
import launcher.OnJdks;

/** Compiled loops that have no safepoint. Left alone, each of them would run for seconds at least. */
class TripwireTest {
    private static final String RULES = "budget=wall,thread=wall-*,wall=100ms,budget=cpu,thread=cpu-*,thread=gc-*,cpu=100ms";

    private static Jvm compiling(Jvm jvm) {
        return jvm.flags("-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::rare");
    }

    @OnJdks(collectors = {Collector.G1, Collector.SERIAL})
    void theyAreStoppedEvenWhileACollectionWaits(Jvm jvm) {
        assertStopped(jvm.agent(RULES), "cpu-flat", "gc-nested", "cpu-range", "cpu-lambda", "wall-flat");
    }

    @OnJdks(collectors = Collector.PARALLEL)
    void aNamedGuestCannotHideInTheJdksLoops(Jvm jvm) {
        assertStopped(jvm.flags("-Xcheck:jni", "-XX:-UseCompressedOops").agent(
                "budget=set-up,guest=tripwire.Guest*," + RULES + ",guest=tripwire.Guest*"), "gc-search");
    }

    @OnJdks(from = 25, collectors = {Collector.Z, Collector.SHENANDOAH})
    void theyAreStoppedUnderConcurrentCollectors(Jvm jvm) {
        assertStopped(jvm.agent(RULES), "cpu-nested");
    }

    private static void assertStopped(Jvm jvm, String... names) {
        Child child = compiling(jvm).run("tripwire.Runner", names);
        assertEquals("none", child.value("forbidden"), "classes asked of the guest's loader");
        for (String name : names) {
            assertTrue(child.value(name).startsWith("io.cpuwarden.StopError"), child::stdout);
            assertEquals(List.of("exceeded", "stopped"), child.files().events().where("name", name).column("event"));
            assertAtMost(300 * MS, child.files().threads().where("name", name).sum("cpu_ns"), name);
        }
    }

    @OnJdks
    void theyArePaused(Jvm jvm) {
        Child child = compiling(jvm).agent("budget=r,thread=rate-*,rate=20%,wall=600ms").run("tripwire.Runner", "rate-nested");
        assertAtMost(300 * MS, child.files().threads().where("name", "rate-nested").sum("cpu_ns"), "CPU");
    }

    @OnJdks(from = 17, once = true)
    void withoutTripwiresTheyAreReported(Jvm jvm) {
        Child child = compiling(jvm).flags("-XX:-UseCountedLoopSafepoints").agent("interval=50ms," + RULES)
                .start("tripwire.Runner", "cpu-nested");
        child.awaitLine("forbidden");
        child.await("the report", () -> !child.files().events().where("event", "unstoppable").isEmpty());
    }

    @OnJdks(from = 21, once = true)
    void aBreachThatIsOnlyLoggedTripsNothing(Jvm jvm) {
        Child child = jvm.flags("-Xlog:deoptimization=debug")
                .agent("interval=1h,budget=team,thread=team-*,shared,cpu=300ms,action=log").start("budgets.Throttled");
        for (int sample = 0; sample < 12; sample++) {
            child.awaitLine("^sample");
        }
        assertEquals(1, child.send("").expectExit(0).files().events().where("event", "exceeded").size());
        assertEquals(List.of(), child.stdout().lines().filter(line -> line.contains("null_assert")).toList());
    }

    @OnJdks
    void loadersAndSecurityManagersNoticeNothing(Jvm jvm) {
        boolean hasManager = jvm.jdk().version() <= 17;
        Child child = jvm.agent(RULES).run("tripwire.Hosts", hasManager ? new String[] {"manager"} : new String[0]);
        assertEquals("a stop", child.value("error"));
        assertEquals("ran", child.value("locked"));
        assertEquals(hasManager, child.stdout().contains("managed=ran"));
    }

    @OnJdks
    void realClassesVerifyAndKeepTheirLines(Jvm jvm) {
        String[] jars = Stream.of("h2", "js", "eclipse-jdt-core", "asm").map(name -> Build.debianJar(name).toString())
                .toArray(String[]::new);
        Child plain = jvm.run("tripwire.Corpus", jars);
        assertAtLeast(300, plain.number("verified"), "classes");
        for (String guest : List.of("", ",guest=*")) {
            assertEquals(plain.stdout(), jvm.agent("budget=b,thread=main,cpu=1h" + guest).run("tripwire.Corpus", jars).stdout());
        }
    }
}
