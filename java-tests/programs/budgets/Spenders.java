package budgets;

import common.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Guests that meet their totals. It prints "NAME=finished" or "NAME=CLASS_OF_WHAT_WAS_THROWN". */
public final class Spenders {
    private static final Map<String, String> OUTCOMES = new ConcurrentHashMap<>();
    private static volatile Thread helper;

    private Spenders() {}

    public static void main(String[] arguments) throws InterruptedException {
        Work.burnMs(1);
        List<Thread> guests = new ArrayList<>();
        guests.add(guest("cpu-runaway", Work::spinForever));
        guests.add(guest("cpu-honest", () -> Work.burnMs(20)));
        guests.add(guest("cpu-parent", () -> {
            helper = guest("helper", Work::spinForever);
            Thread.sleep(Long.MAX_VALUE);
        }));
        guests.add(guest("cpu-leaver", () -> {
            Thread.currentThread().setName("innocent");
            Work.spinForever();
        }));
        guests.add(guest("newcomer", () -> {
            Thread.currentThread().setName("cpu-renamed");
            Work.spinForever();
        }));
        guests.add(guest("wall-sleeper", () -> Thread.sleep(Long.MAX_VALUE)));
        guests.add(guest("interrupt-polite", () -> {
            while (!Thread.currentThread().isInterrupted()) {
                Work.compute();
            }
        }));
        guests.add(guest("log-spender", () -> {
            Work.burnMs(100);
            Thread.sleep(1); // Throws if it was interrupted.
        }));
        guests.add(guest("refill-greedy", Work::spinForever));
        guests.add(guest("refill-paced", () -> {
            for (int i = 0; i < 8; i++) {
                Work.burnMs(8);
                Thread.sleep(125);
            }
        }));
        guest("team-first", Work::spinForever).join();
        guests.add(guest("team-late", Work::spinForever));
        for (Thread guest : guests) {
            guest.join();
        }
        helper.join();
        OUTCOMES.forEach(Work::print);
    }

    private static Thread guest(String name, Work.Body body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
                OUTCOMES.put(name, "finished");
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setUncaughtExceptionHandler(
                (ended, error) -> OUTCOMES.put(name, error.getClass().getName()));
        thread.start();
        return thread;
    }
}
