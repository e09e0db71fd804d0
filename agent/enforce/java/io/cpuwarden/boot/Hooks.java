package io.cpuwarden.boot;

/** What the JDK's patched classes call. The agent defines it; it is not part of the API. */
public final class Hooks {
    private Hooks() {}

    /** Ends the constructors of pools, their workers and virtual threads. */
    public static native void created(Object object);

    /** A frame of the boot loader must be the caller, or the JVM prints a warning. */
    static boolean install() {
        return wrapThreadNatives();
    }

    private static native boolean wrapThreadNatives();
}
