package bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** One side's figures, a set for each round. */
final class Samples {
    interface Side {
        Map<String, Double> measure() throws Exception;
    }

    private final List<Map<String, Double>> rounds = new ArrayList<>();

    /** Runs each side once a round, forwards and backwards in turn, so that drift favours none. */
    static Samples[] alternate(int fullRounds, Side... sides) throws Exception {
        Samples[] samples = Stream.generate(Samples::new).limit(sides.length).toArray(Samples[]::new);
        for (int round = 0; round < Bench.rounds(fullRounds); round++) {
            for (int turn = 0; turn < sides.length; turn++) {
                int side = round % 2 == 0 ? turn : sides.length - 1 - turn;
                samples[side].rounds.add(sides[side].measure());
            }
        }
        return samples;
    }

    /**
     * Runs all the sides at once in each round. The machine's speed drifts by a tenth from one second
     * to the next, and this way it is the same for all. Only CPU times can be compared.
     */
    static Samples[] together(int fullRounds, Side... sides) throws Exception {
        Samples[] samples = Stream.generate(Samples::new).limit(sides.length).toArray(Samples[]::new);
        ExecutorService starters = Executors.newCachedThreadPool();
        for (int round = 0; round < Bench.rounds(fullRounds); round++) {
            List<Future<Map<String, Double>>> runs = Stream.of(sides).map(side -> starters.submit(side::measure)).toList();
            for (int side = 0; side < sides.length; side++) {
                samples[side].rounds.add(runs.get(side).get());
            }
        }
        starters.shutdown();
        return samples;
    }

    Series get(String key) {
        return new Series(rounds.stream()
                .mapToDouble(figures -> Objects.requireNonNull(figures.get(key), "a run printed no " + key))
                .toArray());
    }
}
