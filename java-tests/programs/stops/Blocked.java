package stops;

import common.Work;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.zip.Deflater;

/** Guests in places that no stop reaches. They are let out when a line arrives, and then resist. */
public final class Blocked {
    private static final List<Host> HOSTS = new ArrayList<>();
    private static final Object MONITOR = new Object();
    private static final ReentrantLock LOCK = new ReentrantLock();

    private Blocked() {}

    public static void main(String[] arguments) throws Exception {
        Host.warmUp();
        deflate();
        ServerSocket server = new ServerSocket(0, 2, InetAddress.getLoopbackAddress());
        Socket reader = new Socket(server.getInetAddress(), server.getLocalPort());
        OutputStream writer = server.accept().getOutputStream();
        Socket rereader = new Socket(server.getInetAddress(), server.getLocalPort());
        OutputStream trickle = server.accept().getOutputStream();
        Pipe pipe = Pipe.open();
        Selector selector = Selector.open();
        Semaphore permits = new Semaphore(0);
        Thread waiter;
        Host again;
        synchronized (MONITOR) {
            LOCK.lock();
            start("socket", () -> reader.getInputStream().read());
            again = new Host("wall-rereader", () -> GuestLoops.swallow(() -> rereader.getInputStream().read()));
            HOSTS.add(again);
            start("accept", server::accept);
            start("pipe", () -> pipe.source().read(ByteBuffer.allocate(1)));
            start("selector", selector::select);
            start("monitor", Blocked::passMonitor);
            start("lock", Blocked::passLock);
            start("semaphore", permits::acquireUninterruptibly);
            start("two-waits", () -> {
                passLock();
                new CountDownLatch(1).await();
            });
            Work.readLine();
            waiter = Work.start("waiter", Blocked::passLock);
            LOCK.unlock();
        }
        writer.write(1);
        new Socket(server.getInetAddress(), server.getLocalPort()).close();
        if (pipe.source().isOpen()) {
            pipe.sink().write(ByteBuffer.allocate(1));
        }
        selector.wakeup();
        permits.release();
        for (int i = 0; i < 200 && again.thread.isAlive(); i++) {
            trickle.write(1);
            again.thread.join(100);
        }
        for (Host host : HOSTS) {
            Work.print(host.thread.getName(), host.outcome());
        }
        waiter.join(20_000);
        Work.print("lock", waiter.isAlive() || LOCK.isLocked() || LOCK.hasQueuedThreads() ? "broken" : "whole");
    }

    private static void start(String name, Work.Body block) {
        HOSTS.add(new Host("wall-" + name, () -> {
            try {
                block.run();
            } finally {
                GuestLoops.swallow(GuestLoops::spin);
            }
        }));
    }

    private static void passMonitor() {
        synchronized (MONITOR) {
            GuestLoops.sink++;
        }
    }

    private static void passLock() {
        LOCK.lock();
        LOCK.unlock();
    }

    /** Long calls into zlib. */
    private static void deflate() throws InterruptedException {
        byte[] input = new byte[1 << 16];
        Random random = new Random(1);
        for (int i = 0; i < input.length; i++) {
            input[i] = (byte) random.nextInt(2);
        }
        Deflater deflater = new Deflater(Deflater.BEST_COMPRESSION);
        byte[] output = new byte[input.length];
        Work.print("cpu-native", new Host("cpu-native", () -> GuestLoops.swallow(() -> {
            deflater.reset();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
        })).outcome());
    }
}
