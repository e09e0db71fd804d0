package bench;

import bench.Table.Goal;
import java.util.List;

final class ApiCosts {
    private static final int SPAN_MS = Bench.size(300, 100);

    private ApiCosts() {}

    static void call() throws Exception {
        Samples[] runs = Samples.alternate(5,
                Command.java("Calls", "call", SPAN_MS).agent("api"), Command.java("Calls", "clock", SPAN_MS));
        Table.row("Empty `call` with a limit", "ns", runs[0].get("ns"), "two `getCurrentThreadCpuTime`",
                runs[1].get("ns"), Goal.ratioAtMost(0.25));
        Table.row("CPU billed for calls of about 0.1 ms", "ms", runs[0].get("billed_ns").times(1e-6),
                "the thread's clock", runs[0].get("used_ns").times(1e-6), Goal.ratioBetween(0.99, 1.01));
    }

    static void step() throws Exception {
        List<String> sizes = List.of("1 player", "10 players", "1,000 players");
        Samples[] runs = Samples.alternate(5, sizes.stream().map(size -> size.replaceAll("\\D", ""))
                .flatMap(players -> List.of(Command.java("Steps", "step", players, SPAN_MS).agent("api"),
                        Command.java("Steps", "queue", players, SPAN_MS)).stream())
                .toArray(Command[]::new));
        for (int i = 0; i < sizes.size(); i++) {
            Table.row("Yielding `step`, " + sizes.get(i), "ns", runs[2 * i].get("ns"),
                    "`SynchronousQueue` there and back", runs[2 * i + 1].get("ns"), Goal.ratioAtMost(1));
        }
        Table.row("Yielding `step`, 1,000 players", "ns", runs[4].get("ns"), "ours with 10", runs[2].get("ns"),
                Goal.ratioAtMost(1));
    }
}
