import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.Rows;
import launcher.Run;

/** A running soak.Storm, and what every soak asks of one. */
record Storm(Jvm jvm, Child child) {
    static final Path PROGRAMS = Build.FOLDER.resolve("java-tests/soak/programs");
    static final String RULES = "budget=churn,thread=churn-*,thread=renamed-*,cpu=1h"
            + ",budget=runaways,thread=runaway,cpu=3ms,wall=60ms,grace=2ms"
            + ",budget=slow,thread=slow,rate=20%,period=5ms";
    static final String OPTIONS = "api,methods,interval=50ms,summary=summary.txt," + RULES;
    private static final Duration HANG = Duration.ofSeconds(60);

    static Jvm prepare(Jvm jvm) {
        return jvm.classPath(PROGRAMS).flags("-Xms96m", "-Xmx96m").timeout(Duration.ofDays(1));
    }

    /** Returns once each chore has been done. */
    static Storm start(Jvm jvm, String... environment) {
        return launch(jvm, environment).advance();
    }

    /** The agent must be among the flags. */
    static Storm launch(Jvm jvm, String... environment) {
        return new Storm(jvm, prepare(jvm).under(Stream.concat(Stream.of("env"), Stream.of(environment))
                .toArray(String[]::new)).start("soak.Storm"));
    }

    static String preload(String shim) {
        return "LD_PRELOAD=" + Build.FOLDER.resolve("java-tests/lib" + shim + ".so");
    }

    Storm ask(String command) {
        long answers = answers();
        child.send(command);
        await("an answer to " + command, () -> answers() > answers);
        return this;
    }

    private long answers() {
        return child.stdout().lines().filter("ok"::equals).count();
    }

    /** Waits until each chore has done more rounds. */
    Storm advance() {
        return ask("advance 3");
    }

    /** Calls {@code between} at least once. */
    Storm blow(Duration span, Runnable between) {
        long endNs = System.nanoTime() + span.toNanos();
        do {
            between.run();
            advance();
        } while (System.nanoTime() < endNs);
        return this;
    }

    /** On a hang, the stacks are left in the test's folder: Java's on stdout, and gdb's if it is there. */
    void await(String what, BooleanSupplier condition) {
        long deadlineNs = System.nanoTime() + HANG.toNanos();
        child.await(what, () -> {
            if (System.nanoTime() > deadlineNs) {
                jvm.exec("sh", "-c", "kill -QUIT $0; sleep 2; gdb -batch -p $0 -ex 'thread apply all bt' >stacks.txt",
                        Long.toString(child.pid())).exitCode();
                throw new AssertionError("hung, waiting for " + what);
            }
            return condition.getAsBoolean();
        });
    }

    void awaitExit() {
        await("the exit", () -> !child.isAlive());
    }

    /** No guest outlasted its limit, and no thread ended with anything but a stop. */
    void assertOrderly() {
        assertEquals(0, child.number("escapes"),
                () -> child.stdout().lines().filter(line -> line.startsWith("escaped")).toList().toString());
        assertEquals(0, child.number("surprises"), child::stderr);
    }

    void finish() {
        child.send("exit");
        awaitExit();
        child.expectExit(0);
    }

    /** Every file parses, and the command can report on them. */
    void assertReadable(Run run) {
        list(run.folder()).stream().filter(file -> file.toString().endsWith(".csv")).forEach(Rows::read);
        jvm.cpuwarden("report", run.folder().toString()).expectExit(0);
    }

    static List<Path> list(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
