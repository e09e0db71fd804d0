import static launcher.Figures.assertAtLeast;
import static launcher.Figures.assertBetween;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;

/** The programs of docs/examples/ that use the Java API. */
class ExamplesTest {
    private static final HttpClient HTTP = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    /** Name, gold, moves, CPU in ms and last outcome. */
    private static List<String> standing(Child arena, String robot) {
        return arena.stdout().lines().filter(line -> line.startsWith(robot + " "))
                .map(line -> List.of(line.split(" +"))).findFirst().orElseThrow();
    }

    @OnJdks
    void cheatsChangeNothingInTheArena(Jvm jvm) {
        Jvm arena = jvm.agent("api").classPath(Build.example("arena"));
        Child alone = arena.run("Arena", "Searcher", "Greedy");
        Child together = arena.run("Arena");
        for (String honest : List.of("Searcher", "Greedy")) {
            assertEquals(standing(alone, honest).subList(0, 3), standing(together, honest).subList(0, 3));
            assertAtLeast(100, Long.parseLong(standing(together, honest).get(1)), honest + "'s gold");
            assertEquals("80", standing(together, honest).get(2));
        }
        for (String cheat : List.of("Spinner", "Swallower", "Spawner")) {
            assertEquals("STOPPED", standing(together, cheat).get(4), cheat);
            assertBetween(300, 400, Long.parseLong(standing(together, cheat).get(3)), cheat + "'s CPU in ms");
        }
    }

    private static String post(Child server, String customer, String script) throws IOException, InterruptedException {
        URI uri = URI.create("http://127.0.0.1:" + server.value("port") + "/" + customer);
        HttpResponse<String> response = HTTP.send(
                HttpRequest.newBuilder(uri).POST(HttpRequest.BodyPublishers.ofString(script)).build(),
                HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body().strip();
    }

    @OnJdks
    void scriptServerLimitsRequestsAndCustomers(Jvm jvm) throws IOException, InterruptedException {
        Child server = jvm.agent("api").classPath(Build.example("scripts"), Build.debianJar("js"))
                .start("ScriptServer", "alice", "mallory");
        server.awaitLine("port=");
        assertEquals("200 42", post(server, "mallory", "6 * 7"));
        for (int request = 0; request < 5; request++) {
            String reply = post(server, "mallory", "for (;;) { try { for (;;); } finally { continue; } }");
            assertTrue(reply.startsWith("429 mallory is over its cpu limit"), reply);
            assertEquals("200 " + request, post(server, "alice", "0 + " + request));
        }
        assertTrue(post(server, "mallory", "6 * 7").startsWith("429 "), "the customer's total is spent");
        assertTrue(post(server, "alice", "6 *").startsWith("400 "), "a syntax error");
    }

    @OnJdks
    void graderGoesOnAfterRunawayTests(Jvm jvm) {
        Child grader = jvm.agent("api").classPath(Build.example("grader"), Build.debianJar("junit-jupiter-api"),
                Build.debianJar("junit-jupiter-engine"), Build.debianJar("junit-platform-launcher")).run("Grader");
        assertLinesMatch(List.of("gcdOfTwoNumbers(): passed", "gcdWithZero..: failed: .* over its cpu limit .*",
                "sumOfNone..: failed: .* over its wall limit .*", "sumOfOne(): passed",
                "sumOfThree(): failed: expected: <6> but was: <3>"), grader.stdout().lines().toList());
    }
}
