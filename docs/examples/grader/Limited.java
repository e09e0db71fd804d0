import io.cpuwarden.Budget;
import java.lang.reflect.Method;
import java.time.Duration;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Runs each test method under a CPU and a wall limit. One that passes either fails, and ends. */
public final class Limited implements InvocationInterceptor {
    private static final Duration CPU = Duration.ofMillis(200);
    private static final Duration WALL = Duration.ofSeconds(2);

    @Override
    public void interceptTestMethod(Invocation<Void> test, ReflectiveInvocationContext<Method> method,
            ExtensionContext context) throws Throwable {
        // Closing the budget also stops any threads that the test left behind.
        try (Budget budget = Budget.builder(context.getDisplayName()).maxThreads(8).build()) {
            Throwable failure = budget.call(CPU, WALL, () -> failureOf(test));
            if (failure != null) {
                throw failure;
            }
        }
    }

    private static Throwable failureOf(Invocation<Void> test) {
        try {
            test.proceed();
            return null;
        } catch (Throwable failure) {
            return failure;
        }
    }
}
