import io.cpuwarden.Cpu;
import java.util.Random;

/** A robot's place on a board of gold, whose edges wrap. Only one robot runs at a time. */
public final class Body {
    public enum Direction {
        NORTH(0, -1), EAST(1, 0), SOUTH(0, 1), WEST(-1, 0);

        public final int dx;
        public final int dy;

        Direction(int dx, int dy) {
            this.dx = dx;
            this.dy = dy;
        }
    }

    private static final int SIZE = 24;

    private final int[][] board;
    private Direction wish;
    private int x;
    private int y;
    private int gold;

    Body(int[][] board, int seat) {
        this.board = board;
        x = y = 5 * seat;
    }

    static int[][] newBoard() {
        Random random = new Random(1);
        int[][] board = new int[SIZE][];
        for (int row = 0; row < SIZE; row++) {
            board[row] = random.ints(SIZE, 0, 10).toArray();
        }
        return board;
    }

    /** The gold in a cell, counted from the robot's own. */
    public int goldAt(int dx, int dy) {
        return board[Math.floorMod(y + dy, SIZE)][Math.floorMod(x + dx, SIZE)];
    }

    /** Ends the turn, and returns in the next. */
    public void move(Direction direction) {
        wish = direction;
        Cpu.endTurn();
    }

    public int gold() {
        return gold;
    }

    /** The arena does this between turns, so that no pause or stop can leave it half done. */
    void carryOutMove() {
        if (wish != null) {
            x = Math.floorMod(x + wish.dx, SIZE);
            y = Math.floorMod(y + wish.dy, SIZE);
            gold += board[y][x];
            board[y][x] = 0;
        }
    }
}
