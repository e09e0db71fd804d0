package profile;

import common.Work;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** Runs the named loads in turn, each on threads of that name, and prints the CPU that each used. */
public final class Hot {
    private static final Object LOCK = new Object();

    private Hot() {}

    public static void main(String[] arguments) throws Exception {
        for (String load : arguments) {
            switch (load) {
                case "steady":
                    Work.start(load, () -> steady(1500)).join();
                    break;
                case "bursty":
                    Work.start(load, Hot::bursty).join();
                    break;
                case "brief":
                    brief();
                    break;
                case "deep":
                    Work.start(load, () -> descend(1000)).join();
                    break;
                default:
                    System.out.println("ready");
                    Work.readLine();
            }
        }
    }

    private static void steady(long cpuMs) {
        Work.start("idle", () -> {
            synchronized (LOCK) {
                LOCK.wait();
            }
        });
        for (int turn = 0; Work.cpuNs() < cpuMs * Work.MS; turn++) {
            int rounds = (12 + turn % 5 * 3) * Loops.ROUNDS_PER_MS;
            Loops.heavy(3 * rounds);
            Loops.light(rounds);
        }
        Work.print("steady", Work.cpuNs());
    }

    /** Mostly waits, each time right after its work. */
    private static void bursty() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
            socket.setSoTimeout(2);
            while (Work.cpuNs() < 600 * Work.MS) {
                Loops.heavy(Loops.ROUNDS_PER_MS);
                synchronized (LOCK) {
                    LOCK.wait(2);
                }
                Loops.heavy(Loops.ROUNDS_PER_MS);
                try {
                    throw new IllegalStateException("read " + socket.getInputStream().read());
                } catch (SocketTimeoutException expected) {
                    // Nobody writes.
                }
            }
        }
        Work.print("bursty", Work.cpuNs());
    }

    private static void brief() throws InterruptedException {
        AtomicLong cpuNs = new AtomicLong();
        while (cpuNs.get() < 600 * Work.MS) {
            Work.start("brief", () -> {
                Loops.light(Loops.ROUNDS_PER_MS);
                cpuNs.addAndGet(Work.cpuNs());
            }).join();
        }
        Work.print("brief", cpuNs);
    }

    private static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            for (int i = 0; i < 200; i++) {
                Loops.heavy(Loops.ROUNDS_PER_MS);
                Work.cpuNs(); // a safepoint
            }
        }
    }
}
