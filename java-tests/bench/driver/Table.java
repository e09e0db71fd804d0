package bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.DoubleSummaryStatistics;
import java.util.function.BiPredicate;

/** Prints the Markdown table. Figures are medians; a ratio is the median of the rounds' own ratios. */
final class Table {
    /** The test is given our figure and the ratio. */
    record Goal(String text, BiPredicate<Double, Double> isMet) {
        static final Goal NONE = new Goal("", null);

        static Goal ratioAtMost(double most) {
            return new Goal("ratio ≤ " + number(most), (ours, ratio) -> ratio <= most);
        }

        static Goal ratioBetween(double least, double most) {
            return new Goal("ratio " + number(least) + " to " + number(most),
                    (ours, ratio) -> ratio >= least && ratio <= most);
        }

        static Goal atMost(double most) {
            return new Goal("ours ≤ " + number(most), (ours, ratio) -> ours <= most);
        }

        String judge(double ours, double ratio) {
            return isMet == null ? "" : text + (isMet.test(ours, ratio) ? ": met" : ": **missed**");
        }
    }

    private static final int ROUNDS_FOR_ERROR = 9;

    private Table() {}

    static void header() {
        print("Work", "Ours", "Peer", "Peer's figure", "Ratio (least to most)", "Goal");
        System.out.println("|---|---|---|---|---|---|");
    }

    static void row(String work, String unit, Series ours, String peerName, Series peer, Goal goal) {
        Series ratios = ours.over(peer);
        print(work, number(ours.median()) + " " + unit, peerName, number(peer.median()) + " " + unit,
                withSpread(ratios, ""), goal.judge(ours.median(), ratios.median()));
    }

    /** For a figure that has no peer. */
    static void row(String work, String unit, Series ours, Goal goal) {
        print(work, withSpread(ours, " " + unit), "", "", "", goal.judge(ours.median(), Double.NaN));
    }

    static void note(String work, String text) {
        print(work, text, "", "", "", "");
    }

    private static String withSpread(Series series, String unit) {
        DoubleSummaryStatistics range = series.stream().summaryStatistics();
        String error = range.getCount() >= ROUNDS_FOR_ERROR ? " ± " + number(series.medianError()) : "";
        return number(series.median()) + error + unit + (range.getCount() == 1 ? ""
                : " (" + number(range.getMin()) + " to " + number(range.getMax()) + ")");
    }

    /** Three digits; four from 1,000, and near 1, so that a ratio of 1.004 is not shown as 1. */
    private static String number(double value) {
        if (!Double.isFinite(value)) {
            return "n/a";
        }
        int digits = Math.abs(value) >= 1000 || value >= 1 && value < 2 ? 4 : 3;
        return new BigDecimal(value, new MathContext(digits)).stripTrailingZeros().toPlainString();
    }

    private static void print(String... cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }
}
