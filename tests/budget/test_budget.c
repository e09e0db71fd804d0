#include "budget.h"
#include "suite.h"

#define MS NS_PER_MS

static Instant at(int64_t now_ns) {
    return (Instant){.now_ns = now_ns};
}

static Budget started(Limits limits) {
    Budget budget;
    budget_init(&budget, &limits);
    budget_start(&budget, at(0));
    return budget;
}

static void use(Budget *budget, int64_t cpu_ns, int64_t now_ns) {
    budget_charge(budget, cpu_ns, 0);
    budget_advance(budget, at(now_ns));
}

static Limits random_rate(uint64_t *seed) {
    Limits limits = LIMITS_DEFAULT;
    limits.rate_ppm = 10000 + test_random(seed, 2 * PPM_PER_CORE);
    limits.period_ns = (5 + test_random(seed, 100)) * MS;
    return limits;
}

/* One move of a guest on four cores that always wants more; returns the time after it. */
static int64_t run_or_wait(Budget *budget, int64_t now_ns, int64_t overshoot_ns) {
    if (budget_is_paused(budget)) {
        now_ns = budget_due_ns(budget, at(now_ns));
        use(budget, 0, now_ns);
        return now_ns;
    }
    int64_t cpu_ns = budget_headroom_ns(budget) + overshoot_ns;
    now_ns += cpu_ns / (budget->limits.rate_ppm < PPM_PER_CORE / 2 ? 1 : 4) + 1;
    use(budget, cpu_ns, now_ns);
    return now_ns;
}

START_TEST(no_account_gets_more_than_its_rate_plus_one_period) {
    uint64_t seed = (uint64_t)_i;
    Limits limits = random_rate(&seed);
    Budget budget = started(limits);
    int64_t now_ns = 0;
    int64_t since_ns = 0;
    int64_t cpu_before_ns = 0;
    for (int move = 0; move < 500; move++) {
        if (!budget_is_paused(&budget) && test_random(&seed, 10) == 0) {
            /* The bound must hold afresh after any idle time: nothing is banked. */
            now_ns += 3 * limits.period_ns + test_random(&seed, 10 * NS_PER_S);
            use(&budget, 0, now_ns);
            since_ns = now_ns;
            cpu_before_ns = budget.cpu_total_ns;
        }
        now_ns = run_or_wait(&budget, now_ns, 0);
        int64_t span_ns = now_ns - since_ns + limits.period_ns;
        int64_t bound_ns = span_ns * limits.rate_ppm / PPM_PER_CORE;
        ck_assert_int_le(budget.cpu_total_ns - cpu_before_ns, bound_ns + 10);
    }
}
END_TEST

START_TEST(debt_is_conserved) {
    uint64_t seed = (uint64_t)_i;
    Budget budget = started(random_rate(&seed));
    int64_t opening_ns = budget.credit_ns;
    int64_t now_ns = 0;
    for (int move = 0; move < 500; move++) {
        now_ns = run_or_wait(&budget, now_ns, test_random(&seed, 30 * MS));
        int64_t earned_ns = now_ns * budget.limits.rate_ppm / PPM_PER_CORE;
        ck_assert_int_eq(opening_ns + earned_ns - budget.cpu_total_ns, budget.credit_ns);
    }
}
END_TEST

START_TEST(a_cycle_lasts_one_period) {
    Limits limits = LIMITS_DEFAULT;
    limits.rate_ppm = PPM_PER_CORE / 4;
    Budget budget = started(limits);
    ck_assert_int_eq(budget_headroom_ns(&budget), 5 * MS);
    use(&budget, 5 * MS, 5 * MS);
    ck_assert(budget_is_paused(&budget));
    ck_assert_int_eq(budget_due_ns(&budget, at(5 * MS)), 20 * MS + 1);
    use(&budget, 0, 20 * MS);
    ck_assert(!budget_is_paused(&budget));
    ck_assert_int_eq(budget.throttled_total_ns, 15 * MS);
}
END_TEST

START_TEST(a_total_is_spent_exactly_at_its_limit) {
    Limits limits = LIMITS_DEFAULT;
    limits.cpu_ns = 10 * MS;
    Budget budget = started(limits);
    use(&budget, 10 * MS - 1, NS_PER_S);
    ck_assert_int_eq(budget.breach.limit, LIMIT_NONE);
    ck_assert_int_eq(budget_headroom_ns(&budget), 1);
    use(&budget, 1, 2 * NS_PER_S);
    ck_assert_int_eq(budget.breach.limit, LIMIT_CPU);
    use(&budget, MS, 3 * NS_PER_S);
    ck_assert_int_eq(budget.breach.used, 10 * MS);
}
END_TEST

