package real;

import common.Work;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Four clients of one H2 database on disk. The totals do not depend on how they interleave. */
public final class Bank {
    private static final String URL = "jdbc:h2:./bank;LOCK_TIMEOUT=30000";

    private Bank() {}

    public static void main(String[] arguments) throws Exception {
        try (Connection owner = DriverManager.getConnection(URL);
                Statement sql = owner.createStatement()) {
            sql.execute("drop all objects");
            sql.execute("create table payment(id identity primary key, payee int, cents int)");
            sql.execute("create index on payment(payee)");
            List<Thread> clients = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                Random random = new Random(i);
                clients.add(Work.start("client-" + i, () -> pay(random)));
            }
            for (Thread client : clients) {
                client.join();
            }
            ResultSet totals = sql.executeQuery("select count(*), sum(payee * cents) from payment");
            totals.next();
            Work.print("payments", totals.getLong(1));
            Work.print("checksum", totals.getLong(2));
        }
    }

    private static void pay(Random random) throws SQLException {
        try (Connection client = DriverManager.getConnection(URL);
                PreparedStatement insert =
                        client.prepareStatement("insert into payment(payee, cents) values (?, ?)");
                PreparedStatement balance =
                        client.prepareStatement("select sum(cents) from payment where payee = ?")) {
            for (int i = 0; i < 1000; i++) {
                insert.setInt(1, random.nextInt(100));
                insert.setInt(2, random.nextInt(10_000));
                insert.execute();
                balance.setInt(1, i % 100);
                balance.executeQuery().close();
            }
        }
    }
}
