package guests;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Cpu;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

/**
 * A host with one plugin in a class loader of its own. It runs the named loads in turn, and prints
 * the CPU that was really used under the plugin's frames.
 */
public final class Server {
    private static final AtomicLong PLUGIN_NS = new AtomicLong();
    private static final Random RANDOM = new Random(1);
    private static final ClassLoader LOADER = new PluginLoader();
    private static final Executor WORKER = Executors.newSingleThreadExecutor(task -> {
        Thread thread = new Thread(task, "server");
        thread.setDaemon(true);
        return thread;
    });
    private static BiConsumer<String, Runnable> plugin;
    private static Budget budget;

    private Server() {}

    public static void main(String[] loads) throws Exception {
        for (String load : loads) {
            run(load);
        }
        Work.print("plugin", PLUGIN_NS);
    }

    private static void run(String load) throws Exception {
        switch (load) {
            case "budget":
                budget = Budget.builder("plugin").guest(LOADER).build();
                break;
            case "tight-budget":
                budget = Budget.builder("plugin").guest(LOADER).cpu(Duration.ofMillis(100)).build();
                break;
            case "requests":
                serve(WORKER, 20, Server::request);
                break;
            case "threads":
                serve(task -> new Thread(task).start(), 1, Server::briefRequest);
                break;
            case "virtual":
                Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
                ThreadFactory factory =
                        (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
                serve(task -> factory.newThread(task).start(), 1, Server::briefRequest);
                break;
            case "calls":
                serve(WORKER, 20, () -> budget.run(Server::request));
                break;
            case "robot":
                Work.start("robot", Server::escape).join();
                CompletableFuture.runAsync(() -> Work.burnMs(200), ForkJoinPool.commonPool()).join();
                break;
            case "robot-spins":
                spinInCommonPool();
                break;
            default:
                stopOn(WORKER, "server");
                stopOn(ForkJoinPool.commonPool(), "pool");
        }
    }

    @SuppressWarnings("unchecked")
    private static void callPlugin(String way, Runnable work) {
        try {
            if (plugin == null) {
                plugin = (BiConsumer<String, Runnable>) LOADER.loadClass("plugin.Plugin").getConstructor().newInstance();
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        plugin.accept(way, work);
    }

    private static void burn(long cpuNs, AtomicLong sum) {
        long startNs = Cpu.nanos();
        long usedNs = 0;
        for (; usedNs < cpuNs; usedNs = Cpu.nanos() - startNs) {
            Work.compute();
        }
        sum.addAndGet(usedNs);
    }

    private static void mix(int mostUs) {
        burn(1000L * RANDOM.nextInt(mostUs / 2), new AtomicLong());
        callPlugin("here", () -> burn(1000L * RANDOM.nextInt(mostUs), PLUGIN_NS));
    }

    private static void request() {
        mix(4000);
    }

    private static void briefRequest() {
        mix(1500);
    }

    private static void serve(Executor executor, int batch, Runnable request) throws InterruptedException {
        for (long endNs = PLUGIN_NS.get() + 2000 * Work.MS; PLUGIN_NS.get() < endNs; Thread.sleep(batch / 4)) {
            CompletableFuture.runAsync(() -> {
                for (int i = 0; i < batch; i++) {
                    request.run();
                }
            }, executor).join();
        }
    }

    private static void escape() {
        callPlugin("stream", () -> burn(60 * Work.MS, PLUGIN_NS));
        callPlugin("pool", () -> burn(500 * Work.MS, PLUGIN_NS));
        callPlugin("finalizer", () -> burn(500 * Work.MS, PLUGIN_NS));
        boolean hasCleaner = !System.getProperty("java.specification.version").equals("1.8");
        callPlugin(hasCleaner ? "cleaner" : "finalizer", () -> burn(500 * Work.MS, PLUGIN_NS));
    }

    private static void spinInCommonPool() throws InterruptedException {
        CompletableFuture<Thread> worker = new CompletableFuture<>();
        CompletableFuture<Throwable> end = new CompletableFuture<>();
        Work.start("robot", () -> callPlugin("pool", () -> {
            worker.complete(Thread.currentThread());
            end.complete(failureOf(() -> callPlugin("spin", Work::compute)));
        })).join();
        Work.print("spinner", end.join().getClass().getName());
        Work.print("alive", CompletableFuture.supplyAsync(() -> {
            Work.burnMs(100);
            return worker.join().isAlive();
        }, ForkJoinPool.commonPool()).join());
    }

    private static Throwable failureOf(Runnable code) {
        try {
            code.run();
            return null;
        } catch (Throwable failure) {
            return failure;
        }
    }

    /** The host's own code between the plugin's calls fails the program if a stop lands in it. */
    private static void stopOn(Executor executor, String name) {
        Budget own = Budget.builder("host").build();
        CompletableFuture.runAsync(() -> {
            Work.print(name, failureOf(() -> callPlugin("spin", Work::compute)).getClass().getName());
            int stops = 0;
            for (int round = 0; round < 60; round++) {
                String way = round % 3 == 0 ? "loop" : "here";
                stops += failureOf(() -> callPlugin(way, Work::compute)) != null ? 1 : 0;
                if (round % 2 == 0) {
                    own.run(Work::compute);
                }
                burn(1000L * RANDOM.nextInt(2000), new AtomicLong());
                if (Thread.interrupted()) {
                    throw new IllegalStateException("the host was interrupted");
                }
            }
            Work.print(name + " stops", stops);
        }, executor).join();
    }

    private static final class PluginLoader extends URLClassLoader {
        PluginLoader() {
            super(new URL[] {Server.class.getProtectionDomain().getCodeSource().getLocation()});
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("plugin.")) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }
}
