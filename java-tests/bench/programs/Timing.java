package bench;

/** Times an operation in batches, so that reading the clock is no part of the figure. */
final class Timing {
    interface Batch {
        void run() throws Exception;
    }

    private Timing() {}

    /** Warms up for {@code spanMs}, and then measures for as long. */
    static double nsPerOperation(long spanMs, int operationsInBatch, Batch batch) throws Exception {
        repeat(spanMs, batch);
        return repeat(spanMs, batch) / operationsInBatch;
    }

    private static double repeat(long spanMs, Batch batch) throws Exception {
        long startNs = System.nanoTime();
        long elapsedNs;
        int batches = 0;
        do {
            batch.run();
            batches++;
            elapsedNs = System.nanoTime() - startNs;
        } while (elapsedNs < spanMs * 1_000_000);
        return (double) elapsedNs / batches;
    }
}
