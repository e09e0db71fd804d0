/** What an entrant writes: an ordinary loop that looks around and calls {@link Body#move}. */
public interface Robot {
    void play(Body body);
}
