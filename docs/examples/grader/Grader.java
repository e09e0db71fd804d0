import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the submission's tests and prints a line for each. The limits are in {@link Limited}, which
 * works the same under Maven, Gradle or an IDE.
 *
 * <pre>java -agentpath:/path/to/libcpuwarden.so=api -cp cpuwarden.jar:JUNIT_JARS:. Grader</pre>
 */
public final class Grader implements TestExecutionListener {
    public static void main(String[] arguments) {
        LauncherFactory.create().execute(
                LauncherDiscoveryRequestBuilder.request().selectors(selectClass(SubmissionTest.class)).build(),
                new Grader());
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (test.isTest()) {
            System.out.println(test.getDisplayName() + ": "
                    + result.getThrowable().map(failure -> "failed: " + failure.getMessage()).orElse("passed"));
        }
    }
}
