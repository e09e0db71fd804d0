import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;

class PrometheusTest {
    private static final Path ALERTS = Build.ROOT.resolve("docs/examples/alerts.yml");

    @OnJdks(once = true)
    void promtoolAcceptsMetricsThatMatchTheFiles(Jvm jvm) throws IOException {
        Child child = jvm.agent("prometheus=shop.prom,budget=jobs,thread=job*").start("common.Obey");
        child.send("job\"\\😀-1 20").send("exit").expectExit(0);
        jvm.exec("sh", "-c", "promtool check metrics <shop.prom").expectExit(0);

        long cpuNs = child.files().threads().whereStarts("name", "job").sum("cpu_ns");
        String sample = "cpuwarden_pool_cpu_seconds_total{jvm=\"shop\",pool=\"job\\\"\\\\😀\"} ";
        assertEquals(cpuNs / 1e9, Files.readAllLines(jvm.folder().resolve("shop.prom")).stream()
                .filter(line -> line.startsWith(sample))
                .mapToDouble(line -> Double.parseDouble(line.substring(sample.length()))).sum(), 1e-9);
    }

    @OnJdks(once = true)
    void exampleAlertsFireOnlyWhenTheyShould(Jvm jvm) {
        jvm.exec("promtool", "check", "rules", ALERTS.toString()).expectExit(0);
        jvm.exec("promtool", "test", "rules", Build.ROOT + "/tests/cli/alerts_test.yml").expectExit(0);
    }

    @OnJdks(once = true)
    void spentBudgetRaisesAnAlertThroughRealServers(Jvm jvm) throws IOException {
        String options = "interval=100ms,budget=jobs,thread=job,shared,cpu=10ms,action=log,prometheus=";
        jvm.agent(options + "calm.prom").start("common.Obey").awaitLine("ready");
        jvm.agent(options + "greedy.prom").start("common.Obey").send("job 50").awaitLine("done");

        String exporter = freeAddress();
        Child exporting = jvm.exec("prometheus-node-exporter", "--web.listen-address=" + exporter,
                "--collector.disable-defaults", "--collector.textfile", "--collector.textfile.directory=.");
        exporting.await("its port", () -> exporting.stderr().contains("TLS is disabled"));
        jvm.write("prometheus.yml", """
                global: {scrape_interval: 500ms, evaluation_interval: 500ms}
                rule_files: ['%s']
                scrape_configs: [{job_name: node, static_configs: [{targets: ['%s']}]}]
                """.formatted(ALERTS, exporter));
        String address = freeAddress();
        Child server = jvm.exec("prometheus", "--config.file=prometheus.yml",
                "--storage.tsdb.path=data", "--web.listen-address=" + address);
        server.await("its start", () -> server.stderr().contains("Server is ready"));

        server.await("the alert", () -> query(address, "ALERTS{alertname='BudgetSpent'}").contains("greedy"));
        server.await("both JVMs", () -> query(address, "count(cpuwarden_running == 1)").contains("\"2\"]"));
        assertTrue(query(address, "count(ALERTS{alertname='BudgetSpent'})").contains("\"1\"]"));
        assertTrue(query(address, "max_over_time(node_textfile_scrape_error[1m])").contains("\"0\"]"));
    }

    private static String freeAddress() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            return "127.0.0.1:" + socket.getLocalPort();
        }
    }

    private static String query(String address, String expression) {
        URI uri = URI.create("http://" + address + "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8));
        try (InputStream answer = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(answer.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new AssertionError(expression, e);
        }
    }
}
