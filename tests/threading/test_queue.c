#include "../../agent/warden/internal.h"
#include "suite.h"

enum { TASKS = 40, STEPS = 20000, LATEST_NS = 200 };

/* The model is a plain array that is searched. */
static Task tasks[TASKS];
static bool reserved[TASKS];
static int64_t due_ns[TASKS];

static int64_t earliest_ns(void) {
    int64_t earliest = NEVER;
    for (int i = 0; i < TASKS; i++) {
        earliest = reserved[i] && due_ns[i] < earliest ? due_ns[i] : earliest;
    }
    return earliest;
}

static bool pop_agrees(int64_t now_ns) {
    int64_t wanted_ns = earliest_ns();
    Task *task = queue_pop(now_ns);
    if (task == NULL) {
        return wanted_ns > now_ns;
    }
    bool agrees =
        reserved[task - tasks] && due_ns[task - tasks] == wanted_ns && wanted_ns <= now_ns;
    due_ns[task - tasks] = NEVER;
    return agrees && task->due_ns == NEVER;
}

static bool step_agrees(uint64_t *seed) {
    int64_t i = test_random(seed, TASKS);
    int64_t time_ns = test_random(seed, LATEST_NS);
    int64_t choice = test_random(seed, 8);
    if (!reserved[i]) {
        tasks[i].due_ns = due_ns[i] = NEVER;
        reserved[i] = queue_reserve();
        return reserved[i];
    }
    if (choice < 2) {
        return pop_agrees(time_ns);
    }
    if (choice == 2) {
        queue_unreserve(&tasks[i]);
        reserved[i] = false;
    } else {
        time_ns = choice == 3 ? NEVER : time_ns;
        queue_bring_forward(&tasks[i], time_ns);
        due_ns[i] = time_ns < due_ns[i] ? time_ns : due_ns[i];
    }
    return true;
}

START_TEST(the_heap_agrees_with_a_search) {
    uint64_t seed = (uint64_t)_i;
    for (int step = 0; step < STEPS; step++) {
        if (!step_agrees(&seed) || queue_next_due_ns() != earliest_ns()) {
            ck_abort_msg("seed %d, step %d", _i, step);
        }
    }
    while (earliest_ns() != NEVER) {
        ck_assert(pop_agrees(LATEST_NS));
    }
    ck_assert_ptr_null(queue_pop(LATEST_NS));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("queue");
    TCase *cases = tcase_create("queue");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, the_heap_agrees_with_a_search, 1, 9);
    suite_add_tcase(suite, cases);
    return suite;
}
