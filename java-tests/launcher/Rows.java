package launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Rows of a CSV file, as Commons CSV reads them. */
public final class Rows extends AbstractList<Row> {
    private static final CSVFormat FORMAT = CSVFormat.RFC4180.builder().setHeader().build();

    private final List<String> header;
    private final List<Row> rows;

    private Rows(List<String> header, List<Row> rows) {
        this.header = header;
        this.rows = rows;
    }

    /**
     * Fails the test on bad UTF-8, bad quoting or a row of the wrong width. A last line without its
     * line end is still being written, and is left out.
     */
    public static Rows read(Path file) {
        try {
            String text = Files.readString(file);
            CSVParser parser = CSVParser.parse(text.substring(0, text.lastIndexOf('\n') + 1), FORMAT);
            List<Row> rows = new ArrayList<>();
            for (CSVRecord row : parser) {
                assertTrue(row.isConsistent(), () -> file + " has a row of the wrong width: " + row);
                rows.add(new Row(row.toMap()));
            }
            return new Rows(parser.getHeaderNames(), rows);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<String> header() {
        return header;
    }

    public Rows where(Predicate<Row> condition) {
        return new Rows(header, rows.stream().filter(condition).toList());
    }

    public Rows where(String column, String value) {
        return where(row -> row.text(column).equals(value));
    }

    public Rows whereStarts(String column, String prefix) {
        return where(row -> row.text(column).startsWith(prefix));
    }

    public List<String> column(String column) {
        return rows.stream().map(row -> row.text(column)).toList();
    }

    public List<String> distinct(String column) {
        return column(column).stream().distinct().sorted().toList();
    }

    /** Leaves out empty cells. */
    public long sum(String column) {
        return column(column).stream().filter(cell -> !cell.isEmpty()).mapToLong(Long::parseLong).sum();
    }

    public Row only() {
        assertEquals(1, size(), () -> "rows: " + this);
        return get(0);
    }

    public Row last() {
        assertFalse(isEmpty(), "no such row");
        return get(size() - 1);
    }

    @Override
    public Row get(int index) {
        return rows.get(index);
    }

    @Override
    public int size() {
        return rows.size();
    }
}
