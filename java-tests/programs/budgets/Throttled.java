package budgets;

import common.Work;
import java.util.stream.Stream;

/** One spinner and a team of three. It prints "sample WALL SINGLE TEAM", in ns, until stdin has a line. */
public final class Throttled {
    private Throttled() {}

    public static void main(String[] arguments) throws Exception {
        Work.burnMs(1);
        Thread single = Work.start("single", Work::spinForever);
        Thread[] team = Stream.of("team-1", "team-2", "team-3")
                .map(name -> Work.start(name, Work::spinForever)).toArray(Thread[]::new);
        while (System.in.available() == 0) {
            Thread.sleep(100);
            long teamNs = Stream.of(team).mapToLong(Work::cpuNs).sum();
            long singleNs = Work.cpuNs(single);
            long wallNs = System.nanoTime();
            System.out.println("sample " + wallNs + " " + singleNs + " " + teamNs);
        }
    }
}
