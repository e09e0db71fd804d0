package launcher;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/**
 * Starts children for one test. It is immutable: each setting returns a changed copy. Children run
 * in {@link #folder()}, and are killed when their time is up or the test ends.
 */
public final class Jvm {
    private final Trial trial;
    private final List<String> wrapper = new ArrayList<>();
    private final List<String> flags = new ArrayList<>();
    private final List<String> classPath = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();
    private Duration timeout = Duration.ofSeconds(60);

    Jvm(Trial trial) {
        this.trial = trial;
    }

    public Jdk jdk() {
        return trial.jdk;
    }

    public Collector collector() {
        return trial.collector;
    }

    /** The test's own folder, empty at first. */
    public Path folder() {
        return trial.folder;
    }

    /** Writes a file in {@link #folder()}. */
    public Path write(String name, String text) {
        try {
            Path file = folder().resolve(name);
            Files.createDirectories(file.getParent());
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Loads the agent, with options that may be empty. Its place among the flags is kept. */
    public Jvm agent(String options) {
        return flags("-agentpath:" + Build.AGENT + (options.isEmpty() ? "" : "=" + options));
    }

    /** Builds a library of java-tests/shims/, and preloads it. */
    public Jvm preloading(String shim) {
        exec("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", shim + ".so",
                Build.ROOT.resolve("java-tests/shims/" + shim + ".c").toString()).expectExit(0);
        return env("LD_PRELOAD", "./" + shim + ".so");
    }

    /** Loads one of the child programs as a Java agent that may retransform classes. */
    public Jvm javaAgent(String premainClass) {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", premainClass);
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        Path jar = folder().resolve(premainClass + ".jar");
        try {
            new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return flags("-javaagent:" + jar);
    }

    public Jvm flags(String... more) {
        return with(copy -> copy.flags.addAll(List.of(more)));
    }

    /** Adds to the class path, which already has the child programs and the API's jar. */
    public Jvm classPath(Path... more) {
        return with(copy -> Stream.of(more).forEach(path -> copy.classPath.add(path.toString())));
    }

    public Jvm env(String name, String value) {
        return with(copy -> copy.environment.put(name, value));
    }

    /** Runs children through a command such as taskset or prlimit. */
    public Jvm under(String... command) {
        return with(copy -> copy.wrapper.addAll(List.of(command)));
    }

    public Jvm timeout(Duration limit) {
        return with(copy -> copy.timeout = limit);
    }

    /** The command line that {@link #start} runs. */
    public List<String> javaCommand(String mainClass, String... arguments) {
        List<String> entries = new ArrayList<>(classPath);
        Stream.of(Build.PROGRAMS, Build.PROGRAMS_21, Build.JAR)
                .forEach(path -> entries.add(path.toString()));
        return javaCommand(List.of("-cp", String.join(":", entries), mainClass), arguments);
    }

    private List<String> javaCommand(List<String> program, String... arguments) {
        return Stream.of(List.of(jdk().tool("java")), collector().flags, flags, program, List.of(arguments))
                .flatMap(List::stream).toList();
    }

    public Child start(String mainClass, String... arguments) {
        return exec(javaCommand(mainClass, arguments));
    }

    /** Runs a program to its end, and fails the test unless it exits with 0. */
    public Child run(String mainClass, String... arguments) {
        return start(mainClass, arguments).expectExit(0);
    }

    /** The same for a jar, with nothing else on its class path. */
    public Child runJar(Path jar, String... arguments) {
        return exec(javaCommand(List.of("-jar", jar.toString()), arguments)).expectExit(0);
    }

    /** Starts the cpuwarden command. */
    public Child cpuwarden(String... arguments) {
        return exec(Stream.concat(Stream.of(Build.COMMAND.toString()), Stream.of(arguments)).toList());
    }

    public Child exec(String... command) {
        return exec(List.of(command));
    }

    /** Starts any program, with this JDK first on its PATH. */
    public Child exec(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(
                Stream.concat(wrapper.stream(), command.stream()).toList());
        Map<String, String> variables = builder.directory(folder().toFile()).environment();
        variables.keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        variables.put("JAVA_HOME", jdk().home().toString());
        variables.put("PATH", jdk().home().resolve("bin") + ":" + variables.get("PATH"));
        variables.putAll(environment);
        synchronized (trial) {
            Child child = new Child(builder, "child" + (trial.children.size() + 1), timeout);
            trial.children.add(child);
            return child;
        }
    }

    private Jvm with(Consumer<Jvm> change) {
        Jvm copy = new Jvm(trial);
        copy.wrapper.addAll(wrapper);
        copy.flags.addAll(flags);
        copy.classPath.addAll(classPath);
        copy.environment.putAll(environment);
        copy.timeout = timeout;
        change.accept(copy);
        return copy;
    }
}
