package launcher;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;

public record Row(Map<String, String> cells) {
    public String text(String column) {
        assertTrue(cells.containsKey(column), () -> "no column " + column + " in " + this);
        return cells.get(column);
    }

    /** Fails the test if the cell is empty. */
    public long number(String column) {
        assertFalse(text(column).isEmpty(), () -> column + " is unknown in " + this);
        return Long.parseLong(text(column));
    }

    public double decimal(String column) {
        return Double.parseDouble(text(column));
    }

    @Override
    public String toString() {
        return cells.toString();
    }
}
