package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Usage: Churn COUNT. Uses that many budgets, closes half, and prints resident memory on the way. */
public final class Churn {
    private Churn() {}

    public static void main(String[] arguments) throws IOException {
        int count = Integer.parseInt(arguments[0]);
        for (int i = 1; i <= count; i++) {
            Budget budget = Budget.builder("customer-" + i).cpu(LONG).build();
            budget.run(LONG, () -> {});
            if (i % 2 == 0) {
                budget.close();
            }
            if (i % (count / 4) == 0) {
                String status = String.join(" ", Files.readAllLines(Paths.get("/proc/self/status")));
                Work.print("KiB at quarter " + i / (count / 4), status.replaceAll(".*VmRSS:\\s*(\\d+).*", "$1"));
            }
        }
    }
}
