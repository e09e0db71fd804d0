import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Limited.class)
@TestMethodOrder(MethodOrderer.MethodName.class)
class SubmissionTest {
    @Test
    void gcdOfTwoNumbers() {
        assertEquals(6, Submission.gcd(12, 18));
    }

    @Test
    void gcdWithZero() {
        assertEquals(5, Submission.gcd(5, 0));
    }

    @Test
    void sumOfNone() throws InterruptedException {
        assertEquals(0, Submission.sum());
    }

    @Test
    void sumOfOne() throws InterruptedException {
        assertEquals(4, Submission.sum(4));
    }

    @Test
    void sumOfThree() throws InterruptedException {
        assertEquals(6, Submission.sum(1, 2, 3));
    }
}
