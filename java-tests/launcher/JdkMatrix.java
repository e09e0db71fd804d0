package launcher;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/** Expands {@link OnJdks} into trials. */
final class JdkMatrix implements TestTemplateInvocationContextProvider, ExecutionCondition {
    private static final int USUAL_VERSION = 17;

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return true;
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        return jdks(context).isEmpty()
                ? ConditionEvaluationResult.disabled("no JDK of this run is in its range")
                : ConditionEvaluationResult.enabled("a JDK is in range");
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
            ExtensionContext context) {
        return jdks(context).stream().flatMap(jdk -> Stream.of(wanted(context).collectors())
                .filter(collector -> collector.existsIn(jdk))
                .map(collector -> new Trial(jdk, collector)));
    }

    private static OnJdks wanted(ExtensionContext context) {
        return context.getRequiredTestMethod().getAnnotation(OnJdks.class);
    }

    private static List<Jdk> jdks(ExtensionContext context) {
        OnJdks wanted = wanted(context);
        Stream<Jdk> inRange = Jdk.CHOSEN.stream()
                .filter(jdk -> jdk.version() >= wanted.from() && jdk.version() <= wanted.to());
        if (wanted.once()) {
            return inRange.min(Comparator.comparing(jdk -> Math.abs(jdk.version() - USUAL_VERSION)))
                    .stream().toList();
        }
        return inRange.toList();
    }
}
