import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import launcher.Rows;
import launcher.Run;

/** Keeps a link to every part of a run's files, so that they can be summed after the agent has removed them. */
final class Archive implements AutoCloseable {
    private final ScheduledExecutorService keeper = Executors.newSingleThreadScheduledExecutor();
    private final Run run;
    private final Path folder;

    Archive(Run run, Path folder) throws IOException {
        this.run = run;
        this.folder = Files.createDirectory(folder);
        keeper.scheduleWithFixedDelay(this::linkAll, 0, 50, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        keeper.shutdown();
    }

    List<Path> parts(String table) {
        return Storm.list(folder).stream().filter(file -> file.getFileName().toString().startsWith(table)).toList();
    }

    long sum(String table, ToLongFunction<Rows> figure) {
        return parts(table).stream().map(Rows::read).mapToLong(figure).sum();
    }

    /** A part can be removed as soon as it has its number, so it is linked while open, and named by its inode. */
    synchronized void linkAll() {
        Path link = folder.resolve("new");
        for (Path file : Storm.list(run.folder())) {
            String name = file.getFileName().toString();
            try {
                if (name.matches("(jvm|threads|events)\\..*csv")) {
                    Files.createLink(link, file);
                    String kept = name.replaceAll("\\..*", "-") + Files.getAttribute(link, "unix:ino");
                    Files.move(link, folder.resolve(kept)); // does nothing if that is the same file
                    Files.deleteIfExists(link);
                }
            } catch (NoSuchFileException rotated) {
                // It is seen under its new name, or was under its old one.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
