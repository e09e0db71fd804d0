package stops;

import common.Work;
import java.util.LinkedHashMap;
import java.util.Map;

/** Runs, one after another, the guests whose names match the argument. A name starts with its rule. */
public final class Escapes {
    private Escapes() {}

    public static void main(String[] arguments) throws Exception {
        Host.warmUp();
        Map<String, Work.Body> guests = new LinkedHashMap<>();
        GuestLoops.addTo(guests);
        GuestBytecode.addTo(guests);
        GuestJdkCalls.addTo(guests);
        GuestThreads.addTo(guests);
        GuestWaits.addTo(guests);
        System.out.println("ready");
        for (Map.Entry<String, Work.Body> guest : guests.entrySet()) {
            if (guest.getKey().matches(arguments[0])) {
                Work.print(guest.getKey(), Host.runToEnd(guest.getKey(), guest.getValue()));
            }
        }
        Work.print("tidied", GuestLoops.tidied);
        Work.print("mostThreads", GuestThreads.mostThreads);
        System.exit(0);
    }
}
