import io.cpuwarden.Cpu;
import io.cpuwarden.Usage;
import java.util.Arrays;
import java.util.OptionalLong;

/**
 * Adds two arrays, round after round, and prints what each round cost this thread. The cost falls
 * when the JIT takes over. The arguments name the counters to show.
 *
 * <pre>
 * javac -cp cpuwarden.jar Warmup.java
 * java -agentpath:/path/to/libcpuwarden.so=out=none,summary=none,counters=cycles+instructions \
 *     -cp cpuwarden.jar:. Warmup cycles instructions
 * </pre>
 */
public final class Warmup {
    private static final int ROUNDS = 30;
    private static final int LENGTH = 10_000;

    private Warmup() {}

    private static void add(int[] left, int[] right, int[] sums) {
        for (int i = 0; i < sums.length; i++) {
            sums[i] = left[i] + right[i];
        }
    }

    public static void main(String[] counters) {
        int[] left = new int[LENGTH];
        int[] right = new int[LENGTH];
        int[] sums = new int[LENGTH];
        Arrays.fill(left, 1);
        Arrays.fill(right, 2);

        System.out.printf("%5s %9s %9s", "round", "cpu_ns", "wall_ns");
        for (String counter : counters) {
            System.out.printf(" %16s", counter);
        }
        System.out.println();

        for (int round = 1; round <= ROUNDS; round++) {
            Usage usage = Cpu.measure(() -> add(left, right, sums));
            System.out.printf("%5d %9d %9d", round, usage.cpu().toNanos(), usage.wall().toNanos());
            for (String counter : counters) {
                OptionalLong count = usage.counter(counter);
                System.out.printf(" %16s", count.isPresent() ? count.getAsLong() : "-");
            }
            System.out.println();
        }
    }
}
