package bench;

import java.util.function.DoubleBinaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** One figure in each round. Two series are combined round by round. */
record Series(double[] values) {
    Series over(Series other) {
        return combine(other, (mine, theirs) -> mine / theirs);
    }

    Series minus(Series other) {
        return combine(other, (mine, theirs) -> mine - theirs);
    }

    Series times(double factor) {
        return new Series(stream().map(value -> value * factor).toArray());
    }

    DoubleStream stream() {
        return DoubleStream.of(values);
    }

    double median() {
        double[] sorted = stream().sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** Half the width of the range that holds the true median 19 times in 20, by the rounds' ranks. */
    double medianError() {
        double[] sorted = stream().sorted().toArray();
        int low = Math.max(0, (int) Math.round(sorted.length / 2.0 - 0.98 * Math.sqrt(sorted.length)) - 1);
        return (sorted[sorted.length - 1 - low] - sorted[low]) / 2;
    }

    private Series combine(Series other, DoubleBinaryOperator operator) {
        return new Series(IntStream.range(0, values.length)
                .mapToDouble(round -> operator.applyAsDouble(values[round], other.values[round])).toArray());
    }
}
