package bench;

import common.Work;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Prints the resident memory after the first dump. Argument: the number of idle threads. */
public final class Memory {
    private Memory() {}

    public static void main(String[] arguments) throws InterruptedException, IOException {
        Crowd.startIdle(Integer.parseInt(arguments[0]));
        Thread.sleep(1100);
        for (String line : Files.readAllLines(Paths.get("/proc/self/smaps_rollup"))) {
            if (line.startsWith("Rss:")) {
                Work.print("rss_kib", line.replaceAll("\\D", ""));
            }
        }
    }
}
