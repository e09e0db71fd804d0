package tripwire;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * Loops that C2 leaves without a safepoint: each has a call that is made in training, with a small
 * size, and never afterwards.
 */
public final class Guest implements BiConsumer<String, Integer> {
    private static long value;
    private static int callOn;
    private static List<Object> items;

    @Override
    public void accept(String kind, Integer size) {
        callOn = size < 1000 ? 3 : -1;
        switch (kind) {
            case "flat":
                flat(size);
                break;
            case "nested":
                nested(size);
                break;
            case "range":
                IntStream.range(0, size).forEach(Guest::turnAt);
                break;
            case "lambda":
                Collections.nCopies(size, kind).forEach(item -> turn());
                break;
            default:
                items = new ArrayList<>(Collections.nCopies(Math.min(size, 100_000), kind));
                search();
        }
    }

    private static void flat(int size) {
        for (int i = 0; i < size; i++) {
            turn();
        }
    }

    private static void nested(int size) {
        for (int i = 0; i < size; i++) {
            turn();
            for (int j = 0; j < size; j++) {
                turn();
            }
        }
    }

    /** The guest has no loop and no lambda: the JDK's loops call it back. */
    private static void search() {
        items.indexOf(new Outer());
    }

    private static class Inner {
        @Override
        public boolean equals(Object other) {
            turn();
            return false;
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    private static final class Outer extends Inner {
        @Override
        public boolean equals(Object other) {
            turn();
            return items.lastIndexOf(new Inner()) >= 0;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    private static void turnAt(int index) {
        turn();
    }

    private static void turn() {
        value = value * 6364136223846793005L + 1;
        if (value >>> 61 == callOn) {
            rare();
        }
    }

    private static void rare() {
        value++;
    }
}
