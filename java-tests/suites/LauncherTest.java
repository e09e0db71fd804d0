import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;

/** What the other suites take on trust. */
class LauncherTest {
    @OnJdks
    void childRunsOnTheChosenJdk(Jvm jvm) {
        Child child = jvm.start("common.Obey");
        assertEquals("done job", child.send("job 1").awaitLine("done"));
        child.send("exit").expectExit(0);
        assertEquals("" + jvm.jdk().version(), child.value("java").replaceFirst("^1\\.", ""));
    }

    @OnJdks(once = true)
    void timeOutEndsTheChildAndFails(Jvm jvm) {
        Child child = jvm.timeout(Duration.ofMillis(200)).start("common.Obey");
        assertThrows(AssertionError.class, () -> child.awaitLine("never printed"));
        assertThrows(AssertionError.class, child::exitCode);
        assertFalse(child.isAlive());
    }
}
