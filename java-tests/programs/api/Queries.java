package api;

import static api.Scenarios.*;

import io.cpuwarden.Budget;
import io.cpuwarden.Budget.Limit;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** onExceeded with a real database. */
public final class Queries {
    private Queries() {}

    public static void hookCancelsAQuery() throws SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:");
                Statement statement = database.createStatement()) {
            String query = "SELECT SUM(MOD(X, 7)) FROM SYSTEM_RANGE(1, %d)";
            statement.execute(String.format(query, 10));
            Budget budget = Budget.builder("sql").grace(LONG).onExceeded(program(statement::cancel)).build();
            Throwable[] reasons = exceeds(Limit.CPU,
                    () -> budget.call(ms(100), () -> statement.execute(String.format(query, 1L << 50))))
                    .getSuppressed();
            equal("57014", ((SQLException) reasons[0]).getSQLState());
            check(statement.execute(String.format(query, 1000)), "the next query runs");
        }
    }
}
