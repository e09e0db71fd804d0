#include "../../agent/enforce/unwind.h"
#include "suite.h"

static const char METHODS[2 * UNWIND_CATCHERS];

static int count_allowed(Unwind *unwind, bool (*passes)(Unwind *)) {
    int count = 0;
    while (!passes(unwind)) {
        count++;
    }
    return count;
}

START_TEST(a_first_catch_may_loop_and_a_second_may_only_call) {
    Unwind unwind = {0};
    ck_assert_int_eq(unwind_caught(&unwind, METHODS), CATCH_FIRST);
    ck_assert_int_eq(count_allowed(&unwind, unwind_passes_turn), 256);
    ck_assert(!unwind.is_cleaning_up);
    ck_assert_int_eq(unwind_caught(&unwind, METHODS), CATCH_AGAIN);
    ck_assert_int_eq(count_allowed(&unwind, unwind_passes_turn), 0);
    ck_assert_int_eq(unwind_caught(&unwind, METHODS), CATCH_AGAIN);
    ck_assert_int_eq(count_allowed(&unwind, unwind_passes_call), 8);
}
END_TEST

START_TEST(handlers_that_let_go_cost_the_next_one_nothing) {
    Unwind unwind = {0};
    unwind_caught(&unwind, METHODS);
    for (int i = 1; i < 100; i++) {
        ck_assert(!unwind_passes_turn(&unwind));
        ck_assert(unwind_reached(&unwind, METHODS + i));
    }
    ck_assert(!unwind_reached(&unwind, METHODS));
    ck_assert_int_eq(count_allowed(&unwind, unwind_passes_turn), 256);
}
END_TEST

START_TEST(no_order_of_catches_earns_more_than_a_bound) {
    uint64_t seed = (uint64_t)_i + 1;
    Unwind unwind = {0};
    int turns = 0;
    for (int i = 0; i < 5000; i++) {
        unwind_caught(&unwind, METHODS + test_random(&seed, COUNT_OF(METHODS)));
        turns += count_allowed(&unwind, unwind_passes_turn);
    }
    ck_assert_int_le(turns, 32 * UNWIND_CATCHERS + 1024);
}
END_TEST

/* The number of catches until the method is found stuck, or 0. */
static int catches_until_stuck(Unwind *unwind, int depth, int depth_step) {
    for (int catches = 1; catches <= 1000; catches++, depth += depth_step) {
        CatchKind kind = unwind_caught(unwind, METHODS);
        if (kind == CATCH_STUCK || (kind == CATCH_CHECK_DEPTH && unwind_is_stuck(unwind, depth))) {
            return catches;
        }
    }
    return 0;
}

START_TEST(only_a_stack_that_does_not_shrink_is_stuck) {
    Unwind unwind = {0};
    ck_assert_int_eq(catches_until_stuck(&unwind, 2000, -1), 0);
    unwind = (Unwind){0};
    ck_assert_int_eq(catches_until_stuck(&unwind, 2000, 0), 17);
    ck_assert_int_eq(catches_until_stuck(&unwind, 1999, 0), 1);
}
END_TEST

START_TEST(bans_are_exact_until_there_are_too_many) {
    Unwind unwind = {0};
    for (int i = 0; i < UNWIND_BANS; i++) {
        ck_assert(!unwind_is_banned(&unwind, (CallSite){METHODS, i}));
        ck_assert(!unwind_is_banned(&unwind, (CallSite){METHODS + 1, 0}));
        unwind_ban(&unwind, (CallSite){METHODS, i});
        unwind_ban(&unwind, (CallSite){METHODS, i});
        ck_assert(unwind_is_banned(&unwind, (CallSite){METHODS, i}));
    }
    unwind_ban(&unwind, (CallSite){METHODS + 2, 0});
    ck_assert(unwind_is_banned(&unwind, (CallSite){METHODS + 1, 0}));
}
END_TEST

Suite *test_suite(void) {
    TCase *cases = tcase_create("forcing");
    tcase_add_test(cases, a_first_catch_may_loop_and_a_second_may_only_call);
    tcase_add_test(cases, handlers_that_let_go_cost_the_next_one_nothing);
    tcase_add_loop_test(cases, no_order_of_catches_earns_more_than_a_bound, 0, 10);
    tcase_add_test(cases, only_a_stack_that_does_not_shrink_is_stuck);
    tcase_add_test(cases, bans_are_exact_until_there_are_too_many);
    Suite *suite = suite_create("unwind");
    suite_add_tcase(suite, cases);
    return suite;
}
