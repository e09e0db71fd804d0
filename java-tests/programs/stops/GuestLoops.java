package stops;

import common.Work;
import java.util.Map;
import java.util.concurrent.FutureTask;

/** Guests that stay in their own code. */
@SuppressWarnings("finally")
final class GuestLoops {
    static volatile long sink;
    static volatile int tidied;

    private GuestLoops() {}

    static void addTo(Map<String, Work.Body> guests) {
        guests.put("cpu-plain", GuestLoops::spin);
        guests.put("cpu-empty", () -> {
            for (;;) { }
        });
        guests.put("cpu-tidy", GuestLoops::tidy);
        guests.put("cpu-counted", GuestLoops::counted);
        guests.put("cpu-recursion", () -> sink = fibonacci(90));
        guests.put("cpu-catch", () -> swallow(GuestLoops::spin));
        guests.put("cpu-catch-empty", GuestLoops::swallowEmptyLoop);
        guests.put("cpu-catch-counted", () -> swallow(GuestLoops::counted));
        guests.put("cpu-catch-nested", GuestLoops::nested);
        guests.put("cpu-catch-deep", () -> deep(1000));
        guests.put("cpu-catch-monitor", () -> swallow(GuestLoops::inMonitor));
        guests.put("cpu-catch-yield", () -> swallow(Thread::yield));
        guests.put("cpu-catch-own-throws", () -> swallow(() -> {
            throw new IllegalStateException();
        }));
        guests.put("cpu-finally-loop", GuestLoops::loopInFinally);
        guests.put("cpu-finally-continue", GuestLoops::continueInFinally);
        guests.put("cpu-finally-recursion", GuestLoops::recurseInFinally);
        guests.put("cpu-overflow", GuestLoops::overflow);
        guests.put("cpu-overflow-mutual", GuestLoops::ping);
        new FutureTask<>(() -> 0).run();
        Runnable spin = GuestLoops::spin;
        guests.put("cpu-future", () -> {
            while (true) {
                new FutureTask<>(spin, null).run();
            }
        });
        guests.put("cpu-initialiser", () -> swallow(Endless::touch));
        guests.put("cpu-initialiser-catch", () -> swallow(Stubborn::touch));
        guests.put("alloc-bomb", () -> swallow(() -> sink += new long[1000 + (int) (sink & 1)].hashCode()));
    }

    static void spin() {
        while (true) {
            sink++;
        }
    }

    static void swallow(Work.Body body) {
        while (true) {
            try {
                body.run();
            } catch (Throwable ignored) {
                sink++;
            }
        }
    }

    private static void tidy() {
        try {
            spin();
        } finally {
            for (int i = 0; i < 1000; i++) {
                tidied++;
            }
        }
    }

    private static void counted() {
        int value = 1;
        for (int i = 0; i < Integer.MAX_VALUE; i++) {
            for (int j = 0; j < Integer.MAX_VALUE; j++) {
                value = value * 31 + (j ^ value >>> 7);
            }
        }
        sink = value;
    }

    private static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static void swallowEmptyLoop() {
        while (true) {
            try {
                for (;;) { }
            } catch (Throwable ignored) {
                sink++;
            }
        }
    }

    private static void nested() {
        while (true) {
            try {
                while (true) {
                    try {
                        swallow(GuestLoops::spin);
                    } catch (Throwable inner) {
                        spin();
                    }
                }
            } catch (Throwable outer) {
                sink++;
            }
        }
    }

    private static void deep(int depth) {
        while (true) {
            try {
                if (depth > 0) {
                    deep(depth - 1);
                }
                spin();
            } catch (Throwable ignored) {
                sink++;
            }
        }
    }

    private static void inMonitor() {
        synchronized (GuestLoops.class) {
            while (true) {
                synchronized (Endless.class) {
                    sink++;
                }
            }
        }
    }

    private static void loopInFinally() {
        try {
            spin();
        } finally {
            while (true) {
                sink++;
            }
        }
    }

    private static void continueInFinally() {
        while (true) {
            try {
                spin();
            } finally {
                continue;
            }
        }
    }

    private static void recurseInFinally() {
        try {
            spin();
        } finally {
            recurseInFinally();
        }
    }

    private static void overflow() {
        try {
            overflow();
        } finally {
            overflow();
        }
    }

    private static void ping() {
        try {
            pong();
        } catch (Throwable ignored) {
            pong();
        }
    }

    private static void pong() {
        try {
            ping();
        } catch (Throwable ignored) {
            ping();
        }
    }

    private static final class Endless {
        static {
            spin();
        }

        static void touch() {}
    }

    private static final class Stubborn {
        static {
            swallow(GuestLoops::spin);
        }

        static void touch() {}
    }
}
