package io.cpuwarden;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Runs a budget's onExceeded hook for one task, on a thread of its own since it may block. */
final class GentleCancel implements Runnable {
    private static final long STOP_WAITS_MILLIS = 100;
    private static final long CALLER_WAITS_MILLIS = 5000;

    private final Runnable hook;
    private volatile CountDownLatch done;

    private GentleCancel(Runnable hook) {
        this.hook = hook;
    }

    static GentleCancel of(Runnable hook) {
        return hook == null ? null : new GentleCancel(hook);
    }

    /** The agent calls this before it stops the task. */
    @Override
    public void run() {
        if (done != null) {
            return;
        }
        CountDownLatch latch = new CountDownLatch(1);
        // No lambda: linking the first one would cost the guest's limit many times over.
        Thread thread = new Thread("cpuwarden-hook") {
            @Override
            public void run() {
                try {
                    hook.run();
                } finally {
                    latch.countDown();
                }
            }
        };
        thread.setDaemon(true);
        thread.start();
        done = latch;
        await(STOP_WAITS_MILLIS);
    }

    /** Keeps a late cancel from reaching the caller's next task. */
    void awaitEnd() {
        if (done != null) {
            await(CALLER_WAITS_MILLIS);
        }
    }

    private void await(long millis) {
        boolean interrupted = Thread.interrupted();
        try {
            done.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
