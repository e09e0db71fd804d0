package bench;

import bench.Table.Goal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import launcher.Build;

final class ReportCosts {
    private static final double MIB = 1 << 20;
    private static final int THREADS = 1000;

    private ReportCosts() {}

    static void run() throws Exception {
        int wantedMib = Bench.size(1024, 16);
        int trialDumps = 100;
        // Later rows are a little longer, so the estimate errs on the large side.
        double mib = writeRun((int) Math.ceil(trialDumps * wantedMib / writeRun(trialDumps)));
        Command report = Command.of(Build.COMMAND, "report", "big/latest", "-o", "page.html");
        Samples[] runs = Samples.alternate(3, () -> report.measure(ReportCosts::watchMemory),
                Command.of("awk", "-F,", "{ cpu[$7] += $12 }", "big/latest/threads.csv"));
        Table.row("`report -o` on " + Math.round(mib) + " MiB", "s", runs[0].get("wall_ms").times(1e-3),
                "`awk` summing one column", runs[1].get("wall_ms").times(1e-3), Goal.atMost(10));
        Table.row("Its peak memory", "MiB", runs[0].get("peak_mib"), Goal.atMost(100));
        Table.row("Its page", "MiB", new Series(new double[] {Files.size(Bench.WORK.resolve("page.html")) / MIB}),
                Goal.atMost(5));
    }

    /** Returns the size of threads.csv in MiB. */
    private static double writeRun(int dumps) throws Exception {
        Command.of(Bench.built("tests/cli/big_run"), "out=big,keep=all,summary=none", dumps, THREADS).measure();
        return Files.size(Bench.WORK.resolve("big/latest/threads.csv")) / MIB;
    }

    private static void watchMemory(Process process, Map<String, Double> figures) throws InterruptedException {
        do {
            try {
                Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                        .filter(line -> line.startsWith("VmHWM:"))
                        .forEach(line -> figures.put("peak_mib", Long.parseLong(line.replaceAll("\\D", "")) / 1024.0));
            } catch (IOException ended) {
                return;
            }
        } while (!process.waitFor(20, TimeUnit.MILLISECONDS));
    }
}
