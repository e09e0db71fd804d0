package bench;

import common.Work;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import org.eclipse.jdt.core.compiler.batch.BatchCompiler;
import org.mozilla.javascript.Context;

/**
 * A fixed amount of work on the thread tenant-0, beside 99 idle tenants. It prints a checksum.
 * Arguments: the workload, and its size in percent.
 */
public final class Workloads {
    private Workloads() {}

    public static void main(String[] arguments) throws InterruptedException {
        Crowd.startIdle(99);
        int size = Integer.parseInt(arguments[1]);
        Work.start("tenant-0", () -> Work.print("checksum", run(arguments[0], size))).join();
    }

    private static long run(String workload, int size) throws SQLException {
        switch (workload) {
        case "ecj":
            return compile();
        case "H2":
            return trade(400 * size);
        case "Rhino":
            return Script.evaluate(3 * size);
        default:
            return throwAndCatch(16_000 * size);
        }
    }

    private static long compile() {
        PrintWriter messages = new PrintWriter(System.err);
        if (!BatchCompiler.compile("-8 -proc:none -nowarn -d none sources", messages, messages, null)) {
            throw new IllegalStateException("ecj failed");
        }
        return 1;
    }

    private static long trade(int orders) throws SQLException {
        Random random = new Random(1);
        long checksum = 0;
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:");
                Statement sql = database.createStatement()) {
            sql.execute("create table orders(id int primary key, item int, price int)");
            sql.execute("create index on orders(item)");
            PreparedStatement place = database.prepareStatement("insert into orders values (?, ?, ?)");
            PreparedStatement best = database.prepareStatement("select max(price) from orders where item = ?");
            for (int id = 0; id < orders; id++) {
                place.setInt(1, id);
                place.setInt(2, random.nextInt(2000));
                place.setInt(3, random.nextInt(1000));
                place.execute();
                best.setInt(1, random.nextInt(2000));
                try (ResultSet row = best.executeQuery()) {
                    checksum += row.next() ? row.getInt(1) : 0;
                }
            }
        }
        return checksum;
    }

    private static long throwAndCatch(int count) {
        long checksum = 0;
        for (int i = 0; i < count; i++) {
            try {
                checksum += parseAtDepth(i % 8, i % 4 == 0 ? "12" : "twelve");
            } catch (NumberFormatException e) {
                checksum++;
            }
        }
        return checksum;
    }

    private static int parseAtDepth(int depth, String text) {
        return depth == 0 ? Integer.parseInt(text) : 1 + parseAtDepth(depth - 1, text);
    }

    private static final class Script {
        private static final String SOURCE = String.join("\n",
                "function round(seed) {",
                "  var items = [], counts = {};",
                "  for (var i = 0; i < 1000; i++) items.push({id: i, key: 'k' + (seed * 31 + i * i) % 97});",
                "  items = JSON.parse(JSON.stringify(items));",
                "  items.sort(function (a, b) { return a.key < b.key ? -1 : a.key > b.key ? 1 : a.id - b.id; });",
                "  items.forEach(function (item) { counts[item.key.replace(/\\d$/, '')] = item.id; });",
                "  return Object.keys(counts).length + items[0].id;",
                "}",
                "var sum = 0;",
                "for (var n = 0; n < ROUNDS; n++) sum += round(n);",
                "sum");

        static long evaluate(int rounds) {
            Context context = Context.enter();
            String source = SOURCE.replace("ROUNDS", Integer.toString(rounds));
            return (long) Context.toNumber(
                    context.evaluateString(context.initStandardObjects(), source, "rounds.js", 1, null));
        }
    }
}
