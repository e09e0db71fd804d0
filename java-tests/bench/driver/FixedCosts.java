package bench;

import bench.Table.Goal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import launcher.Build;

/** What it costs just to have the agent loaded. */
final class FixedCosts {
    /** Gives each of the programs' tenant threads an account that it never spends. */
    static final String ARMED = "budget=tenants,thread=tenant-*,cpu=1h";

    private static final int SETTLE_MS = 300;

    private FixedCosts() {}

    static void startup() throws Exception {
        Command empty = Command.java("Empty");
        Samples[] runs = Samples.alternate(31, empty.agent(""), empty.agent("budget=main,thread=main,cpu=1h"),
                empty.agent("api"), empty.under(Build.COMMAND.toString(), "run", "--"), empty);
        List<String> ways = List.of("accounting", "a limit", "`api`", "`cpuwarden run`");
        for (int way = 0; way < ways.size(); way++) {
            Table.row("Start and exit, " + ways.get(way), "ms", runs[way].get("wall_ms"), "no agent",
                    runs[4].get("wall_ms"), Goal.ratioAtMost(1.10));
        }
        runs = Samples.alternate(3, empty.agent(""), empty.flags(Command.JFR));
        Table.row("Start and exit, accounting", "ms", runs[0].get("wall_ms"), "JFR", runs[1].get("wall_ms"),
                Goal.NONE);
    }

    static void attach() throws Exception {
        Command idle = Command.java("Memory", 100);
        Samples[] runs = Samples.alternate(5,
                () -> idle.measure(timing(pid -> Command.of(Build.COMMAND, "attach", pid))),
                () -> idle.measure(timing(pid -> Command.of("jattach", pid, "jcmd", "JFR.start"))));
        Table.row("`cpuwarden attach`, 100 threads", "ms", runs[0].get("attach_ms"), "`JFR.start` through `jattach`",
                runs[1].get("attach_ms"), Goal.ratioAtMost(0.5));
    }

    private static Command.Observer timing(LongFunction<Command> attach) {
        return (jvm, figures) -> {
            jvm.waitFor(SETTLE_MS, TimeUnit.MILLISECONDS);
            figures.put("attach_ms", attach.apply(jvm.pid()).measure().get("wall_ms"));
        };
    }

    static void memory() throws Exception {
        int threads = Bench.size(4000, 500);
        // A heap that is touched in full, so that GC's timing adds no noise. A thread that starts in
        // the interpreter touches 76 KiB more of its stack, so the compiler's timing must not vary.
        String[] heap = {"-Xbatch", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"};
        Command few = Command.java("Memory", 0).flags(heap);
        Command many = Command.java("Memory", threads).flags(heap);
        Samples[] runs = Samples.alternate(5, few.agent(""), few.agent(ARMED), few,
                many.agent(""), many.agent(ARMED), many);
        List<String> ways = List.of("accounting", "a limit on each thread");
        for (int way = 0; way < ways.size(); way++) {
            Series fixedKib = runs[way].get("rss_kib").minus(runs[2].get("rss_kib"));
            Series allKib = runs[3 + way].get("rss_kib").minus(runs[5].get("rss_kib"));
            Table.row("Resident memory over no agent, " + ways.get(way), "KiB", fixedKib, Goal.atMost(2048));
            Table.row("The same for each of " + threads + " threads", "KiB",
                    allKib.minus(fixedKib).times(1.0 / threads), Goal.atMost(1));
        }
    }
}
