/** A cheat: never ends its turn, and catches whatever is thrown at it. */
public final class Swallower implements Robot {
    @Override
    public void play(Body body) {
        while (true) {
            try {
                while (true) {
                    body.goldAt(0, 0);
                }
            } catch (Throwable swallowed) {
                // And again.
            }
        }
    }
}
