#include "counters.h"
#include "suite.h"

static const struct {
    CounterReading earlier;
    CounterReading later;
    int64_t expected;
} CASES[] = {
    {{100, 10, 10}, {150, 30, 30}, 50},
    {{100, 10, 10}, {100, 10, 10}, 0},          /* the thread did not run */
    {{100, 10, 10}, {150, 50, 20}, 200},        /* on the hardware for a quarter of the time */
    {{100, 90, 10}, {150, 110, 30}, 50},        /* earlier turns do not matter */
    {{100, 10, 10}, {100, 50, 10}, OS_UNKNOWN}, /* it never got a turn */
    {{0, 0, 0}, {OS_UNKNOWN, 0, 0}, OS_UNKNOWN},
    {{OS_UNKNOWN, 0, 0}, {150, 30, 30}, OS_UNKNOWN},
    {{0, 0, 0}, {INT64_C(1) << 50, INT64_C(1) << 51, INT64_C(1) << 50}, INT64_C(1) << 51},
};

START_TEST(counts_are_scaled_or_unknown) {
    ck_assert_int_eq(counter_between(CASES[_i].earlier, CASES[_i].later), CASES[_i].expected);
}
END_TEST

Suite *test_suite(void) {
    TCase *cases = tcase_create("multiplexing");
    tcase_add_loop_test(cases, counts_are_scaled_or_unknown, 0, COUNT_OF(CASES));
    Suite *suite = suite_create("counters");
    suite_add_tcase(suite, cases);
    return suite;
}
