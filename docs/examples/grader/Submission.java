import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A student's work, with three bugs. */
final class Submission {
    private Submission() {}

    static int gcd(int a, int b) {
        while (a != b) { // never ends if one is zero
            if (a > b) {
                a -= b;
            } else {
                b -= a;
            }
        }
        return a;
    }

    static int sum(int... numbers) throws InterruptedException {
        BlockingQueue<Integer> queue = new LinkedBlockingQueue<>();
        for (int number : numbers) {
            queue.add(number);
        }
        int sum = queue.take(); // waits for ever if there are none
        while (queue.size() > 1) { // misses the last
            sum += queue.take();
        }
        return sum;
    }
}
