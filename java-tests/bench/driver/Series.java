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

    private Series combine(Series other, DoubleBinaryOperator operator) {
        return new Series(IntStream.range(0, values.length)
                .mapToDouble(round -> operator.applyAsDouble(values[round], other.values[round])).toArray());
    }
}
