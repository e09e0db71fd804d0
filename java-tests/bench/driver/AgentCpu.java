package bench;

import java.time.Instant;
import java.util.Map;
import launcher.Rows;
import launcher.Run;

/** Adds the CPU of the agent's threads, in the dumps between the from_ms and to_ms that a run prints. */
record AgentCpu(Command command) implements Samples.Side {
    @Override
    public Map<String, Double> measure() throws Exception {
        Map<String, Double> figures = command.measure();
        Rows dumps = new Run(Bench.WORK.resolve("cpuwarden/latest")).jvm().where(dump -> {
            long endMs = Instant.parse(dump.text("time")).toEpochMilli();
            return endMs - dump.number("interval_ns") / 1e6 >= figures.get("from_ms")
                    && endMs <= figures.get("to_ms");
        });
        double agentNs = dumps.sum("agent_cpu_ns");
        figures.put("dump_us", agentNs / 1e3 / dumps.size());
        figures.put("limiter_pct", 100 * agentNs / dumps.sum("interval_ns"));
        return figures;
    }
}
