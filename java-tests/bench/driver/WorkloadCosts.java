package bench;

import bench.Table.Goal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The CPU of whole runs of real programs, start-up included. */
final class WorkloadCosts {
    private static final int SIZE_PCT = Bench.size(100, 10);
    private static final String SOURCE = """
            import java.util.*;
            import java.util.function.*;

            class Node%1$d<K extends Comparable<K>, V> implements Iterable<V> {
                private final NavigableMap<K, List<V>> edges = new TreeMap<>();

                <R> Optional<R> fold(Node%2$d<K, V> next, Function<? super V, R> map, BinaryOperator<R> join) {
                    next.forEach(value -> edges.computeIfAbsent(edges.firstKey(), key -> new ArrayList<>()).add(value));
                    return edges.values().stream().flatMap(List::stream).map(map).reduce(join);
                }

                public Iterator<V> iterator() {
                    try (Scanner words = new Scanner("node " + %1$d + edges)) {
                        return words.hasNextInt() ? Collections.emptyIterator() : edges.lastEntry().getValue().iterator();
                    }
                }
            }
            """;

    private WorkloadCosts() {}

    static void run() throws Exception {
        writeSources(6 * SIZE_PCT);
        for (String workload : List.of("ecj", "H2", "Rhino", "Exceptions")) {
            int oldest = workload.equals("ecj") ? 17 : workload.equals("H2") ? 11 : 8;
            if (Bench.JDK.version() < oldest) {
                Table.note(workload, "Debian's build needs JDK " + oldest);
            } else {
                compare(workload);
            }
        }
    }

    private static void compare(String workload) throws Exception {
        // Compiling in the foreground makes the JIT's choices, and so the CPU, repeatable.
        Command plain = Command.java("Workloads", workload, SIZE_PCT).flags("-Xbatch");
        Samples[] runs = Samples.together(15, plain.agent(FixedCosts.ARMED).withCpu(), plain.agent("").withCpu(),
                plain.withCpu(), plain.agent("methods").withCpu(), plain.flags(Command.JFR).withCpu(),
                plain.withCpu(Command.attaching("")));
        if (Stream.of(runs).flatMapToDouble(run -> run.get("checksum").stream()).distinct().count() != 1) {
            throw new AssertionError(workload + " gave differing results");
        }
        Series accounting = runs[1].get("cpu_ms");
        Series bare = runs[2].get("cpu_ms");
        Table.row(workload + ", accounting", "ms", accounting, "no agent", bare, Goal.ratioAtMost(1.01));
        Table.row(workload + ", accounting by attach", "ms", runs[5].get("cpu_ms"), "no agent", bare,
                Goal.ratioAtMost(1.01));
        Table.row(workload + ", CPU added by accounting", "ms", accounting.minus(bare), "added by JFR",
                runs[4].get("cpu_ms").minus(bare), Goal.ratioAtMost(0.5));
        Table.row(workload + ", 100 budgets armed", "ms", runs[0].get("cpu_ms"), "no agent", bare,
                Bench.JDK.version() >= 17 ? Goal.ratioAtMost(1.02) : Goal.NONE);
        Table.row(workload + ", `methods`", "ms", runs[3].get("cpu_ms"), "no agent", bare, Goal.ratioAtMost(1.02));
    }

    private static void writeSources(int count) throws IOException {
        Path folder = Files.createDirectories(Bench.WORK.resolve("sources"));
        for (int i = 0; i < count; i++) {
            Files.writeString(folder.resolve("Node" + i + ".java"), SOURCE.formatted(i, (i + 1) % count));
        }
    }
}
