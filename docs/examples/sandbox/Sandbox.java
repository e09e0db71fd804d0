import java.math.BigInteger;

/**
 * A host that knows nothing of cpuwarden, and that never ends without it:
 *
 * <pre>java '-agentpath:/path/to/libcpuwarden.so=budget=guests,thread=guest-*,cpu=500ms' Sandbox</pre>
 */
public final class Sandbox {
    private Sandbox() {}

    public static void main(String[] arguments) throws InterruptedException {
        runGuest("honest", () -> System.out.println(BigInteger.TEN.pow(20).nextProbablePrime()));
        runGuest("runaway", () -> {
            while (true) {
                // Never sleeps, and never checks for an interrupt.
            }
        });
    }

    private static void runGuest(String name, Runnable code) throws InterruptedException {
        Thread guest = new Thread(code, "guest-" + name);
        guest.setUncaughtExceptionHandler((thread, error) -> System.out.println(name + " got " + error));
        guest.start();
        guest.join();
        System.out.println(name + " has ended");
    }
}
