import static launcher.Figures.MS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import launcher.Build;
import launcher.Child;
import launcher.Jvm;
import launcher.OnJdks;
import launcher.Rows;
import launcher.Run;

/** Debian's Robocode, unmodified. It needs the security manager, which JDK 18 turned off. */
class RobocodeTest {
    private static final String RULE = "budget=bots,group=Robocode thread group/*,cpu=300ms,refill=1s";
    /** With no refill: on a busy machine even a spinner may get under 300 ms in a second. */
    private static final String LIFE_RULE = "budget=bots,group=Robocode thread group/*,cpu=300ms";
    private static final List<String> HONEST = List.of("sample.Fire", "sample.Tracker", "sample.Walls");
    /** The star marks a robot that is not packaged. */
    private static final List<String> CHEATS = List.of("cheats.Spinner*", "cheats.Swallower*");
    private static final int ROUNDS = 2;

    @OnJdks(from = 17, to = 17)
    void honestBattleHasTheSameResult(Jvm jvm) {
        // With this long for a turn no robot skips one, so the seed decides the battle.
        Jvm robocode = install(jvm, 100 * MS);
        String expected = results(battle(robocode, HONEST));
        Child child = battle(robocode.agent(RULE), HONEST);
        assertEquals(expected, results(child));
        Run run = child.files();
        Books.assertBalanced(run);
        assertEquals(accounts(HONEST), run.budgets().distinct("account"));
        assertEquals(List.of(), run.events());
    }

    @OnJdks(from = 17, to = 17)
    void cheatsAreStoppedByGroupAlone(Jvm jvm) {
        assertCheatsLeaveNoThread(jvm, LIFE_RULE);
    }

    @OnJdks(from = 17, to = 17)
    void cheatsAreStoppedAsNamedGuests(Jvm jvm) {
        assertCheatsLeaveNoThread(jvm, LIFE_RULE + ",guest=cheats.*,guest=sample.*");
    }

    private static void assertCheatsLeaveNoThread(Jvm jvm, String rule) {
        List<String> all = Stream.concat(CHEATS.stream(), HONEST.stream()).toList();
        Child child = battle(install(jvm, 10 * MS).agent(rule), all);
        Run run = child.files();
        Books.assertBalanced(run);
        assertEquals(accounts(all), run.budgets().distinct("account"));
        assertEquals(accounts(CHEATS), run.events().distinct("account"));
        assertEquals(accounts(List.of("cheats.Swallower*")),
                run.events().where("event", "forced").distinct("account"));
        for (String cheat : CHEATS) {
            Rows threads = run.threads().where("account", "bots/" + cheat);
            assertEquals(ROUNDS, threads.distinct("thread_id").size(), cheat);
            assertEquals(ROUNDS, threads.where("state", "ended").distinct("thread_id").size(), cheat);
        }
        String output = child.stdout() + child.stderr();
        assertFalse(output.contains("Unable to stop thread") || output.contains("Forcing a stop"), output);
        assertTrue(results(child).contains("1st: sample."), output);
    }

    private static List<String> accounts(List<String> robots) {
        return robots.stream().map(robot -> "bots/" + robot).toList();
    }

    private static Jvm install(Jvm jvm, long turnNs) {
        String home = "/usr/share/games/robocode/";
        jvm.exec("cp", "-r", home + "battles", home + "config", home + "robots", ".").expectExit(0);
        jvm.exec("cp", "-r", Build.PROGRAMS.resolve("cheats").toString(), "robots").expectExit(0);
        for (String cheat : CHEATS) {
            String name = cheat.replace("*", "");
            jvm.write("robots/" + name.replace('.', '/') + ".properties",
                    "robot.classname=" + name + "\nrobocode.version=1.9\n");
        }
        // Without this Robocode first spends five seconds on timing the machine.
        jvm.write("config/robocode.properties", "robocode.cpu.constant=" + turnNs + "\n");
        return jvm.flags("--add-opens=java.base/sun.net.www.protocol.jar=ALL-UNNAMED",
                "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED", "-Djava.awt.headless=true",
                "-DWORKINGDIRECTORY=" + jvm.folder(), "-DRANDOMSEED=1");
    }

    private static Child battle(Jvm jvm, List<String> robots) {
        Path battle = jvm.write("battles/test.battle", "robocode.battle.numRounds=" + ROUNDS
                + "\nrobocode.battle.selectedRobots=" + String.join(",", robots) + "\n");
        return jvm.runJar(Build.debianJar("robocode"), "-battle", battle.toString(), "-nodisplay");
    }

    private static String results(Child child) {
        int start = child.stdout().indexOf("Results for " + ROUNDS + " rounds");
        assertTrue(start >= 0, child::stdout);
        return child.stdout().substring(start);
    }
}
