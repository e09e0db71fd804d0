import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import launcher.Child;
import launcher.Jdk;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Run;

/** JVMs that end in mid-storm neither crash nor hang, and leave whole files. */
class ExitTest {
    private enum Way {
        RETURN(0), EXIT(7), HALT(7), SIGTERM(143), MID_STOP(7), MID_PAUSE(0), SPENT(124), OUT_OF_MEMORY(1);

        final int status;

        Way(int status) {
            this.status = status;
        }
    }

    private static final List<String> COLLECTORS = List.of("-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC");
    private static final int LONGEST_DELAY_MS = 400;

    @OnJdks
    void atRandomMoments(Jvm jvm) throws InterruptedException {
        int total = Integer.getInteger("cpuwarden.exits");
        int place = Jdk.CHOSEN.indexOf(jvm.jdk());
        for (int i = total * place / Jdk.CHOSEN.size(); i < total * (place + 1) / Jdk.CHOSEN.size(); i++) {
            exit(jvm.flags(COLLECTORS.get(i % COLLECTORS.size())), Way.values()[i % Way.values().length], "run" + i);
        }
    }

    private static void exit(Jvm jvm, Way way, String out) throws InterruptedException {
        int delayMs = ThreadLocalRandom.current().nextInt(LONGEST_DELAY_MS);
        Child child = Storm.prepare(jvm).agent("out=" + out + "," + Storm.OPTIONS
                + ",budget=crawlers,thread=crawler,rate=0.1%,budget=fatal,thread=fatal,cpu=2ms,action=exit")
                .start("soak.Exit", way.name(), Integer.toString(delayMs));
        Storm storm = new Storm(jvm, child);
        if (way == Way.SIGTERM) {
            // Earlier, the signal ends the process before the JVM knows of it.
            storm.await("main", () -> child.stdout().contains("begun"));
            Thread.sleep(delayMs);
            child.terminate();
        }
        String what = out + ", " + way + " after " + delayMs + " ms";
        storm.await("the end of " + what, () -> !child.isAlive());
        assertEquals(way.status, child.exitCode(), () -> what + "\n" + child.stdout() + child.stderr());
        Run run = child.files(out);
        storm.assertReadable(run);
        assertFalse(run.jvm().isEmpty(), what);
        assertTrue(jvm.folder().resolve("summary.txt").toFile().delete(), what + " wrote no summary");
    }
}
