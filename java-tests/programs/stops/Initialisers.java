package stops;

import common.Work;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.security.MessageDigest;
import java.text.NumberFormat;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Stops guests while they initialise classes, and counts the classes that the host cannot use. */
public final class Initialisers {
    private static final Work.Body[] COLD_JDK_CALLS = {
        () -> String.format("%,.2f %s", 1e6, BigDecimal.TEN.pow(30)),
        () -> Stream.of("a", "b").map(String::toUpperCase).collect(Collectors.groupingBy(String::length)),
        () -> DateTimeFormatter.RFC_1123_DATE_TIME.format(ZonedDateTime.now()),
        () -> NumberFormat.getCurrencyInstance().format(1),
        () -> MessageDigest.getInstance("SHA-256").digest(),
        () -> UUID.randomUUID().toString().matches("\\p{Alnum}+-.*"),
    };

    private Initialisers() {}

    /** The argument is the number of stops in the host's own initialiser. */
    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> { });
        int broken = 0;
        for (Work.Body call : COLD_JDK_CALLS) {
            broken += isBrokenByStop(call) ? 1 : 0;
        }
        Work.print("jdk", broken);
        broken = 0;
        String name = Initialisers.class.getName() + "$Slow";
        byte[] bytes = read(name);
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) {
            ClassLoader loader = new Copy(name, bytes);
            broken += isBrokenByStop(() -> Class.forName(name, true, loader)) ? 1 : 0;
        }
        Work.print("host", broken);
    }

    private static boolean isBrokenByStop(Work.Body call) throws InterruptedException {
        String outcome = new Host("job-cold", () -> {
            while (true) {
                call.run();
            }
        }).outcome() + " and " + new Host("user", call).outcome();
        System.err.print(outcome.equals("stopped and returned") ? "" : outcome + "\n");
        return !outcome.equals("stopped and returned");
    }

    private static byte[] read(String name) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            for (int next = in.read(); next >= 0; next = in.read()) {
                bytes.write(next);
            }
        }
        return bytes.toByteArray();
    }

    private static final class Copy extends ClassLoader {
        Copy(String name, byte[] bytes) {
            defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** Outlasts the guest's budget, at the bottom of a deep recursion. */
    static final class Slow {
        static {
            descend(600);
        }

        private Slow() {}

        private static void descend(int depth) {
            if (depth == 0) {
                Work.burnMs(1);
            } else {
                descend(depth - 1);
            }
        }
    }
}
