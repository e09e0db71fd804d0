package plugin;

import common.Work;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** The guest: it runs the host's work inside a frame of its own, on a thread that it picks by name. */
public final class Plugin implements BiConsumer<String, Runnable> {
    @Override
    public void accept(String way, Runnable work) {
        try {
            switch (way) {
                case "here":
                    work.run();
                    break;
                case "loop":
                    for (int i = 0; i < 500; i++) {
                        work.run();
                    }
                    break;
                case "spin":
                    spin(work);
                    break;
                case "stream":
                    IntStream.range(0, 8).parallel().forEach(part -> work.run());
                    break;
                default:
                    handOver(way, work);
            }
        } catch (ReflectiveOperationException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** It swallows every stop. */
    private static void spin(Runnable work) {
        while (true) {
            try {
                while (true) {
                    work.run();
                }
            } catch (Throwable ignored) {
                Work.compute();
            }
        }
    }

    private static void handOver(String way, Runnable work)
            throws ReflectiveOperationException, InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        Runnable task = () -> {
            work.run();
            done.countDown();
        };
        if (way.equals("pool")) {
            ForkJoinPool.commonPool().execute(task);
        } else if (way.equals("finalizer")) {
            new Finalized(task);
        } else {
            Class<?> cleaner = Class.forName("java.lang.ref.Cleaner");
            cleaner.getMethod("register", Object.class, Runnable.class)
                    .invoke(cleaner.getMethod("create").invoke(null), new Object(), task);
        }
        System.gc();
        done.await();
    }

    private static final class Finalized {
        private final Runnable task;

        Finalized(Runnable task) {
            this.task = task;
        }

        @Override
        protected void finalize() {
            task.run();
        }
    }
}
