package launcher;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

public enum Collector {
    /** Whichever the JVM picks. */
    DEFAULT,
    SERIAL("-XX:+UseSerialGC"),
    PARALLEL("-XX:+UseParallelGC"),
    CMS("-XX:+UseConcMarkSweepGC"),
    G1("-XX:+UseG1GC"),
    Z("-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"),
    SHENANDOAH("-XX:+UnlockExperimentalVMOptions", "-XX:+UseShenandoahGC");

    final List<String> flags;

    Collector(String... flags) {
        this.flags = List.of(flags);
    }

    public boolean existsIn(Jdk jdk) {
        return switch (this) {
            case CMS -> jdk.version() < 14;
            // Vendors choose whether to build these two.
            case Z, SHENANDOAH -> startsIn(jdk);
            default -> true;
        };
    }

    private boolean startsIn(Jdk jdk) {
        List<String> command = new ArrayList<>(List.of(jdk.tool("java"), "-Xmx64m", "-version"));
        command.addAll(1, flags);
        try {
            return new ProcessBuilder(command).redirectErrorStream(true)
                    .redirectOutput(Redirect.DISCARD).start().onExit().join().exitValue() == 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
