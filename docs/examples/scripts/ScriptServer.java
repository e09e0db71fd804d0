import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.cpuwarden.Budget;
import io.cpuwarden.BudgetExceededException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Scanner;
import java.util.concurrent.Executors;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.RhinoException;

/**
 * Runs customers' JavaScript on a fixed pool, with a limit for each request and for each customer.
 *
 * <pre>
 * java -agentpath:/path/to/libcpuwarden.so=api -cp cpuwarden.jar:/usr/share/java/js.jar:. ScriptServer alice bob
 * curl -d '6 * 7' http://127.0.0.1:PORT/alice
 * </pre>
 */
public final class ScriptServer {
    private static final Duration REQUEST_CPU = Duration.ofMillis(100);
    private static final Duration REQUEST_WALL = Duration.ofSeconds(10);
    private static final Duration CUSTOMER_CPU_PER_MINUTE = Duration.ofMillis(500);

    private ScriptServer() {}

    public static void main(String[] customers) throws Exception {
        // Loads Rhino's classes, so that the first customer does not pay for that.
        evaluate(Budget.builder("start-up").build(), REQUEST_WALL, "[1, 2].map(String).join()");

        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        for (String name : customers) {
            Budget customer = Budget.builder(name).cpu(CUSTOMER_CPU_PER_MINUTE).refill(Duration.ofMinutes(1)).build();
            server.createContext("/" + name, exchange -> serve(customer, exchange));
        }
        server.setExecutor(Executors.newFixedThreadPool(2));
        server.start();
        System.out.println("port=" + server.getAddress().getPort());
    }

    private static void serve(Budget customer, HttpExchange exchange) throws IOException {
        Scanner body = new Scanner(exchange.getRequestBody(), "UTF-8").useDelimiter("\\A");
        try {
            reply(exchange, 200, evaluate(customer, REQUEST_CPU, body.hasNext() ? body.next() : ""));
        } catch (BudgetExceededException e) {
            reply(exchange, 429, e.getMessage());
        } catch (RhinoException | StackOverflowError e) {
            reply(exchange, 400, e.toString());
        } catch (Exception e) {
            reply(exchange, 500, e.toString());
        }
    }

    private static String evaluate(Budget customer, Duration cpu, String script) throws Exception {
        Context context = Context.enter();
        try {
            // toString can run the script's code too, so it belongs inside the call.
            return customer.call(cpu, REQUEST_WALL, () -> Context.toString(
                    context.evaluateString(context.initSafeStandardObjects(), script, "request", 1, null)));
        } finally {
            Context.exit();
        }
    }

    private static void reply(HttpExchange exchange, int status, String text) throws IOException {
        byte[] bytes = (text + "\n").getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }
}
