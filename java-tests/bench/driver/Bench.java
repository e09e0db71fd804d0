package bench;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import launcher.Build;
import launcher.Jdk;

/** Runs the benchmarks that its arguments name, or all. scripts/bench sets the properties. */
public final class Bench {
    static final Jdk JDK = Jdk.CHOSEN.get(0);
    static final Path WORK = Path.of(System.getProperty("cpuwarden.work"));
    private static final boolean QUICK = Boolean.getBoolean("cpuwarden.quick");

    private interface Benchmark {
        void run() throws Exception;
    }

    private Bench() {}

    public static void main(String[] arguments) {
        Map<String, Benchmark> all = new LinkedHashMap<>();
        all.put("call", ApiCosts::call);
        all.put("step", ApiCosts::step);
        all.put("overshoot", Precision::overshoot);
        all.put("throttle", Precision::throttle);
        all.put("startup", FixedCosts::startup);
        all.put("attach", FixedCosts::attach);
        all.put("dump", ThreadCosts::dump);
        all.put("churn", ThreadCosts::churn);
        all.put("memory", FixedCosts::memory);
        all.put("yield", ThreadCosts::yields);
        all.put("workloads", WorkloadCosts::run);
        all.put("report", ReportCosts::run);
        List<String> names = arguments.length > 0 ? List.of(arguments) : List.copyOf(all.keySet());
        if (!all.keySet().containsAll(names)) {
            System.err.println("bench: the benchmarks are " + String.join(", ", all.keySet()));
            System.exit(2);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(
                () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));

        System.out.printf("JDK %d, %d cores%s%n%n", JDK.version(), Runtime.getRuntime().availableProcessors(),
                QUICK ? ". A quick run: these figures only show that the benchmarks work." : "");
        Table.header();
        int status = 0;
        for (String name : names) {
            try {
                all.get(name).run();
            } catch (Exception | AssertionError e) {
                Table.note(name, "failed");
                e.printStackTrace();
                status = 1;
            }
        }
        System.exit(status);
    }

    /** Picks a size for a full run or a quick one. */
    static int size(int full, int quick) {
        return QUICK ? quick : full;
    }

    static int rounds(int full) {
        return Integer.getInteger("cpuwarden.rounds", size(full, 1));
    }

    /** A file that the build made only for the benchmarks. */
    static String built(String name) {
        return Build.FOLDER.resolve(name).toString();
    }
}
