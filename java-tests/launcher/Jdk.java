package launcher;

import java.nio.file.Path;
import java.util.List;

public record Jdk(int version, Path home) {
    /** The JDKs of this run, oldest first, from the lines "VERSION HOME" that scripts/test passes. */
    public static final List<Jdk> CHOSEN = System.getProperty("cpuwarden.jdks").lines()
            .map(line -> line.split(" ", 2))
            .map(words -> new Jdk(Integer.parseInt(words[0]), Path.of(words[1])))
            .toList();

    /** The path of java, jcmd and so on. */
    public String tool(String name) {
        return home.resolve("bin").resolve(name).toString();
    }
}
