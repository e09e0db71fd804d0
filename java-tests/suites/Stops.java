import java.util.List;
import launcher.Child;

/** What the tests of stops share. */
final class Stops {
    /** STOPS=2000 gives the full counts; the default fits CI. */
    static final int COUNT = Integer.parseInt(System.getenv().getOrDefault("STOPS", "40"));

    private Stops() {}

    /** The keys of the child's "key=value" lines that have a dash, which are its guests' names. */
    static List<String> guests(Child child) {
        return child.stdout().lines().filter(line -> line.matches("\\w+-[\\w-]+=.*"))
                .map(line -> line.substring(0, line.indexOf('='))).toList();
    }

    /** A guest's name starts with its rule's. */
    static String account(String guest) {
        return guest.substring(0, guest.indexOf('-')) + "/" + guest;
    }
}
