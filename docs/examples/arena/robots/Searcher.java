import io.cpuwarden.Cpu;

/** Looks ever further ahead, up to its horizon, for as long as the turn's CPU lasts. */
public final class Searcher implements Robot {
    private static final Body.Direction[] DIRECTIONS = Body.Direction.values();
    private static final int HORIZON = 5;

    private final boolean[][] visited = new boolean[2 * HORIZON + 1][2 * HORIZON + 1];

    @Override
    public void play(Body body) {
        while (true) {
            Body.Direction best = null;
            long lastCostNanos = 0;
            // Each level costs up to four times the one before.
            for (int depth = 1; depth <= HORIZON && Cpu.remainingNanos() > 4 * lastCostNanos; depth++) {
                long startNanos = Cpu.nanos();
                best = bestFirstStep(body, depth);
                lastCostNanos = Cpu.nanos() - startNanos;
            }
            body.move(best);
        }
    }

    private Body.Direction bestFirstStep(Body body, int depth) {
        Body.Direction best = null;
        int most = -1;
        for (Body.Direction step : DIRECTIONS) {
            int gold = mostGold(body, step.dx, step.dy, depth);
            if (gold > most) {
                most = gold;
                best = step;
            }
        }
        return best;
    }

    /** Nearer gold counts for more. */
    private int mostGold(Body body, int dx, int dy, int depth) {
        if (depth == 0 || visited[HORIZON + dy][HORIZON + dx]) {
            return 0;
        }
        int most = 0;
        visited[HORIZON + dy][HORIZON + dx] = true;
        for (Body.Direction step : DIRECTIONS) {
            most = Math.max(most, mostGold(body, dx + step.dx, dy + step.dy, depth - 1));
        }
        visited[HORIZON + dy][HORIZON + dx] = false;
        return most + (HORIZON + depth) * body.goldAt(dx, dy);
    }
}
