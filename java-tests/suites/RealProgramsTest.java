import static launcher.Figures.assertAtLeast;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

/** Debian's ecj and H2 give the same results under the agent. Both are built for Java 11. */
class RealProgramsTest {
    private static final int CLASSES = 1000;
    private static final String SOURCE = """
            package part%1$d;

            import java.util.*;
            import java.util.stream.*;

            public class Unit%2$d<T extends Comparable<T>> {
                enum Size { SMALL, LARGE }

                private final List<T> items = new ArrayList<>();

                public Map<String, Long> tally(part%3$d.Unit%4$d<T> other) {
                    return Stream.concat(items.stream(), other.top(%2$d).stream())
                            .collect(Collectors.groupingBy(item -> label(item.hashCode()), Collectors.counting()));
                }

                public List<T> top(int count) {
                    return items.stream().sorted(Comparator.reverseOrder()).limit(count).collect(Collectors.toList());
                }

                private String label(int hash) {
                    switch (hash > %2$d ? Size.LARGE : Size.SMALL) {
                        case LARGE: return "large " + hash;
                        default: return "small";
                    }
                }
            }
            """;

    @OnJdks(from = 17, once = true)
    void ecjCompilesALargeTree(Jvm jvm) throws IOException {
        writeTree(jvm);
        compile(jvm, "plain", 1);
        Run run = compile(jvm.agent("interval=200ms,budget=ecj,thread=main,cpu=1h"), "watched", 1).files();
        jvm.exec("diff", "-r", "plain", "watched").expectExit(0);
        assertEquals(2 * 50, jvm.folder().resolve("watched/part0").toFile().list().length);

        Books.assertBalanced(run);
        Rows dumps = run.jvm();
        assertAtLeast(0.1 * dumps.sum("process_cpu_ns"), dumps.sum("jit_cpu_ns"), "warm-up");
        assertAtLeast(1, dumps.sum("gc_pauses"), "pauses");
        assertAtLeast(0.9 * dumps.sum("app_cpu_ns"), run.budgets().sum("cpu_ns"), "main and its helpers");
        assertEquals(List.of(), run.events());
    }

    static void writeTree(Jvm jvm) {
        for (int i = 0; i < CLASSES; i++) {
            int other = (i * 7 + 1) % CLASSES;
            jvm.write("tree/part" + i / 50 + "/Unit" + i + ".java",
                    SOURCE.formatted(i / 50, i, other / 50, other));
        }
    }

    static Child compile(Jvm jvm, String out, int times) {
        return jvm.classPath(Build.debianJar("eclipse-jdt-core")).timeout(Duration.ofMinutes(3))
                .run("org.eclipse.jdt.internal.compiler.batch.Main", "-8", "-proc:none", "-d", out,
                        "-repeat", Integer.toString(times), "tree");
    }

    @OnJdks(from = 11)
    void h2ServesSeveralClients(Jvm jvm) {
        Jvm h2 = jvm.classPath(Build.debianJar("h2"));
        Child plain = h2.run("real.Bank");
        Child watched = h2.agent("interval=200ms,budget=slow,thread=client-0,rate=25%"
                + ",budget=clients,thread=client-*,cpu=1min").run("real.Bank");
        assertEquals(4000, watched.number("payments"));
        assertEquals(plain.stdout(), watched.stdout());

        Run run = watched.files();
        Books.assertBalanced(run);
        assertEquals(List.of("clients/client-1", "clients/client-2", "clients/client-3", "slow/client-0"),
                run.budgets().distinct("account"));
        assertEquals(List.of(), run.events().where("event", "stopped"));
    }
}
