package stops;

import static stops.GuestLoops.swallow;

import common.Work;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Guests that have the JDK do their looping. */
final class GuestJdkCalls {
    private GuestJdkCalls() {}

    static void addTo(Map<String, Work.Body> guests) {
        Pattern pattern = Pattern.compile("(.*a){40}\\1b");
        String text = String.join("", Collections.nCopies(80, "a"));
        pattern.matcher("aa").matches();
        guests.put("cpu-regex", () -> pattern.matcher(text).matches());
        guests.put("cpu-regex-catch", () -> swallow(() -> pattern.matcher(text).matches()));
        /* It backtracks under a thousand frames of the matcher. */
        Pattern deep = Pattern.compile("(?:c|dd)*" + pattern);
        String longText = String.join("", Collections.nCopies(300, "c")) + text;
        guests.put("cpu-regex-deep", () -> deep.matcher(longText).matches());
        BigInteger.valueOf(3).pow(20_000);
        guests.put("cpu-pow", () -> BigInteger.valueOf(3).pow(500_000_000));
        guests.put("cpu-pow-catch", () -> swallow(() -> BigInteger.valueOf(3).pow(500_000_000)));

        LongStream.range(0, 2).sum();
        guests.put("cpu-jdk-stream", () -> LongStream.range(0, Long.MAX_VALUE).sum());
        List<Object> nest = nest();
        guests.put("cpu-jdk-hash", nest::hashCode);
        guests.put("cpu-jdk-hash-catch", () -> swallow(() -> GuestLoops.sink = nest.hashCode()));
        Map<Object, Object> map = new ConcurrentHashMap<>();
        guests.put("cpu-locked-hash", () -> map.put(nest, nest));

        Stream.generate(Object::new).limit(1).forEach(Object::hashCode);
        Consumer<Object> swallower = item -> {
            try {
                GuestLoops.sink++;
            } catch (Throwable ignored) {
                GuestLoops.sink--;
            }
        };
        guests.put("cpu-callback", () -> Stream.generate(Object::new).forEach(swallower));
        guests.put("cpu-callback-compute", () -> swallow(() -> map.compute(1, (key, old) -> {
            GuestLoops.spin();
            return key;
        })));
        Runnable spin = GuestLoops::spin;
        guests.put("cpu-callback-futures",
                () -> Stream.generate(() -> new FutureTask<>(spin, null)).forEach(FutureTask::run));
        CompletableFuture<Void> done = CompletableFuture.completedFuture(null);
        done.thenRun(Thread::yield);
        guests.put("cpu-callback-stages", () -> Stream.generate(() -> spin).forEach(done::thenRun));
        guests.put("cpu-missing-classes", () -> swallow(() -> Class.forName("stops.Missing")));
    }

    /** Its hash code takes 2^100 steps. */
    static List<Object> nest() {
        List<Object> list = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            list = Arrays.asList(list, list);
        }
        return list;
    }
}
