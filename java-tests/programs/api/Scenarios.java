package api;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.BudgetExceededException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Usage: Scenarios CLASS [METHOD...]. Runs the public methods of a class of this package in one JVM,
 * and exits with the number that failed. It also has what they share.
 */
public final class Scenarios {
    static final Duration LONG = Duration.ofSeconds(20);

    private Scenarios() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Method[] methods = Class.forName("api." + arguments[0]).getDeclaredMethods();
        Arrays.sort(methods, Comparator.comparing(Method::getName));
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            if (!(error instanceof io.cpuwarden.StopError)) {
                error.printStackTrace();
            }
        });
        Work.burnMs(10);
        int passed = 0;
        int failed = 0;
        for (Method method : methods) {
            if (Modifier.isPublic(method.getModifiers())
                    && (arguments.length == 1 || Arrays.asList(arguments).contains(method.getName()))) {
                long startNs = System.nanoTime();
                try {
                    method.invoke(null);
                    if (Thread.interrupted()) {
                        throw new InvocationTargetException(new AssertionError("an interrupt was left"));
                    }
                    passed++;
                } catch (InvocationTargetException e) {
                    failed++;
                    System.err.println(method.getName() + " failed: " + e.getCause());
                    Arrays.stream(e.getCause().getStackTrace()).limit(4).forEach(System.err::println);
                }
                Work.print(method.getName(), (System.nanoTime() - startNs) / Work.MS + " ms");
            }
        }
        Work.print("passed", passed);
        System.exit(failed);
    }

    static Duration ms(long count) {
        return Duration.ofMillis(count);
    }

    static double inMs(Duration duration) {
        return duration.toNanos() / 1e6;
    }

    static double cpuMs(Budget budget) {
        return inMs(budget.usage().cpu());
    }

    static Budget unlimited(String name) {
        return Budget.builder(name).build();
    }

    static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError("not true: " + what);
        }
    }

    static void equal(Object expected, Object actual) {
        check(Objects.equals(expected, actual), actual + " is " + expected);
    }

    static void between(double least, double most, double actual, String what) {
        check(least <= actual && actual <= most, what + ", " + actual + ", is in " + least + " to " + most);
    }

    static <T extends Throwable> T thrown(Class<T> type, Work.Body body) {
        try {
            body.run();
        } catch (Throwable actual) {
            check(type == actual.getClass(), actual + " is a " + type.getName());
            return type.cast(actual);
        }
        throw new AssertionError("no " + type.getName() + " was thrown");
    }

    static BudgetExceededException exceeds(Budget.Limit limit, Work.Body body) {
        BudgetExceededException exceeded = thrown(BudgetExceededException.class, body);
        equal(limit, exceeded.limit());
        return exceeded;
    }

    static void await(String what, BooleanSupplier condition) {
        long endNs = System.nanoTime() + LONG.toNanos();
        while (!condition.getAsBoolean()) {
            check(System.nanoTime() < endNs, what);
            LockSupport.parkNanos(Work.MS);
        }
    }

    static void awaitEnd(Thread thread) {
        await(thread.getName() + " ends", () -> !thread.isAlive());
    }

    static Callable<Void> task(Work.Body body) {
        return () -> {
            body.run();
            return null;
        };
    }

    static Runnable program(Work.Body body) {
        return () -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    static void sleepForever() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    /** Repeats the body, whatever it throws. */
    static void insist(Work.Body body) {
        while (true) {
            try {
                body.run();
            } catch (Throwable swallowed) {
                continue;
            }
        }
    }
}
