package soak;

import common.Work;
import io.cpuwarden.StopError;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Runs all the chores at once, and answers each line on stdin with its figures and "ok". */
public final class Storm {
    private static final ReadWriteLock GATE = new ReentrantReadWriteLock(true);
    private static final Map<String, AtomicLong> ROUNDS = new ConcurrentHashMap<>();
    private static final AtomicLong SURPRISES = new AtomicLong();

    private Storm() {}

    public static void main(String[] arguments) throws InterruptedException {
        begin();
        for (String line; (line = Work.readLine()) != null && !line.equals("exit");) {
            obey(line.split(" "));
            Work.print("escapes", Chores.ESCAPES);
            Work.print("surprises", SURPRISES);
            Work.print("churned_ns", Chores.CHURNED_NS);
            System.out.println("ok");
        }
    }

    static void begin() {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            if (!(thrown instanceof StopError)) {
                SURPRISES.incrementAndGet();
                thrown.printStackTrace();
            }
        });
        Chores.all().forEach((name, chore) -> {
            AtomicLong rounds = ROUNDS.computeIfAbsent(name, key -> new AtomicLong());
            Work.start("host-" + name, () -> repeat(chore, rounds));
        });
    }

    private static void repeat(Work.Body chore, AtomicLong rounds) throws Exception {
        while (true) {
            GATE.readLock().lock();
            try {
                chore.run();
                rounds.incrementAndGet();
            } finally {
                GATE.readLock().unlock();
            }
            Thread.sleep(Chores.random(8));
        }
    }

    private static void obey(String[] words) throws InterruptedException {
        switch (words[0]) {
        case "advance":
            Map<AtomicLong, Long> wanted = new HashMap<>();
            ROUNDS.values().forEach(rounds -> wanted.put(rounds, rounds.get() + Long.parseLong(words[1])));
            while (wanted.keySet().stream().anyMatch(rounds -> rounds.get() < wanted.get(rounds))) {
                Thread.sleep(5);
            }
            System.out.println("rounds " + ROUNDS);
            break;
        case "patience":
            Chores.patienceMs = Long.parseLong(words[1]);
            break;
        case "forgive":
            Chores.ESCAPES.set(0);
            SURPRISES.set(0);
            break;
        case "rest":
            GATE.writeLock().lock();
            break;
        case "resume":
            GATE.writeLock().unlock();
            break;
        case "collect":
            System.gc();
            Work.print("heap_bytes", Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
            break;
        default:
            throw new IllegalArgumentException(words[0]);
        }
    }
}
