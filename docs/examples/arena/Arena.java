import io.cpuwarden.Budget;
import io.cpuwarden.Player;
import io.cpuwarden.StopError;
import io.cpuwarden.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Robots take turns to collect gold. One that is still thinking when its turn ends is paused and
 * does not move; one that has used up its CPU for the match is out.
 *
 * <pre>java -agentpath:/path/to/libcpuwarden.so=api -cp cpuwarden.jar:. Arena [ROBOT...]</pre>
 */
public final class Arena {
    private static final String[] EVERYONE = {"Searcher", "Greedy", "Spinner", "Swallower", "Spawner"};
    private static final int ROUNDS = 80;
    private static final Duration TURN_CPU = Duration.ofMillis(5);
    private static final Duration MATCH_CPU = Duration.ofMillis(250);
    private static final Duration WARMUP_CPU = Duration.ofMillis(50);

    private Arena() {}

    private static final class Entrant {
        final Body body;
        final Budget budget;
        final Player player;
        Turn.Outcome lastOutcome;
        int moves;

        Entrant(String name, Body body) {
            RobotLoader loader = new RobotLoader(name);
            this.body = body;
            budget = Budget.builder(name).guest(loader).cpu(MATCH_CPU).warmup(WARMUP_CPU).maxThreads(4).build();
            // Its constructor and initialiser are the robot's code too, so they run in its turns.
            player = budget.start(() -> loader.newRobot().play(body));
        }

        void takeTurn() {
            lastOutcome = player.step(TURN_CPU).outcome();
            if (lastOutcome == Turn.Outcome.YIELDED) {
                body.carryOutMove();
                moves++;
            }
        }
    }

    public static void main(String[] names) {
        // The helper threads of a stopped robot die of a StopError, which is no news.
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            if (!(error instanceof StopError)) {
                error.printStackTrace();
            }
        });
        int[][] board = Body.newBoard();
        List<Entrant> entrants = new ArrayList<>();
        for (String name : names.length > 0 ? names : EVERYONE) {
            entrants.add(new Entrant(name, new Body(board, entrants.size())));
        }
        for (int round = 0; round < ROUNDS; round++) {
            entrants.forEach(Entrant::takeTurn);
        }

        entrants.sort(Comparator.comparingInt(entrant -> -entrant.body.gold()));
        System.out.printf("%d rounds. CPU for each robot: %d ms a turn, %d ms in all, after %d ms to warm up.%n%n",
                ROUNDS, TURN_CPU.toMillis(), MATCH_CPU.toMillis(), WARMUP_CPU.toMillis());
        System.out.printf("%-10s %5s %6s %7s  %s%n", "robot", "gold", "moves", "cpu ms", "last turn");
        for (Entrant entrant : entrants) {
            System.out.printf("%-10s %5d %6d %7d  %s%n", entrant.budget.name(), entrant.body.gold(),
                    entrant.moves, entrant.budget.usage().cpu().toMillis(), entrant.lastOutcome);
            entrant.budget.close();
        }
        System.out.println();
    }
}
