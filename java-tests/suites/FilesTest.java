import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertAtMost;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Row;
import launcher.Rows;
import launcher.Run;

/** The files stay readable, whatever the names, the locale and the way that the JVM ends. */
class FilesTest {
    @OnJdks
    void namesComeBackWhole(Jvm jvm) {
        List<String> names = List.of("a,b", "say \"hi\"", "two\nlines", "cr\r\nlf", "robot 🤖 é 漢",
                " padded ", "long".repeat(250));
        List<String> formulas = List.of("=1+2", "+1", "-1", "@SUM(A1)");
        jvm.write("names", String.join("|", names) + "|" + String.join("|", formulas) + "|nul\0byte");
        Child child = jvm.agent("budget=all,group=main/*").run("accounting.Names", "names");
        Rows threads = child.files().threads();
        for (String name : names) {
            Row row = threads.where("name", name).last();
            assertEquals(List.of(name, "all/" + name), List.of(row.text("group"), row.text("account")));
        }
        for (String formula : formulas) {
            assertEquals("'" + formula, threads.where("name", "'" + formula).last().text("group"));
        }
        assertTrue(threads.whereStarts("name", "nul").last().text("name").endsWith("byte"));
        assertFalse(child.stderr().contains("\r"), "control characters stay out of the terminal");
    }

    /** Turkish has a decimal comma, and its capital I is not the capital of i. */
    @OnJdks(once = true)
    void localeChangesNothing(Jvm jvm) {
        jvm.exec("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./tr_TR").expectExit(0);
        Child child = jvm.env("LOCPATH", jvm.folder().toString()).env("LC_ALL", "tr_TR")
                .agent("INTERVAL=0.05s,budget=jobs,thread=job,cpu=0.1s").start("common.Obey")
                .send("job 60000").send("exit").expectExit(0);
        assertEquals("tr_TR", child.value("locale"));
        Run run = child.files();
        assertEquals(100 * MS, run.events().where("event", "exceeded").only().number("allowed"));
        assertTrue(run.fact("options").contains("interval=50ms"), run.fact("options"));
        for (String percent : run.threads().where("name", "job").column("cpu_pct")) {
            assertTrue(percent.matches("\\d+\\.\\d+"), percent);
        }
        assertFalse(Pattern.compile("\\d,\\d").matcher(child.stderr()).find(), child::stderr);
    }

    @OnJdks(once = true)
    void killedJvmLeavesWholeRows(Jvm jvm) throws IOException {
        Child child = jvm.agent("interval=10ms,budget=jobs,thread=job").start("common.Obey");
        child.send("job 60000").awaitLine("ready");
        Run run = child.files();
        child.await("20 dumps", () -> run.budgets().size() >= 20);
        child.kill();
        for (String file : List.of("jvm.csv", "threads.csv", "budgets.csv", "events.csv", "run.csv")) {
            assertFalse(run.csv(file).header().isEmpty(), file);
            assertTrue(Files.readString(run.folder().resolve(file)).endsWith("\n"), file);
        }
        Rows job = run.threads().where("name", "job");
        assertEquals(job.sum("cpu_ns"), job.last().number("cpu_total_ns"), "no earlier row is missing");
        assertAtMost(1, Math.abs(run.jvm().size() - run.threads().distinct("uptime_ms").size()),
                "dumps that only one file has");
    }

    @OnJdks
    void terminatedJvmWritesItsLastInterval(Jvm jvm) {
        Child child = jvm.agent("interval=1h").start("common.Obey");
        child.send("job 20").awaitLine("done");
        Run run = child.terminate().expectExit(143).files();
        assertAtLeast(20 * MS, run.threads().where("name", "job").sum("cpu_ns"), "job");
    }

    @OnJdks(once = true)
    void keepBoundsTheFolder(Jvm jvm) throws IOException {
        jvm.write("names", ("x".repeat(200) + "|").repeat(400));
        Run run = jvm.agent("interval=10ms,keep=128KiB").run("accounting.Names", "names").files();
        List<Path> files;
        try (Stream<Path> listing = Files.list(run.folder())) {
            files = listing.toList();
        }
        assertAtMost(128 << 10, files.stream().mapToLong(file -> file.toFile().length()).sum(), "bytes");
        List<Path> parts = files.stream()
                .filter(file -> file.getFileName().toString().matches("threads\\.\\d+\\.csv")).toList();
        assertFalse(parts.isEmpty() || parts.contains(run.folder().resolve("threads.1.csv")), files::toString);
        parts.forEach(part -> assertEquals(run.threads().header(), Rows.read(part).header()));
        assertTrue(run.events().where("event", "rotated").column("detail").stream()
                .anyMatch(detail -> detail.contains("removed")), () -> run.events().toString());
    }

    /** As in containers that share a volume, where every JVM has the same pid. */
    @OnJdks(once = true)
    void takenFolderNameIsLeftAlone(Jvm jvm) throws IOException {
        Child child = jvm.under("sh", "-c", "read go && exec \"$@\"", "sh").agent("").start("budgets.Burn", "0");
        DateTimeFormatter format = DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'").withZone(ZoneOffset.UTC);
        Instant now = Instant.now();
        List<Path> taken = IntStream.range(0, 60)
                .mapToObj(second -> format.format(now.plusSeconds(second)) + "-" + child.pid())
                .map(name -> jvm.write("cpuwarden/" + name + "/jvm.csv", "another's\n")).toList();
        Run run = child.send("go").expectExit(0).files();
        assertFalse(run.jvm().isEmpty());
        assertTrue(taken.stream().anyMatch(file -> run.folder().toString().startsWith(file.getParent() + "-")),
                "the name that it wanted was taken");
        for (Path file : taken) {
            assertEquals("another's\n", Files.readString(file));
        }
    }
}
