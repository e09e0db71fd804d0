import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.LongSummaryStatistics;
import java.util.regex.Pattern;
import launcher.Child;
import launcher.Collector;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

class CollectorTest {
    private static final Pattern PAUSE_MS = Pattern.compile("Pause .* ([0-9.]+)ms$", Pattern.MULTILINE);
    private static final Pattern PAUSE_SECONDS_ON_8 =
            Pattern.compile("\\[(?:Full )?GC (?!concurrent|cleanup).* ([0-9.]+) secs\\]$", Pattern.MULTILINE);

    @OnJdks(collectors = {Collector.SERIAL, Collector.PARALLEL, Collector.CMS, Collector.G1, Collector.Z,
        Collector.SHENANDOAH})
    void gcCpuAndPausesAreRight(Jvm jvm) throws IOException {
        boolean on8 = jvm.jdk().version() == 8;
        // The sizes and the last flag keep to one logged collection in each pause.
        Child child = jvm.agent("interval=100ms")
                .flags(on8 ? "-Xloggc:gc.log" : "-Xlog:gc,gc+phases:file=gc.log", "-XX:TieredStopAtLevel=1",
                        "-Xms256m", "-Xmx256m", "-Xmn32m",
                        "-XX:+IgnoreUnrecognizedVMOptions", "-XX:-ScavengeBeforeFullGC")
                .run("accounting.Garbage");
        LongSummaryStatistics logged = (on8 ? PAUSE_SECONDS_ON_8 : PAUSE_MS)
                .matcher(Files.readString(jvm.folder().resolve("gc.log"))).results()
                .mapToLong(pause -> Math.round(Double.parseDouble(pause.group(1)) * (on8 ? 1000 : 1) * MS))
                .summaryStatistics();
        Run run = child.files();
        assertAll(
                () -> Books.assertBalanced(run),
                () -> assertGcCpu(child, run.jvm()),
                () -> assertPauses(logged, run.jvm(), jvm.collector()),
                () -> assertTrue(run.fact("collector").toUpperCase().contains(jvm.collector().name()),
                        run.fact("collector")));
    }

    /** The program has one thread and little to compile, so the rest of the process is the collector. */
    private static void assertGcCpu(Child child, Rows dumps) {
        long besideMainNs = dumps.sum("process_cpu_ns") - child.number("main");
        assertBetween(0.75 * besideMainNs, besideMainNs, dumps.sum("gc_cpu_ns"), "gc_cpu_ns");
        // The slack is for a reporter that loses its core between the clocks and the time.
        dumps.forEach(dump -> assertAtMost(Runtime.getRuntime().availableProcessors() * (dump.number("interval_ns") + 20 * MS),
                dump.number("process_cpu_ns"), "CPU in one interval"));
        assertAtMost(0.05 * besideMainNs, dumps.sum("vm_cpu_ns"), "vm_cpu_ns");
    }

    private static void assertPauses(LongSummaryStatistics logged, Rows dumps, Collector collector) {
        // These two may be in the middle of a cycle at exit.
        int unfinished = collector == Collector.Z || collector == Collector.SHENANDOAH ? 4 : 0;
        assertAtLeast(2, logged.getCount(), "pauses in the log");
        assertBetween(logged.getCount() - unfinished, logged.getCount() + unfinished,
                dumps.sum("gc_pauses"), "gc_pauses");
        assertNear(logged.getSum(), dumps.sum("gc_pause_ns"), "gc_pause_ns");
        assertNear(logged.getMax(),
                dumps.stream().mapToLong(dump -> dump.number("gc_pause_max_ns")).max().orElseThrow(),
                "gc_pause_max_ns");
    }

    /** The log starts and ends its clock at slightly other places, where the thread can lose its core. */
    private static void assertNear(long loggedNs, long actualNs, String what) {
        assertBetween(0.9 * loggedNs - 10 * MS, 1.1 * loggedNs + 30 * MS, actualNs, what);
    }
}
