package common;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;

/** What most child programs need. */
public final class Work {
    public static final long MS = 1_000_000;

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final BufferedReader STDIN =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    private static volatile long sink;

    /** A thread's body, which may throw. */
    public interface Body {
        void run() throws Exception;
    }

    private Work() {}

    /** The calling thread's CPU time, by the JDK's own reading. */
    public static long cpuNs() {
        return THREADS.getCurrentThreadCpuTime();
    }

    public static long cpuNs(Thread thread) {
        return THREADS.getThreadCpuTime(thread.getId());
    }

    /** Some tens of microseconds of arithmetic. */
    public static void compute() {
        long value = sink;
        for (int i = 0; i < 20_000; i++) {
            value = value * 6364136223846793005L + (value >>> 29) + 1;
        }
        sink = value;
    }

    /** Uses that much CPU, however long it takes. */
    public static void burnMs(long cpuMs) {
        long endNs = cpuNs() + cpuMs * MS;
        while (cpuNs() < endNs) {
            compute();
        }
    }

    public static void spinForever() {
        while (true) {
            compute();
        }
    }

    public static Thread start(String name, Body body) {
        return start(null, name, body);
    }

    /** Starts a daemon thread. */
    public static Thread start(ThreadGroup group, String name, Body body) {
        Thread thread = new Thread(group, () -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Prints a line for Child.value and Child.number. */
    public static void print(String key, Object value) {
        System.out.println(key + "=" + value);
    }

    /** Waits for Child.send. */
    public static String readLine() {
        try {
            return STDIN.readLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
