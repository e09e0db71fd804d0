/** Steps to the richest cell beside it. */
public final class Greedy implements Robot {
    @Override
    public void play(Body body) {
        while (true) {
            Body.Direction best = Body.Direction.EAST;
            for (Body.Direction step : Body.Direction.values()) {
                if (body.goldAt(step.dx, step.dy) > body.goldAt(best.dx, best.dy)) {
                    best = step;
                }
            }
            body.move(best);
        }
    }
}
