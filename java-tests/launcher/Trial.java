package launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/** One test on one JDK and collector. It owns the test's work folder and its children. */
final class Trial extends TypeBasedParameterResolver<Jvm>
        implements TestTemplateInvocationContext, BeforeEachCallback, AfterEachCallback {
    final Jdk jdk;
    final Collector collector;
    final List<Child> children = new CopyOnWriteArrayList<>();
    Path folder;

    Trial(Jdk jdk, Collector collector) {
        this.jdk = jdk;
        this.collector = collector;
    }

    @Override
    public String getDisplayName(int invocationIndex) {
        return "jdk" + jdk.version() + (collector == Collector.DEFAULT ? "" : "-" + collector);
    }

    @Override
    public List<Extension> getAdditionalExtensions() {
        return List.of(this);
    }

    @Override
    public Jvm resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return new Jvm(this);
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        folder = Build.FOLDER.resolve("java-tests/work").resolve(String.join(".",
                context.getRequiredTestClass().getSimpleName(),
                context.getRequiredTestMethod().getName(), context.getDisplayName()));
        Files.createDirectories(folder);
        deleteFolder();
        Files.createDirectory(folder);
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        children.forEach(Child::kill);
        assertEquals(List.of(), contents().stream()
                .filter(file -> file.getFileName().toString().startsWith("hs_err_pid")).toList(),
                "a JVM crashed");
        if (context.getExecutionException().isPresent() || Boolean.getBoolean("cpuwarden.keep")) {
            System.out.println("     kept " + folder);
        } else {
            deleteFolder();
        }
    }

    /** Everything in the work folder, each file before the folder that holds it. */
    private List<Path> contents() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.sorted(Comparator.reverseOrder()).toList();
        }
    }

    private void deleteFolder() throws IOException {
        for (Path file : contents()) {
            Files.delete(file);
        }
    }
}
