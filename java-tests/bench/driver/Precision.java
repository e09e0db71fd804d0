package bench;

import bench.Table.Goal;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** How closely stops and pauses keep to their limits. */
final class Precision {
    private static final int THROTTLED_MS = Bench.size(4000, 2100);

    private Precision() {}

    static void overshoot() throws Exception {
        int trials = Bench.size(200, 20);
        String rules = IntStream.rangeClosed(2, 6)
                .mapToObj("budget=ms%1$d,thread=guest-%1$d,cpu=%1$dms"::formatted).collect(Collectors.joining(","));
        List<String> ways = List.of("options", "`call`", "`PREEMPTED`", "attach with `best-effort`");
        String watchdog = Bench.JDK.version() < 20 ? "`Thread.stop` watchdog" : "watchdog's flag in the loop";
        for (int spinners : new int[] {0, 6}) {
            Samples[] runs = Samples.alternate(3,
                    Command.java("Overshoot", "options", trials, spinners).agent(rules),
                    Command.java("Overshoot", "call", trials, spinners).agent("api"),
                    Command.java("Overshoot", "step", trials, spinners).agent("api"),
                    () -> Command.java("Overshoot", "options", trials, spinners)
                            .measure(Command.attaching("best-effort," + rules)),
                    Command.java("Overshoot", 10, trials, spinners),
                    Command.java("Overshoot", 1, trials, spinners));
            for (int way = 0; way < ways.size(); way++) {
                String work = ways.get(way) + (spinners == 0 ? ", idle" : ", 6 spinners");
                for (String rank : List.of("p50", "p99")) {
                    String key = rank + "_us";
                    boolean hasGoal = rank.equals("p99");
                    Table.row("Overshoot " + rank + ", " + work, "µs", runs[way].get(key), watchdog + ", 10 ms",
                            runs[4].get(key), hasGoal ? Goal.ratioAtMost(1 / 10.0) : Goal.NONE);
                    Table.row("Overshoot " + rank + ", " + work, "µs", runs[way].get(key), watchdog + ", 1 ms",
                            runs[5].get(key), hasGoal ? Goal.ratioAtMost(1 / 3.0) : Goal.NONE);
                }
                Table.row("Early, " + work, "trials",
                        new Series(new double[] {runs[way].get("early").stream().sum()}), Goal.atMost(0));
            }
        }
    }

    static void throttle() throws Exception {
        Command guest = Command.java("Throttle", THROTTLED_MS);
        Samples[] runs = Samples.alternate(3, new AgentCpu(guest.agent("budget=slow,thread=guest,rate=25%")),
                () -> guest.measure(Precision::limitFromOutside), Command.java("Throttle", THROTTLED_MS / 4));
        Table.row("Share at `rate=25%`", "%", runs[0].get("share_pct"), "`cpulimit`", runs[1].get("share_pct"),
                new Goal("ours 24.75 to 25.25", (ours, ratio) -> Math.abs(ours - 25) <= 0.25));
        Table.row("Longest stall", "ms", runs[0].get("stall_ms"), "`cpulimit`", runs[1].get("stall_ms"),
                Goal.atMost(40));
        Table.row("Throttled guest's work per ms of CPU", "units", runs[0].get("work_per_cpu_ms"), "no agent",
                runs[2].get("work_per_cpu_ms"), new Goal("ratio ≥ 0.93", (ours, ratio) -> ratio >= 0.93));
        Table.row("Throttler's own CPU", "% of a core", runs[0].get("limiter_pct"), "`cpulimit`",
                runs[1].get("limiter_pct"), Goal.atMost(1));
    }

    private static void limitFromOutside(Process jvm, Map<String, Double> figures) throws Exception {
        Process limiter = new ProcessBuilder("cpulimit", "--limit", "25", "--pid", Long.toString(jvm.pid()))
                .redirectErrorStream(true).redirectOutput(Redirect.DISCARD).start();
        try {
            jvm.waitFor(1, TimeUnit.SECONDS);
            long startNs = System.nanoTime();
            long startCpuNs = cpuNs(limiter);
            jvm.waitFor(THROTTLED_MS, TimeUnit.MILLISECONDS);
            figures.put("limiter_pct", 100.0 * (cpuNs(limiter) - startCpuNs) / (System.nanoTime() - startNs));
            jvm.waitFor(1, TimeUnit.MINUTES);
        } finally {
            limiter.destroy();
        }
    }

    private static long cpuNs(Process process) throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/" + process.pid() + "/schedstat")).split(" ")[0]);
    }
}
