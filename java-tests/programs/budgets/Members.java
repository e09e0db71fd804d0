package budgets;

import common.Work;

/** Threads that come by their accounts in every way that the rules allow. */
public final class Members {
    private Members() {}

    public static void main(String[] arguments) throws InterruptedException {
        for (String name : new String[] {"job-1", "job-2", "job-exempt", "job-first", "JOB-3",
                "team-a", "team-b", "twin", "twin", "outsider"}) {
            work(null, name);
        }

        Work.start("job-parent", () -> {
            work(null, "job-child");
            Work.start("helper", () -> work(null, "grandchild")).join();
        }).join();

        Work.start("newcomer", () -> {
            Work.burnMs(40);
            Thread.currentThread().setName("job-renamed");
            Work.burnMs(20);
        }).join();
        Work.start("job-leaver", () -> {
            Thread.currentThread().setName("gone");
            Work.burnMs(10);
            Thread.currentThread().setName("job-fresh");
            Work.burnMs(10);
        }).join();

        ThreadGroup arena = new ThreadGroup("arena");
        ThreadGroup red = new ThreadGroup(arena, "red");
        work(arena, "referee");
        work(red, "red-1");
        work(red, "red-2");
        work(new ThreadGroup(red, "scouts"), "red-scout");
        work(new ThreadGroup(arena, "blue"), "blue-1");
        work(new ThreadGroup(arena, "staff"), "cleaner");
    }

    private static void work(ThreadGroup group, String name) throws InterruptedException {
        Work.start(group, name, () -> Work.burnMs(10)).join();
    }
}
