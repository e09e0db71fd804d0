package budgets;

import common.Work;

/** Uses the given milliseconds of CPU on the main thread. */
public final class Burn {
    private Burn() {}

    public static void main(String[] arguments) {
        Work.burnMs(Long.parseLong(arguments[0]));
        System.out.println("finished");
    }
}
