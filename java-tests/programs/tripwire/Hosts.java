package tripwire;

import common.Work;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.Permission;
import java.util.function.BiConsumer;

/** Hosts that would notice a careless tripwire. Each prints what it saw. */
public final class Hosts extends URLClassLoader {
    private Error firstAnswer;

    private Hosts() {
        super(new URL[] {Hosts.class.getProtectionDomain().getCodeSource().getLocation()}, null);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Error answer = name.equals("java.lang.Object") ? firstAnswer : null;
        if (answer != null) {
            firstAnswer = null;
            throw answer;
        }
        return super.loadClass(name, resolve);
    }

    @SuppressWarnings("unchecked")
    private BiConsumer<String, Integer> guest() throws ReflectiveOperationException {
        return (BiConsumer<String, Integer>) loadClass("tripwire.Guest").getConstructor().newInstance();
    }

    public static void main(String[] arguments) throws Exception {
        passErrorOn();
        holdTheLoader();
        if (arguments.length > 0) {
            forbidPackages();
        }
    }

    private static void passErrorOn() throws ReflectiveOperationException {
        Hosts loader = new Hosts();
        loader.firstAnswer = new Error("a stop");
        try {
            loader.guest();
        } catch (Error e) {
            Work.print("error", e.getMessage());
        }
    }

    private static void holdTheLoader() throws Exception {
        Hosts loader = new Hosts();
        BiConsumer<String, Integer> guest = loader.guest();
        guest.accept("", 0); // links all but the loop
        synchronized (loader) {
            Work.start("worker", () -> guest.accept("flat", 10)).join();
        }
        Work.print("locked", "ran");
    }

    private static void forbidPackages() throws ReflectiveOperationException {
        BiConsumer<String, Integer> guest = new Hosts().guest();
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(Permission permission) {}

            @Override
            public void checkPackageAccess(String name) {
                if (name.equals("tripwire")) {
                    throw new SecurityException(name);
                }
            }
        });
        guest.accept("flat", 10);
        System.out.println("managed=ran");
    }
}
