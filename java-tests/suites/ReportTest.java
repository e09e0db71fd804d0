import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;
import org.apache.commons.csv.CSVFormat;

class ReportTest {
    /** A run of viewing.Shop in format 1. It is never regenerated: every later version must open it. */
    static final Path FIXTURE = Build.ROOT.resolve("tests/cli/format-1");

    /** Uses the page as a person would, and leaves what it saw in the DOM. */
    private static final String PROBE = """
            <script>
            const seen = (key, value) => document.body.append(`\\n${key}=${value}\\n`);
            const plot = document.querySelector('#breakdown canvas:last-of-type');
            const box = plot.getBoundingClientRect();
            const mouse = (type, across) => plot.dispatchEvent(new MouseEvent(type,
                {bubbles: true, clientX: box.left + across * box.width, clientY: box.top + 50}));
            mouse('mousemove', 0.5);
            seen('hover', document.querySelector('#breakdown .legend').textContent);
            mouse('mousedown', 0.3), mouse('mousemove', 0.6), mouse('mouseup', 0.6);
            seen('zoomed', charts.every(({graph}) => graph.isZoomed('x')));
            document.getElementById('unzoom').click();
            seen('reset', charts.every(({graph}) => !graph.isZoomed('x')));
            const background = getComputedStyle(document.body).backgroundColor;
            document.getElementById('theme').click();
            seen('switched', background !== getComputedStyle(document.body).backgroundColor);
            </script>
            """;

    private static String report(Jvm jvm, Path folder) {
        return jvm.cpuwarden("report", folder.toString()).expectExit(0).stdout();
    }

    private static Child browse(Jvm jvm, Path folder) throws IOException {
        jvm.cpuwarden("report", folder.toString(), "-o", "page.html").expectExit(0);
        Path page = jvm.write("probed.html", Files.readString(jvm.folder().resolve("page.html")) + PROBE);
        Child browser = jvm.exec("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=profile", "--enable-logging=stderr", "--window-size=1280,900",
                "--dump-dom", page.toUri().toString()).expectExit(0);
        assertFalse(browser.stderr().contains(":CONSOLE"), browser::stderr);
        return browser;
    }

    @OnJdks(once = true)
    void formatOneOpens(Jvm jvm) {
        String text = report(jvm, FIXTURE);
        assertTrue(text.startsWith("It is your code, not GC: the application used 81.7% of the CPU and GC 11.8%"), text);
        assertTrue(text.lines().anyMatch(line -> line.matches(".* 1  closed +plugins/plugin-coupons")), text);
        assertTrue(text.contains("31.9%  common.Work.compute  [indexer/indexer]"), text);
    }

    @OnJdks(once = true)
    void stepsKeepEverySum(Jvm jvm) {
        jvm.cpuwarden("report", FIXTURE.toString(), "--csv", "--step", "2s", "-o", "steps.csv").expectExit(0);
        Rows steps = Rows.read(jvm.folder().resolve("steps.csv"));
        Rows dumps = new Run(FIXTURE).jvm();
        assertTrue(steps.size() > 1 && steps.size() < dumps.size());
        for (String column : List.of("interval_ns", "process_cpu_ns", "app_cpu_ns", "gc_cpu_ns", "gc_pauses")) {
            assertEquals(dumps.sum(column), steps.sum(column), column);
        }
    }

    @OnJdks(once = true)
    void spreadsheetCopyGivesTheSameReport(Jvm jvm) {
        CSVFormat format = CSVFormat.EXCEL.builder().setDelimiter(';').build();
        for (String name : FIXTURE.toFile().list((folder, file) -> file.endsWith(".csv"))) {
            Rows rows = Rows.read(FIXTURE.resolve(name));
            List<String> columns = new ArrayList<>(rows.header());
            Collections.reverse(columns);
            StringBuilder text = new StringBuilder("\uFEFF" + format.format(columns.toArray()) + "\r\n");
            rows.forEach(row -> text.append(format.format(columns.stream()
                    .map(column -> column.endsWith("_pct") ? row.text(column).replace('.', ',') : row.text(column))
                    .toArray())).append("\r\n"));
            jvm.write("saved/" + name, text.toString());
        }
        assertEquals(report(jvm, FIXTURE), report(jvm, jvm.folder().resolve("saved")));
    }

    @OnJdks(once = true)
    void pageHoversZoomsAndSwitchesTheme(Jvm jvm) throws IOException {
        Child browser = browse(jvm, FIXTURE);
        assertTrue(browser.value("hover").matches("application[0-9.]+%GC.*until [0-9:.]+"), browser.value("hover"));
        for (String check : List.of("zoomed", "reset", "switched")) {
            assertEquals("true", browser.value(check), check);
        }
        assertTrue(browser.stdout().matches("(?s).*<pre[^>]*>[^<]*at viewing.Shop.runPlugin.*"), "the event's stack");
    }

    @OnJdks(once = true)
    void busiestPoolOfARealRunIsNamedAsText(Jvm jvm) throws IOException {
        String name = "=</script><img/src=x><!--\033[2J\"😀";
        Child child = jvm.agent("interval=100ms,budget=all,thread=*img*,cpu=100ms,action=log").start("common.Obey");
        child.send(name + "-1 400").send(name + "-2 400").send("exit").expectExit(0);

        String text = jvm.cpuwarden("report").expectExit(0).stdout();
        assertTrue(text.startsWith("It is your code"), text);
        assertTrue(text.contains("\nThe busiest pool is \"" + name.replace("\033", "\\x1b") + "\""), text);
        assertFalse(text.contains("\033"));

        Child browser = browse(jvm, child.files().folder());
        assertTrue(browser.stdout().contains(">=&lt;/script&gt;&lt;img/src=x&gt;&lt;!--"), "shown as text");
        assertEquals("true", browser.value("switched"));
    }

    @OnJdks(once = true)
    void mistakesAreExplained(Jvm jvm) {
        String run = FIXTURE.toString();
        assertTrue(jvm.cpuwarden("report", ".").expectExit(1).stderr().contains("no run in '.'"));
        assertTrue(jvm.cpuwarden("report", run, "--since", "5").expectExit(2).stderr().contains("unit is missing"));
        assertTrue(jvm.cpuwarden("report", run, "--since", "1h").expectExit(1).stderr().contains("the run is from"));
        assertTrue(jvm.cpuwarden("report", run, "-o", "no/a.html").expectExit(1).stderr().contains("cannot write"));
        assertTrue(jvm.cpuwarden("report", run, "--stop").expectExit(2).stderr().contains("unknown option --stop"));
    }
}
