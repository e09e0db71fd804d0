package launcher;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs a test, which takes a {@link Jvm}, once for each JDK of the run and each collector. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(JdkMatrix.class)
public @interface OnJdks {
    int from() default 8;

    int to() default Integer.MAX_VALUE;

    /** Only one JDK of the range, the nearest to 17: for what does not depend on the JDK. */
    boolean once() default false;

    /** Each runs on the JDKs that have it. */
    Collector[] collectors() default Collector.DEFAULT;
}
