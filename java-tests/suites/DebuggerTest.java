import static launcher.Figures.MS;
import static launcher.Figures.assertAtLeast;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;

/** Only one agent can hold can_suspend, and the debugger's ends the JVM if it cannot. */
class DebuggerTest {
    private static final String DEBUGGER =
            "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    private static final String RULES = "budget=slow,thread=slow,rate=20%,budget=jobs,thread=runaway,cpu=30ms";

    @OnJdks
    void debuggerFirst(Jvm jvm) throws IOException {
        assertBothWork(jvm.flags(DEBUGGER).agent(RULES));
    }

    @OnJdks
    void debuggerLast(Jvm jvm) throws IOException {
        assertBothWork(jvm.agent(RULES).flags(DEBUGGER));
    }

    private static void assertBothWork(Jvm jvm) throws IOException {
        Child child = jvm.start("common.Obey");
        int port = Integer.parseInt(child.awaitLine("Listening for transport").replaceAll(".*\\D", ""));
        child.awaitLine("ready");
        try (Socket debugger = new Socket("127.0.0.1", port)) {
            String greeting = "JDWP-Handshake";
            debugger.getOutputStream().write(greeting.getBytes(StandardCharsets.US_ASCII));
            assertEquals(greeting, new String(debugger.getInputStream().readNBytes(greeting.length()),
                    StandardCharsets.US_ASCII));

            long startNs = System.nanoTime();
            child.send("slow 80").awaitLine("done slow");
            assertAtLeast(200 * MS, System.nanoTime() - startNs, "time for 80 ms of CPU at 20%");
            child.send("runaway 600000").send("exit").expectExit(0);
        }
        assertEquals("runaway", child.files().events().where("event", "stopped").only().text("name"));
    }
}
