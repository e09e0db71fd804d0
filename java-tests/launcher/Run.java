package launcher;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** One run's folder. Each call reads the file again, so it also serves while the JVM lives. */
public record Run(Path folder) {
    /** The run folders under an out= folder, oldest first. */
    public static List<Run> allIn(Path out) {
        return Stream.of(Objects.requireNonNullElse(out.toFile().listFiles(), new File[0]))
                .map(File::toPath)
                .filter(path -> !Files.isSymbolicLink(path) && Files.exists(path.resolve("run.csv")))
                .sorted().map(Run::new).toList();
    }

    public Rows csv(String fileName) {
        return Rows.read(folder.resolve(fileName));
    }

    public Rows jvm() {
        return csv("jvm.csv");
    }

    public Rows threads() {
        return csv("threads.csv");
    }

    public Rows budgets() {
        return csv("budgets.csv");
    }

    public Rows events() {
        return csv("events.csv");
    }

    /** A value of run.csv, or "". */
    public String fact(String key) {
        Rows rows = csv("run.csv").where("key", key);
        return rows.isEmpty() ? "" : rows.last().text("value");
    }
}
