package tripwire;

import common.Work;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.BiConsumer;

/**
 * Trains each loop that is named, and then runs it at length on a thread of that name. While one
 * whose name starts with "gc" runs, a collection waits for it.
 */
public final class Runner extends URLClassLoader {
    private Runner() {
        super(new URL[] {Runner.class.getProtectionDomain().getCodeSource().getLocation()}, null);
    }

    /** As a sandbox's loader does, it knows every class that its guest may ask for. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.matches("java\\..*|(sun|jdk\\.internal)\\.reflect\\..*|tripwire\\.Guest(\\$(1|Inner|Outer))?")) {
            System.out.println("forbidden=" + name);
            throw new ClassNotFoundException(name);
        }
        return super.loadClass(name, resolve);
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> Work.print(thread.getName(), thrown));
        Work.print("forbidden", "none");
        for (String name : arguments) {
            String kind = name.substring(name.indexOf('-') + 1);
            BiConsumer<String, Integer> guest =
                    (BiConsumer<String, Integer>) new Runner().loadClass("tripwire.Guest").getConstructor().newInstance();
            for (int i = 0; i < 20_000; i++) {
                guest.accept(kind, 10);
            }
            Thread thread = new Thread(() -> guest.accept(kind, Integer.MAX_VALUE), name);
            thread.start();
            while (name.startsWith("gc") && thread.isAlive()) {
                thread.join(5);
                System.gc();
            }
            thread.join();
        }
    }
}
