package accounting;

import common.Work;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Runs a thread, in a group of the same name, for each "|"-separated name in a UTF-8 file. */
public final class Names {
    private Names() {}

    public static void main(String[] arguments) throws Exception {
        byte[] names = Files.readAllBytes(Paths.get(arguments[0]));
        for (String name : new String(names, StandardCharsets.UTF_8).split("\\|")) {
            Work.start(new ThreadGroup(name), name, () -> Work.burnMs(1)).join();
        }
    }
}
