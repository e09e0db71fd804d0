package bench;

import bench.Table.Goal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import launcher.Jdk;

/** Costs that grow with the number of threads. */
final class ThreadCosts {
    private ThreadCosts() {}

    static void dump() throws Exception {
        int intervals = Bench.size(3, 2);
        for (int threads : new int[] {100, 1000, 10_000}) {
            // Long enough for each busy thread to run in each interval.
            int intervalMs = threads < 10_000 ? 100 : 400;
            for (int busyPct : new int[] {1, 100}) {
                int busy = threads * busyPct / 100;
                Samples[] runs = Samples.alternate(3,
                        new AgentCpu(Command.java("Dump", "agent", threads, busy, intervalMs, intervals)
                                .agent("interval=" + intervalMs + "ms")),
                        Command.java("Dump", "poll", threads, busy, intervalMs, intervals));
                Goal goal = busyPct == 100 ? Goal.ratioAtMost(1 / 2.0)
                        : threads == 10_000 ? Goal.ratioAtMost(1 / 20.0) : Goal.NONE;
                Table.row(String.format(Locale.ROOT, "One dump of %,d threads, %d%% busy", threads, busyPct), "µs",
                        runs[0].get("dump_us"), "`ThreadMXBean` poll", runs[1].get("poll_us"), goal);
            }
        }
    }

    static void churn() throws Exception {
        int threads = Bench.size(100_000, 3000);
        Command churn = Command.java("Churn", threads);
        Samples.Side[] sides = {churn.agent("").withCpu(), churn.withCpu(), churn.agent(FixedCosts.ARMED).withCpu()};
        String work = String.format(Locale.ROOT, "Starting and ending %,d threads", threads);
        for (String clock : List.of("wall", "cpu")) {
            Samples[] runs = clock.equals("wall") ? Samples.alternate(3, sides) : Samples.together(3, sides);
            String key = clock + "_ms";
            Table.row(work + ", " + clock, "ms", runs[0].get(key), "no agent", runs[1].get(key),
                    Goal.ratioAtMost(1.05));
            Table.row("The same with a limit on each", "ms", runs[2].get(key), "no agent", runs[1].get(key),
                    Goal.NONE);
        }
    }

    static void yields() throws Exception {
        Optional<Jdk> jdk = Jdk.CHOSEN.stream().filter(found -> found.version() >= 21).findFirst();
        if (jdk.isEmpty()) {
            Table.note("Virtual `Thread.yield()`", "needs JDK 21");
            return;
        }
        Command yields = Command.java(jdk.get(), "Yields", Bench.size(400, 100));
        Samples[] runs = Samples.alternate(5, yields.agent(""), yields.agent(FixedCosts.ARMED),
                yields.flags("-agentpath:" + Bench.built("java-tests/libempty_agent.so")), yields);
        List<String> ways = List.of("accounting", "under a limit");
        for (int way = 0; way < ways.size(); way++) {
            String work = "Virtual `Thread.yield()` on JDK " + jdk.get().version() + ", " + ways.get(way);
            Table.row(work, "ns", runs[way].get("ns"), "empty JVMTI agent", runs[2].get("ns"),
                    Goal.ratioAtMost(1.25));
            Table.row(work, "ns", runs[way].get("ns"), "no agent", runs[3].get("ns"), Goal.NONE);
        }
    }
}
