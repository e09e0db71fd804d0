package launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/** A started process. Its command, stdout and stderr are files in the test's folder. */
public final class Child {
    private static final long POLL_NS = 10_000_000;
    private static final int QUOTED_CHARS = 2000;

    private final Process process;
    private final Path folder;
    private final String name;
    private volatile boolean timedOut;
    private int linesSeen;

    Child(ProcessBuilder builder, String name, Duration timeout) {
        this.folder = builder.directory().toPath();
        this.name = name;
        try {
            Files.writeString(file("command"), String.join(" ", builder.command()) + "\n");
            process = builder.redirectOutput(file("stdout").toFile())
                    .redirectError(file("stderr").toFile()).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        CompletableFuture.delayedExecutor(timeout.toMillis(), TimeUnit.MILLISECONDS).execute(() -> {
            timedOut = process.isAlive();
            kill();
        });
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** All output so far. */
    public String stdout() {
        return read("stdout");
    }

    public String stderr() {
        return read("stderr");
    }

    /** The lines of stderr that start with "cpuwarden: ". */
    public List<String> agentMessages() {
        return stderr().lines().filter(line -> line.startsWith("cpuwarden: ")).toList();
    }

    /** The value in the last line "key=value" of stdout. */
    public String value(String key) {
        return stdout().lines().filter(line -> line.startsWith(key + "="))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> failure("printed no " + key + "="))
                .substring(key.length() + 1);
    }

    public long number(String key) {
        return Long.parseLong(value(key));
    }

    /** Waits for the end, and fails the test if that was the time-out. */
    public int exitCode() {
        int code = process.onExit().join().exitValue();
        if (timedOut) {
            throw failure("timed out");
        }
        return code;
    }

    public Child expectExit(int expected) {
        if (exitCode() != expected) {
            throw failure("exited with " + exitCode() + ", not " + expected);
        }
        return this;
    }

    /** Waits for a line of stdout that contains a match, after the one that it last returned. */
    public String awaitLine(String regex) {
        Pattern pattern = Pattern.compile(regex);
        await("a line with " + regex, () -> {
            List<String> lines = wholeLines();
            while (linesSeen < lines.size()) {
                if (pattern.matcher(lines.get(linesSeen++)).find()) {
                    return true;
                }
            }
            return false;
        });
        return wholeLines().get(linesSeen - 1);
    }

    /** Polls a condition, and fails the test if the child ends first. */
    public void await(String what, BooleanSupplier condition) {
        while (true) {
            boolean wasAlive = isAlive();
            if (condition.getAsBoolean()) {
                return;
            }
            if (!wasAlive) {
                throw failure("exited with " + exitCode() + " before " + what);
            }
            LockSupport.parkNanos(POLL_NS);
        }
    }

    /** Writes a line to stdin. */
    public Child send(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
            return this;
        } catch (IOException e) {
            throw failure("takes no input: " + e.getMessage());
        }
    }

    /** Sends SIGTERM. */
    public Child terminate() {
        process.toHandle().destroy();
        return this;
    }

    /** Sends SIGKILL to the child and its descendants, and waits for the child to end. */
    public void kill() {
        if (isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
    }

    /** This child's run folder under the default out=. */
    public Run files() {
        return files("cpuwarden");
    }

    /** This child's run folder under out=OUT. */
    public Run files(String out) {
        return Run.allIn(folder.resolve(out)).stream()
                .filter(run -> run.fact("pid").equals(Long.toString(pid())))
                .findFirst().orElseThrow(() -> failure("made no run folder in " + out));
    }

    private List<String> wholeLines() {
        String text = stdout();
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    private Path file(String suffix) {
        return folder.resolve(name + "." + suffix);
    }

    private String read(String suffix) {
        try {
            return new String(Files.readAllBytes(file(suffix)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private AssertionError failure(String what) {
        return new AssertionError(name + " " + (timedOut ? "timed out" : what)
                + "\n--- stdout\n" + tail(stdout()) + "--- stderr\n" + tail(stderr()));
    }

    private static String tail(String text) {
        return text.substring(Math.max(0, text.length() - QUOTED_CHARS));
    }
}
