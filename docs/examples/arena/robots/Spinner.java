/** A cheat: never ends its turn. */
public final class Spinner implements Robot {
    @Override
    public void play(Body body) {
        while (true) {
            body.goldAt(0, 0);
        }
    }
}
