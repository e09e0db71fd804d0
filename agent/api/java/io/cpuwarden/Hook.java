package io.cpuwarden;

/** A budget's onExceeded hook. It runs under the limits of the thread that built the budget. */
final class Hook implements Runnable {
    private final Runnable code;

    Hook(Runnable code) {
        this.code = code;
        if (!Agent.noteSponsor(this)) {
            throw new OutOfMemoryError("cpuwarden has no memory for a hook");
        }
    }

    /** On a new thread, which ends afterwards. */
    @Override
    public void run() {
        Thread.currentThread().setContextClassLoader(code.getClass().getClassLoader());
        if (Agent.joinSponsor(this)) {
            code.run();
        }
    }
}
