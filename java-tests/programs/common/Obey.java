package common;

import java.util.Locale;

/**
 * Prints "ready", then obeys lines on stdin until "exit". For "NAME MS" it runs a thread of that name
 * for that much CPU, and prints "done NAME" once the thread has ended, however it ended.
 */
public final class Obey {
    private Obey() {}

    public static void main(String[] arguments) throws InterruptedException {
        Work.print("java", System.getProperty("java.specification.version"));
        Work.print("locale", Locale.getDefault());
        System.out.println("ready");
        for (String line; (line = Work.readLine()) != null && !line.equals("exit");) {
            String[] words = line.split(" ");
            Work.start(words[0], () -> Work.burnMs(Long.parseLong(words[1]))).join();
            System.out.println("done " + words[0]);
        }
    }
}
