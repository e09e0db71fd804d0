import static launcher.Collector.CMS;
import static launcher.Collector.G1;
import static launcher.Collector.PARALLEL;
import static launcher.Collector.SERIAL;
import static launcher.Collector.SHENANDOAH;
import static launcher.Collector.Z;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import launcher.Collector;
import launcher.Jdk;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;

/** A storm with re-attaching and rotation leaves nothing behind, and loses no CPU. */
class EnduranceTest {
    private static final long MIB = 1 << 20;
    /** The JVM's own compilers and caches move resident memory; the agent's heap is counted exactly. */
    private static final Map<String, Long> ALLOWED_GROWTH = Map.of("descriptors", 2L, "timers", 8L,
            "agent bytes", MIB / 4, "heap bytes", 6 * MIB, "resident bytes", 64 * MIB);
    private static final int SETTLING_TRIES = 30;

    @OnJdks
    void briefly(Jvm jvm) throws Exception {
        endure(jvm, Duration.ofSeconds(2));
    }

    @OnJdks(collectors = {SERIAL, PARALLEL, CMS, G1, Z, SHENANDOAH})
    void atLength(Jvm jvm) throws Exception {
        endure(jvm, Share.OF_EACH);
    }

    private static final class Share {
        static final Duration OF_EACH = Duration.ofMinutes(Long.getLong("cpuwarden.minutes")).dividedBy(
                Stream.of(Collector.values()).filter(collector -> collector != Collector.DEFAULT)
                        .mapToLong(collector -> Jdk.CHOSEN.stream().filter(collector::existsIn).count()).sum());
    }

    private static void endure(Jvm jvm, Duration span) throws Exception {
        // About half of what the run writes, so that old parts are removed.
        long keepKib = Math.max(768, 100 * span.toSeconds());
        AgentHeap heap = new AgentHeap(jvm);
        Storm storm = Storm.launch(jvm.flags("-XX:+AlwaysPreTouch").agent("keep=" + keepKib + "KiB," + Storm.OPTIONS),
                AgentHeap.ENVIRONMENT);
        storm.await("the run folder", () -> !Run.allIn(jvm.folder().resolve("cpuwarden")).isEmpty());
        try (Archive archive = new Archive(storm.child().files(), jvm.folder().resolve("archive"))) {
            endure(storm, span, heap, archive);
        }
    }

    private static void endure(Storm storm, Duration span, AgentHeap heap, Archive archive) throws Exception {
        Runnable reattach = () -> storm.jvm().cpuwarden("attach", Long.toString(storm.child().pid()), "api", Storm.RULES,
                "budget=rule" + ThreadLocalRandom.current().nextInt(3) + ",thread=host-garbage,rate=30%").expectExit(0);

        storm.advance().blow(span.dividedBy(2), reattach).ask("rest");
        Map<String, Long> before = holdings(storm, heap);
        assertAtLeast(1, before.get("agent bytes"), "the shim sees the agent");
        storm.ask("resume").blow(span.dividedBy(2), reattach);
        storm.await("a rotation", () -> archive.parts("threads").size() > 1);
        assertFlat(before, storm.ask("rest"), heap);

        storm.assertOrderly();
        long kernelsNs = ProcessHandle.of(storm.child().pid()).orElseThrow().info().totalCpuDuration()
                .orElseThrow().toNanos();
        storm.finish();
        archive.linkAll();
        storm.assertReadable(storm.child().files());
        assertNoCpuLost(archive, kernelsNs, storm.child().number("churned_ns"));
        assertEquals(0, archive.sum("events", rows -> rows.where("event", "error").size()), "error events");
    }

    /** Unreachable budgets and ended threads are let go of only after a collection and a dump. */
    private static void assertFlat(Map<String, Long> before, Storm storm, AgentHeap heap) throws Exception {
        for (int tries = 1;; tries++) {
            Map<String, Long> after = holdings(storm, heap);
            if (ALLOWED_GROWTH.keySet().stream()
                    .allMatch(what -> after.get(what) - before.get(what) <= ALLOWED_GROWTH.get(what))) {
                System.out.println("     from " + before + "\n       to " + after);
                return;
            }
            assertAtMost(SETTLING_TRIES, tries, "grew from " + before + " to " + after + "; tries");
        }
    }

    private static Map<String, Long> holdings(Storm storm, AgentHeap heap) throws IOException, InterruptedException {
        storm.ask("collect");
        Thread.sleep(120);
        Path process = Path.of("/proc/" + storm.child().pid());
        // Proportional, because ZGC maps its heap several times.
        long residentKib = Files.readAllLines(process.resolve("smaps_rollup")).stream()
                .filter(line -> line.startsWith("Pss:")).mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum();
        return new TreeMap<>(Map.of("descriptors", (long) Storm.list(process.resolve("fd")).size(),
                "timers", Files.readAllLines(process.resolve("timers")).stream().filter(line -> line.startsWith("ID")).count(),
                "agent bytes", heap.liveBytes(),
                "heap bytes", storm.child().number("heap_bytes"),
                "resident bytes", 1024 * residentKib));
    }

    private static void assertNoCpuLost(Archive archive, long kernelsNs, long churnedNs) {
        long processNs = archive.sum("jvm", rows -> rows.sum("process_cpu_ns"));
        long otherNs = archive.sum("jvm", rows -> rows.sum("other_cpu_ns"));
        assertBetween(0.99 * kernelsNs, 1.01 * kernelsNs + 300e6, processNs, "the process's CPU");
        assertBetween(0.99 * processNs, 1.01 * processNs,
                archive.sum("threads", rows -> rows.sum("cpu_ns")) + otherNs, "all threads and other");
        // A thread's way out, after its last JVMTI event, is nobody's.
        assertAtMost(0.1 * processNs, otherNs, "other_cpu_ns");
        assertAtLeast(churnedNs, archive.sum("threads", rows -> rows.where("pool", "churn").sum("cpu_ns")),
                "short threads' CPU");
    }
}