START_TEST(a_refill_carries_overshoot_and_sleeps_when_idle) {
    Limits limits = LIMITS_DEFAULT;
    limits.cpu_ns = 100 * MS;
    limits.refill_ns = NS_PER_S;
    Budget budget = started(limits);
    ck_assert_int_eq(budget_due_ns(&budget, at(0)), NEVER);
    use(&budget, 230 * MS, 500 * MS);
    ck_assert_int_eq(budget_due_ns(&budget, at(500 * MS)), NS_PER_S);
    use(&budget, 0, NS_PER_S);
    ck_assert_int_eq(budget.breach.limit, LIMIT_CPU);
    use(&budget, 0, 2 * NS_PER_S);
    ck_assert_int_eq(budget.breach.limit, LIMIT_NONE);
    ck_assert_int_eq(budget_remaining_ns(&budget), 70 * MS);
    use(&budget, 0, 3 * NS_PER_S);
    ck_assert_int_eq(budget_due_ns(&budget, at(3 * NS_PER_S)), NEVER);
}
END_TEST

START_TEST(gc_pauses_do_not_count_against_wall) {
    Limits limits = LIMITS_DEFAULT;
    limits.wall_ns = NS_PER_S;
    Budget budget = started(limits);
    Instant after_pause = {.now_ns = NS_PER_S, .gc_pause_ns = 300 * MS};
    budget_advance(&budget, after_pause);
    ck_assert_int_eq(budget.breach.limit, LIMIT_NONE);
    after_pause.now_ns = budget_due_ns(&budget, after_pause);
    ck_assert_int_eq(after_pause.now_ns, 1300 * MS);
    budget_advance(&budget, after_pause);
    ck_assert_int_eq(budget.breach.limit, LIMIT_WALL);
}
END_TEST

START_TEST(use_before_the_start_and_warmup_are_free) {
    Limits limits = LIMITS_DEFAULT;
    limits.cpu_ns = 10 * MS;
    Budget budget;
    budget_init(&budget, &limits);
    budget.warmup_ns = 5 * MS;
    use(&budget, 50 * MS, 0);
    budget_start(&budget, at(0));
    use(&budget, 14 * MS, NS_PER_S);
    ck_assert_int_eq(budget_remaining_ns(&budget), MS);
    ck_assert_int_eq(budget.cpu_total_ns, 64 * MS);
}
END_TEST

START_TEST(new_limits_keep_what_was_spent) {
    Limits limits = LIMITS_DEFAULT;
    limits.cpu_ns = 10 * MS;
    Budget budget = started(limits);
    use(&budget, 12 * MS, NS_PER_S);
    limits.cpu_ns = 20 * MS;
    budget_set_limits(&budget, &limits, at(NS_PER_S));
    budget_advance(&budget, at(NS_PER_S));
    ck_assert_int_eq(budget.breach.limit, LIMIT_NONE);
    ck_assert_int_eq(budget_remaining_ns(&budget), 8 * MS);
}
END_TEST

START_TEST(turns_repay_overshoot) {
    uint64_t seed = (uint64_t)_i;
    Budget budget = started(LIMITS_DEFAULT);
    budget.takes_turns = true;
    for (int turn = 1; turn <= 200; turn++) {
        ck_assert(budget_is_paused(&budget));
        budget_open_turn(&budget, 3 * MS);
        if (!budget_is_paused(&budget)) {
            use(&budget, budget_headroom_ns(&budget) + test_random(&seed, 8 * MS), 0);
        }
        budget_close_turn(&budget);
        ck_assert_int_eq(budget.cpu_total_ns + budget.turn_left_ns, 3 * MS * turn);
    }
}
END_TEST

START_TEST(extreme_limits_do_not_overflow) {
    Limits limits = LIMITS_DEFAULT;
    limits.rate_ppm = _i == 0 ? 1 : 100000 * PPM_PER_CORE;
    limits.period_ns = QUANTITY_MAX;
    limits.cpu_ns = limits.wall_ns = limits.alloc_bytes = limits.refill_ns = QUANTITY_MAX;
    Budget budget = started(limits);
    use(&budget, QUANTITY_MAX / 2, QUANTITY_MAX / 2);
    ck_assert_int_gt(budget_headroom_ns(&budget), 0);
    ck_assert_int_gt(budget_due_ns(&budget, at(QUANTITY_MAX / 2)), QUANTITY_MAX / 2);
}
END_TEST

Suite *test_suite(void) {
    TCase *cases = tcase_create("policy");
    tcase_add_loop_test(cases, no_account_gets_more_than_its_rate_plus_one_period, 0, 100);
    tcase_add_loop_test(cases, debt_is_conserved, 0, 100);
    tcase_add_test(cases, a_cycle_lasts_one_period);
    tcase_add_test(cases, a_total_is_spent_exactly_at_its_limit);
    tcase_add_test(cases, a_refill_carries_overshoot_and_sleeps_when_idle);
    tcase_add_test(cases, gc_pauses_do_not_count_against_wall);
    tcase_add_test(cases, use_before_the_start_and_warmup_are_free);
    tcase_add_test(cases, new_limits_keep_what_was_spent);
    tcase_add_loop_test(cases, turns_repay_overshoot, 0, 20);
    tcase_add_loop_test(cases, extreme_limits_do_not_overflow, 0, 2);
    Suite *suite = suite_create("budget");
    suite_add_tcase(suite, cases);
    return suite;
}
