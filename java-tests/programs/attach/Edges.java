package attach;

import common.Work;
import io.cpuwarden.Budget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CountDownLatch;

/** Awkward moments for an attach. */
public final class Edges {
    private Edges() {}

    public static void premain(String options) {
        System.out.println("premain");
        Work.readLine();
    }

    /** As the system's loader, it holds up the JVM's own start. */
    public static final class SlowLoader extends ClassLoader {
        public SlowLoader(ClassLoader parent) throws IOException {
            super(parent);
            System.out.println("starting");
            while (System.in.read() != '\n') {
                // Waits for the line's end.
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("ending")) {
            endThreadsOnceAttached();
            Work.readLine();
            return;
        }
        System.out.println("ready");
        while (Work.readLine() != null) {
            try (Budget budget = Budget.builder("edge").build()) {
                budget.run(() -> System.out.println("built"));
            } catch (IllegalStateException e) {
                System.out.println("refused");
            }
        }
    }

    /** Each ends at about the time when the slowed attach comes to it. */
    private static void endThreadsOnceAttached() throws Exception {
        CountDownLatch attached = new CountDownLatch(1);
        for (int i = 0; i < 40; i++) {
            long lifeMs = 200 + 25 * i + (i % 5 - 2) * 30;
            Work.start("ending", () -> {
                attached.await();
                Thread.sleep(lifeMs);
            });
        }
        System.out.println("ready");
        while (!Files.readAllLines(Paths.get("/proc/self/maps")).toString().contains("libcpuwarden")) {
            Thread.sleep(1);
        }
        attached.countDown();
    }
}
