package tripwire;

import common.Work;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Has the JVM verify every class of the given jars, and prints what became of each. */
public final class Corpus {
    private Corpus() {}

    public static void main(String[] arguments) throws Exception {
        int verified = 0;
        for (String path : arguments) {
            try (JarFile jar = new JarFile(path);
                    URLClassLoader loader = new URLClassLoader(new URL[] {new File(path).toURI().toURL()})) {
                for (JarEntry entry : Collections.list(jar.entries())) {
                    verified += entry.getName().endsWith(".class") && verify(entry.getName(), loader) ? 1 : 0;
                }
            }
        }
        Work.print("verified", verified);
        Work.print("lines", lines());
    }

    private static boolean verify(String file, ClassLoader loader) {
        try {
            Class.forName(file.replace(".class", "").replace('/', '.'), false, loader).getDeclaredConstructors();
            return true;
        } catch (ClassNotFoundException | LinkageError e) {
            System.out.println(file + " " + e.getClass());
            return false;
        }
    }

    /** Line numbers and handlers on both sides of a tripwire. */
    private static String lines() {
        StringBuilder lines = new StringBuilder();
        for (int i = 0; i < 3; i++) {
            try {
                lines.append(new Throwable().getStackTrace()[0]);
                while (lines.length() > 0) {
                    lines.append(1 / i--);
                }
            } catch (ArithmeticException e) {
                lines.append(e.getStackTrace()[0]);
                i = 3;
            }
        }
        return lines.toString();
    }
}
