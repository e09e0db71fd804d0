package soak;

import common.Work;
import io.cpuwarden.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Ends the JVM in the middle of a storm. Arguments: the way, and the delay in ms. */
public final class Exit {
    private static final int STATUS = 7;

    private Exit() {}

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("begun");
        Storm.begin();
        Thread.sleep(Long.parseLong(arguments[1]));
        switch (arguments[0]) {
        case "RETURN":
            return;
        case "EXIT":
            System.exit(STATUS);
            break;
        case "HALT":
            Runtime.getRuntime().halt(STATUS);
            break;
        case "MID_STOP":
            Work.start("runaway", new Runaway(Runaway.Kind.SWALLOWS)::run);
            Thread.sleep(Chores.random(12));
            System.exit(STATUS);
            break;
        case "MID_PAUSE":
            Budget.builder("last").build().start(new Runaway(Runaway.Kind.HAS_A_HELPER)).step(Duration.ofMillis(2));
            Work.start("crawler", Work::spinForever);
            Thread.sleep(20);
            return;
        case "SPENT":
            Work.start("fatal", Work::spinForever);
            break;
        case "OUT_OF_MEMORY":
            for (List<long[]> hoard = new ArrayList<>();;) {
                hoard.add(new long[10_000]);
            }
        default:
            break;
        }
        Thread.sleep(Long.MAX_VALUE);
    }
}
