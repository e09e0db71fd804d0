package launcher;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClasspathRoots;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the suites, a line for each test. Arguments: a file for the totals, then names to run. */
public final class Main implements TestExecutionListener {
    private final List<String> failed = new ArrayList<>();
    private int passed;
    private long startNs;

    public static void main(String[] arguments) throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(
                () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
        List<String> names = List.of(arguments).subList(1, arguments.length);
        PostDiscoveryFilter filter = test -> FilterResult.includedIf(names.isEmpty()
                || names.stream().anyMatch(name -> matches(name, test.getSource().orElse(null))));
        Main results = new Main();
        LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClasspathRoots(Set.of(Path.of(System.getProperty("cpuwarden.suites")))))
                .filters(filter).build(), results);

        if (results.passed == 0 && results.failed.isEmpty()) {
            results.failed.add("no test ran for " + names);
        }
        results.failed.forEach(name -> System.out.println("Failed: " + name));
        Files.writeString(Path.of(arguments[0]), results.passed + " " + results.failed.size() + "\n");
        System.exit(results.failed.isEmpty() ? 0 : 1);
    }

    private static boolean matches(String name, TestSource source) {
        String glob = name.contains("#") ? name : name + "#*";
        return nameOf(source).matches("\\Q" + glob.replace("*", "\\E.*\\Q") + "\\E");
    }

    private static String nameOf(TestSource source) {
        return source instanceof MethodSource method
                ? method.getJavaClass().getSimpleName() + "#" + method.getMethodName()
                : "";
    }

    private static String labelOf(TestIdentifier test) {
        String name = nameOf(test.getSource().orElse(null));
        boolean repeatsName = test.getDisplayName().endsWith(")") && !name.isEmpty();
        return repeatsName ? name : name + " " + test.getDisplayName();
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        startNs = System.nanoTime();
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        System.out.println("skip " + labelOf(test) + ": " + reason);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String line = String.format("%s (%.1f s)", labelOf(test), (System.nanoTime() - startNs) / 1e9);
        switch (result.getStatus()) {
            case SUCCESSFUL -> {
                if (test.isTest()) {
                    passed++;
                    System.out.println("ok   " + line);
                }
            }
            case ABORTED -> executionSkipped(test, result.getThrowable().orElseThrow().getMessage());
            case FAILED -> {
                failed.add(labelOf(test));
                System.out.println("FAIL " + line);
                explain(result.getThrowable().orElseThrow());
            }
        }
    }

    /** Prints the failure with the frames of the suites, which are in the unnamed package. */
    private static void explain(Throwable failure) {
        System.out.print(failure.toString().indent(5));
        for (StackTraceElement frame : failure.getStackTrace()) {
            if (!frame.getClassName().contains(".")) {
                System.out.println("       at " + frame);
            }
        }
        if (failure.getCause() != null) {
            explain(failure.getCause());
        }
    }
}
