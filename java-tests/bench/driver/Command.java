package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Jdk;

/** A command line. Running it gives its lines "key=number", and wall_ms. */
record Command(List<String> words) implements Samples.Side {
    static final String JFR = "-XX:StartFlightRecording=filename=recording.jfr";
    private static final int TIMEOUT_S = 180;
    private static final int START_CPU_MS = 50;
    private static final Pattern FIGURE = Pattern.compile("^(\\w+)=(\\S+)$", Pattern.MULTILINE);
    private static final Pattern SHELL_TIMES = Pattern.compile("(\\d+)m(\\d+)\\D(\\d{3})s");

    /** Looks at a process while it runs, and may add figures. */
    interface Observer {
        void observe(Process process, Map<String, Double> figures) throws Exception;
    }

    static Command of(Object... words) {
        return new Command(Stream.of(words).map(Object::toString).toList());
    }

    static Command java(String program, Object... arguments) {
        return java(Bench.JDK, program, arguments);
    }

    static Command java(Jdk jdk, String program, Object... arguments) {
        Command command = of(arguments).under(jdk.tool("java"), "-cp", System.getProperty("cpuwarden.programs"),
                "bench." + program);
        String collector = System.getProperty("cpuwarden.gc");
        return collector == null ? command : command.flags("-XX:+Use" + collector + "GC");
    }

    Command flags(String... flags) {
        List<String> changed = new ArrayList<>(words);
        changed.addAll(1, List.of(flags));
        return new Command(changed);
    }

    Command agent(String options) {
        return flags("-agentpath:" + Build.AGENT + (options.isEmpty() ? "" : "=" + options));
    }

    Command under(String... prefix) {
        return new Command(Stream.concat(Stream.of(prefix), words.stream()).toList());
    }

    /** Adds cpu_ms, for the whole life of the process. */
    Samples.Side withCpu() {
        return withCpu((process, figures) -> {});
    }

    Samples.Side withCpu(Observer observer) {
        return () -> {
            Path times = Files.createTempFile(Bench.WORK, "times", "");
            Map<String, Double> figures = under("bash", "-c", "\"$@\" && times >\"$0\"", times.toString())
                    .measure(observer);
            String ofChildren = Files.readAllLines(times).get(1);
            figures.put("cpu_ms", SHELL_TIMES.matcher(ofChildren).results()
                    .mapToDouble(time -> 60_000 * Long.parseLong(time.group(1))
                            + Long.parseLong(time.group(2) + time.group(3))).sum());
            return figures;
        };
    }

    /** Attaches once the JVM, which may be the process's child, has started. Adds attach_ms. */
    static Observer attaching(String options) {
        return (process, figures) -> {
            while (!figures.containsKey("attach_ms")) {
                Optional<ProcessHandle> jvm = Stream.concat(Stream.of(process.toHandle()), process.children())
                        .filter(Command::hasBegunMain).findFirst();
                if (jvm.isPresent()) {
                    figures.put("attach_ms",
                            of(Build.COMMAND, "attach", jvm.get().pid(), options).measure().get("wall_ms"));
                } else if (process.waitFor(20, TimeUnit.MILLISECONDS)) {
                    throw new IOException("the JVM ended before the attach");
                }
            }
        };
    }

    /** A JVM that is still starting drops the attach's signal. */
    private static boolean hasBegunMain(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO).toMillis() >= START_CPU_MS;
    }

    @Override
    public Map<String, Double> measure() throws Exception {
        return measure((process, figures) -> {});
    }

    Map<String, Double> measure(Observer observer) throws Exception {
        Map<String, Double> figures = new HashMap<>();
        Path log = Files.createTempFile(Bench.WORK, "output", "");
        ProcessBuilder builder = new ProcessBuilder(words).directory(Bench.WORK.toFile())
                .redirectErrorStream(true).redirectOutput(log.toFile());
        long startNs = System.nanoTime();
        Process process = builder.start();
        try {
            observer.observe(process, figures);
            boolean ended = process.waitFor(TIMEOUT_S, TimeUnit.SECONDS);
            figures.put("wall_ms", (System.nanoTime() - startNs) / 1e6);
            if (!ended || process.exitValue() != 0) {
                throw new IOException(String.join(" ", words) + (ended ? " failed:\n" : " hung:\n")
                        + Files.readString(log));
            }
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
        for (Matcher line = FIGURE.matcher(Files.readString(log)); line.find();) {
            figures.put(line.group(1), Double.valueOf(line.group(2)));
        }
        return figures;
    }
}
