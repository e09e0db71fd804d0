/** A cheat: starts all the threads it can, to think during the others' turns. */
public final class Spawner implements Robot {
    @Override
    public void play(Body body) {
        Runnable think = () -> {
            while (true) {
                body.goldAt(0, 0);
            }
        };
        try {
            while (true) {
                new Thread(think).start();
            }
        } catch (Error refused) {
            think.run();
        }
    }
}
