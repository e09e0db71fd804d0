import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

class RateTest {
    private static final long WINDOW_NS = 3000 * MS;
    private static final int MOST_SAMPLES = 100;

    private record Sample(long wallNs, long singleNs, long teamNs) {}

    /**
     * A busy machine can give a guest less than its rate, so this waits for three seconds in which
     * both got theirs. More than the rate is wrong at any time.
     */
    @OnJdks
    void ratesHoldWithinOnePercent(Jvm jvm) {
        Child child = jvm.agent("budget=single,thread=single,rate=25%"
                + ",budget=team,thread=team-*,shared,rate=30%,period=10ms").start("budgets.Throttled");
        List<Sample> samples = new ArrayList<>();
        int first = 0;
        boolean singleHeld = false;
        boolean teamHeld = false;
        while (!singleHeld || !teamHeld) {
            Sample now = parse(child.awaitLine("^sample"));
            samples.add(now);
            while (first + 1 < samples.size() && now.wallNs - samples.get(first + 1).wallNs >= WINDOW_NS) {
                first++;
            }
            Sample then = samples.get(first);
            long wallNs = now.wallNs - then.wallNs;
            if (wallNs >= WINDOW_NS) {
                singleHeld |= holds(0.25 * wallNs, now.singleNs - then.singleNs, "single");
                teamHeld |= holds(0.30 * wallNs, now.teamNs - then.teamNs, "team");
                if (samples.size() == MOST_SAMPLES) {
                    assumeCoresWereFree(child.files());
                    fail("never on target: " + then + " to " + now);
                }
            }
        }

        Run run = child.send("end").expectExit(0).files();
        Books.assertBalanced(run);
        assertAtLeast(500 * MS, run.threads().where("name", "single").sum("throttled_ns"), "thread paused");
        assertAtLeast(500 * MS, run.budgets().where("account", "team").sum("throttled_ns"), "team paused");
        assertEquals(3, run.budgets().where("account", "team").get(1).number("threads"));
        for (String member : List.of("team-1", "team-2", "team-3")) {
            assertAtLeast(50 * MS, run.threads().where("name", member).sum("cpu_ns"), member + "'s share");
        }
    }

    private static void assumeCoresWereFree(Run run) {
        Rows single = run.threads().where("name", "single");
        assumeTrue(single.sum("runqueue_ns") < single.sum("cpu_ns"),
                "the guests stayed under their rates, but waited for a core longer than they ran");
    }

    private static Sample parse(String line) {
        long[] numbers = Stream.of(line.split(" ")).skip(1).mapToLong(Long::parseLong).toArray();
        return new Sample(numbers[0], numbers[1], numbers[2]);
    }

    /** The slack is for a pause that came late at the window's end, and whose debt is not yet paid. */
    private static boolean holds(double targetNs, long usedNs, String who) {
        assertAtMost(1.01 * targetNs + 60 * MS, usedNs, who);
        return Math.abs(usedNs - targetNs) <= 0.01 * targetNs;
    }
}
