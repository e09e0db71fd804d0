package api;

import static api.Scenarios.*;

import common.Work;
import io.cpuwarden.Budget;
import io.cpuwarden.Budget.Limit;
import io.cpuwarden.Cpu;
import io.cpuwarden.Player;
import io.cpuwarden.StopError;
import io.cpuwarden.Turn.Outcome;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.Deflater;

/** Ways for the agent's own threads to wait on each other, or to lose track of a limit. */
public final class Tangles {
    private static volatile Object garbage;

    private Tangles() {}

    /** Deflater holds a JNI critical region, which GC waits for. */
    public static void stopsInACriticalRegionBesideGc() {
        AtomicBoolean done = new AtomicBoolean();
        Thread litterer = Work.start("litterer", () -> {
            while (!done.get()) {
                garbage = new byte[4096];
            }
        });
        byte[] noise = new byte[1 << 18];
        byte[] packed = new byte[1 << 19];
        new Random(1).nextBytes(noise);
        Budget budget = unlimited("packer");
        for (int i = 0; i < 40; i++) {
            Deflater deflater = new Deflater();
            exceeds(Limit.CPU, () -> budget.run(ms(2), () -> {
                while (true) {
                    deflater.reset();
                    deflater.setInput(noise);
                    deflater.finish();
                    deflater.deflate(packed);
                }
            }));
            deflater.end();
        }
        done.set(true);
        awaitEnd(litterer);
    }

    public static void manyThreadsLeaveAThrottledBudgetAtOnce() {
        try (Budget budget = Budget.builder("crowd").rate(4).build()) {
            for (int i = 0; i < 4; i++) {
                Work.start("sleeper", () -> exceeds(Limit.REQUEST, () -> budget.call(task(Scenarios::sleepForever))));
            }
            for (int round = 0; round < 100; round++) {
                exceeds(Limit.CPU, () -> budget.run(ms(3), () -> {
                    for (int i = 0; i < 8; i++) {
                        Work.start("helper", Scenarios::sleepForever);
                    }
                    Work.spinForever();
                }));
            }
        }
    }

    public static void aPlayerWakesFromAThrottleThatOthersCaused() {
        try (Budget budget = Budget.builder("slow").rate(0.1).build()) {
            Player player = budget.start(() -> {
                while (true) {
                    Cpu.endTurn();
                }
            });
            for (int round = 0; round < 16; round++) {
                equal(Outcome.YIELDED, player.step(LONG, LONG).outcome());
                for (int i = 0; i < round % 8 + 3; i++) {
                    budget.run(() -> {
                        for (long endNs = Cpu.nanos() + 300_000; Cpu.nanos() < endNs;) {
                            Work.compute();
                        }
                    });
                }
            }
        }
    }

    public static void aLoaderKeepsItsBudgetWhenAnotherOneCloses() throws Exception {
        URL programs = Work.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {programs}, null);
                Budget first = Budget.builder("first").guest(loader).cpu(ms(50)).build()) {
            Budget.builder("second").guest(loader).build().close();
            Throwable stop = thrown(InvocationTargetException.class,
                    () -> loader.loadClass(Work.class.getName()).getMethod("spinForever").invoke(null));
            check(stop.getCause() instanceof StopError && cpuMs(first) >= 50, "the first budget stopped it");
        }
    }
}
