package launcher;

import java.nio.file.Path;

/** Where the things under test are. scripts/test sets the properties. */
public final class Build {
    public static final Path ROOT = Path.of(System.getProperty("cpuwarden.root"));
    public static final Path FOLDER = Path.of(System.getProperty("cpuwarden.build"));
    public static final Path AGENT = FOLDER.resolve("agent/libcpuwarden.so");
    public static final Path JAR = FOLDER.resolve("agent/cpuwarden.jar");
    public static final Path COMMAND = FOLDER.resolve("agent/cli/cpuwarden");
    public static final Path PROGRAMS = FOLDER.resolve("java-tests/programs");
    public static final Path PROGRAMS_21 = FOLDER.resolve("java-tests/programs21");

    private Build() {}

    /** The classes of docs/examples/NAME/. */
    public static Path example(String name) {
        return FOLDER.resolve("java-tests/examples").resolve(name);
    }

    public static Path debianJar(String name) {
        return Path.of("/usr/share/java", name + ".jar");
    }
}
