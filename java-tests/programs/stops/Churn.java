package stops;

import common.Work;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import javax.management.ObjectName;

/** Stops many guests in three rounds, and after each prints what could leak or slow down. */
public final class Churn {
    private static final int ROUNDS = 3;
    private static final String[] NAMES = {"job", "resister", "sleeper", "job"};
    private static volatile long sink;

    private Churn() {}

    /** The argument is the number of stops. */
    public static void main(String[] arguments) throws Exception {
        Host.warmUp();
        Work.Body[] guests = {
            () -> work(Long.MAX_VALUE),
            () -> GuestLoops.swallow(() -> work(Long.MAX_VALUE)),
            () -> GuestLoops.swallow(() -> Thread.sleep(Long.MAX_VALUE)),
            Work::spinForever,
        };
        int missed = 0;
        printState(0);
        for (int round = 1; round <= ROUNDS; round++) {
            for (int i = 0; i < Integer.parseInt(arguments[0]) / ROUNDS; i++) {
                int kind = i % guests.length;
                String outcome = new Host(NAMES[kind], guests[kind]).outcome();
                System.err.print(outcome.equals("stopped") ? "" : kind + ": " + outcome + "\n");
                missed += outcome.equals("stopped") ? 0 : 1;
            }
            printState(round);
        }
        Work.print("missed", missed);
    }

    /** Both the host and the guests run this. */
    private static void work(long turns) {
        long value = sink;
        for (long i = 0; i < turns; i++) {
            value = mix(value) + i;
        }
        sink = value;
    }

    private static long mix(long value) {
        return value * 6364136223846793005L + (value >>> 29);
    }

    private static void printState(int round) throws Exception {
        long bestNs = Long.MAX_VALUE;
        for (int i = 0; i < 100; i++) {
            long startNs = Work.cpuNs();
            work(500_000);
            bestNs = Math.min(bestNs, Work.cpuNs() - startNs);
        }
        Work.print("workNs" + round, bestNs);
        String histogram = diagnose("gcClassHistogram");
        Work.print("errors" + round, instances(histogram, "io.cpuwarden.StopError"));
        Work.print("threads" + round, instances(histogram, "java.lang.Thread"));
        Work.print("references" + round, diagnose("threadPrint").replaceAll("(?s).*JNI global ref\\w*: (\\d+).*", "$1"));
        Work.print("files" + round, Paths.get("/proc/self/fd").toFile().list().length);
        Work.print("timers" + round, Files.readAllLines(Paths.get("/proc/self/timers")).size() / 4);
        Work.print("residentKiB" + round, String.join("\n", Files.readAllLines(Paths.get("/proc/self/status")))
                .replaceAll("(?s).*RssAnon:\\s*(\\d+).*", "$1"));
    }

    private static String instances(String histogram, String className) {
        for (String line : histogram.split("\n")) {
            String[] cells = line.trim().split("\\s+");
            if (cells.length > 3 && cells[3].equals(className)) {
                return cells[1];
            }
        }
        return "0";
    }

    private static String diagnose(String command) throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), command,
                new Object[] {new String[0]}, new String[] {String[].class.getName()});
    }
}
