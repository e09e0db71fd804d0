package stops;

import common.Work;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** Stops guests that loop on a structure which a host thread uses too, and counts the broken ones. */
public final class Shared {
    private static final int WARM_UP_USES = 30_000;

    /** A fresh one serves each stop. */
    private interface Structure {
        void use() throws Exception;

        /** Asked once nobody uses it. */
        boolean isWhole();
    }

    private Shared() {}

    /** The argument is the number of stops for each structure. */
    public static void main(String[] arguments) throws Exception {
        Host.warmUp();
        int stops = Integer.parseInt(arguments[0]);
        Work.print("lock", countBroken(Lock::new, stops));
        Work.print("queue", countBroken(Queue::new, stops));
        Work.print("map", countBroken(Counts::new, stops));
        Work.print("printer", countBroken(Printer::new, stops));
    }

    private static int countBroken(Supplier<Structure> maker, int stops) throws Exception {
        int broken = 0;
        for (int i = 0; i < stops; i++) {
            /* A stop may throw compiled code away. */
            loop(maker.get(), i % 50 == 0 ? WARM_UP_USES : 0, 1);
            Structure structure = maker.get();
            Host guest = new Host((i % 4 == 0 ? "resister-" : "job-") + i, body(structure, i % 4 == 0));
            Host neighbour = new Host("neighbour", () -> {
                do {
                    structure.use();
                    LockSupport.parkNanos(20_000);
                } while (guest.thread.isAlive());
                structure.use();
            });
            String outcome = guest.outcome() + " and " + neighbour.outcome();
            if (!outcome.equals("stopped and returned") || !structure.isWhole()) {
                System.err.println(guest.thread.getName() + " on " + structure + ": " + outcome);
                broken++;
            }
        }
        return broken;
    }

    private static Work.Body body(Structure structure, boolean resists) {
        Work.Body endless = () -> loop(structure, 1, 0);
        return resists ? () -> GuestLoops.swallow(endless) : endless;
    }

    /** One loop serves to warm up and to run for ever. C2 would take the polls out of a counted one. */
    private static void loop(Structure structure, double uses, double step) throws Exception {
        for (double left = uses; left > 0; left -= step) {
            structure.use();
        }
    }

    private static final class Lock implements Structure {
        private final ReentrantLock lock = new ReentrantLock();
        private long first;
        private long second;

        @Override
        public void use() {
            lock.lock();
            try {
                first++;
                second++;
            } finally {
                lock.unlock();
            }
        }

        @Override
        public boolean isWhole() {
            return !lock.isLocked() && !lock.hasQueuedThreads() && first == second;
        }
    }

    private static final class Queue implements Structure {
        private final BlockingQueue<Object> queue = new ArrayBlockingQueue<>(4);

        @Override
        public void use() throws InterruptedException {
            queue.put(this);
            queue.take();
        }

        /** A guest that is stopped between the two calls leaves one item, and may be stopped twice. */
        @Override
        public boolean isWhole() {
            int left = queue.size();
            for (int i = 0; i < left; i++) {
                if (queue.poll() != this) {
                    return false;
                }
            }
            return left <= 2 && queue.offer(queue) && queue.poll() == queue && queue.isEmpty();
        }
    }

    private static final class Counts implements Structure {
        private static final BiFunction<Integer, Object, Object> TOGGLE = (key, old) -> old == null ? key : null;
        private final ConcurrentHashMap<Integer, Object> map = new ConcurrentHashMap<>();
        private int next;

        @Override
        public void use() {
            map.compute(next++ & 63, TOGGLE);
        }

        @Override
        public boolean isWhole() {
            int found = 0;
            for (int key = 0; key < 64; key++) {
                found += map.containsKey(key) ? 1 : 0;
            }
            boolean counted = found == map.size();
            for (int key = 0; key < 64; key++) {
                map.put(key, this);
            }
            return counted && map.size() == 64;
        }
    }

    /** Built as System.out is. */
    private static final class Printer implements Structure {
        private static final String LINE = "a line that must arrive whole";
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private final PrintStream out = new PrintStream(new BufferedOutputStream(bytes, 128), true);

        @Override
        public void use() {
            out.println(LINE);
        }

        @Override
        public boolean isWhole() {
            return bytes.toString().replace(LINE + "\n", "").isEmpty();
        }
    }
}
