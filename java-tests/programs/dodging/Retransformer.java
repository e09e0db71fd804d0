package dodging;

import common.Work;
import java.lang.instrument.Instrumentation;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;

/** Retransforms the JDK's executor, as tracing agents do, and then lets a guest use one. */
public final class Retransformer {
    private Retransformer() {}

    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        instrumentation.retransformClasses(
                ThreadPoolExecutor.class, Class.forName(ThreadPoolExecutor.class.getName() + "$Worker"));
    }

    public static void main(String[] arguments) throws InterruptedException {
        Work.start("guest", () -> {
            ExecutorService own = Executors.newSingleThreadExecutor();
            try {
                own.submit(() -> Work.burnMs(20)).get();
            } catch (ExecutionException e) {
                throw new IllegalStateException(e);
            } finally {
                own.shutdown();
            }
        }).join();
    }
}
