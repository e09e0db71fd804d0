#include "../../agent/profile/stacks.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

enum { DEPTH = 40, SAMPLES = 100000, LEAVES = 16 };

typedef struct {
    size_t rows;
    size_t frames;
    int64_t cpu_ns;
    int64_t self_ns; /* of the method asked for */
    size_t deepest;  /* of its stacks */
} Sums;

static Sums sum_up(const char *method) {
    Sums sums = {0};
    StackRow *rows = stacks_copy_if_changed(&sums.rows);
    ck_assert_ptr_nonnull(rows);
    for (const StackRow *row = rows; row < rows + sums.rows; row++) {
        sums.frames += row->frame_count;
        sums.cpu_ns += row->cpu_ns;
        if (strcmp(row->frames[0], method) == 0) {
            sums.self_ns += row->cpu_ns;
            sums.deepest = row->frame_count > sums.deepest ? row->frame_count : sums.deepest;
        }
    }
    free(rows);
    return sums;
}

START_TEST(endless_stacks_keep_each_methods_cpu_in_bounded_memory) {
    uint64_t seed = 1;
    char names[LEAVES][8];
    const char *frames[DEPTH];
    int64_t first_leaf_ns = 0;
    for (int i = 0; i < LEAVES; i++) {
        snprintf(names[i], sizeof names[i], "m%d", i);
    }
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int i = 0; i < DEPTH; i++) {
            frames[i] = names[test_random(&seed, LEAVES)];
        }
        first_leaf_ns += frames[0] == names[0];
        stacks_add(&(StackRow){"account", frames, DEPTH, 1, 1});
    }
    Sums sums = sum_up(names[0]);
    ck_assert_int_eq(sums.cpu_ns, SAMPLES);
    ck_assert_int_eq(sums.self_ns, first_leaf_ns);
    ck_assert_uint_lt(sums.frames * sizeof(char *), 4 << 20);

    /* A heavy stack that comes late still gets a place of its own. */
    frames[0] = "late";
    stacks_add(&(StackRow){NULL, frames, DEPTH, 1000, 1});
    ck_assert_uint_eq(sum_up("late").deepest, DEPTH);
    ck_assert_ptr_null(stacks_copy_if_changed(&sums.rows));
}
END_TEST

START_TEST(endless_names_are_summed_as_others) {
    for (int sample = 0; sample < 3 * SAMPLES; sample++) {
        char name[64];
        snprintf(name, sizeof name, "generated.Script%d.run", sample);
        stacks_add(&(StackRow){NULL, (const char *[]){name}, 1, 1, 1});
    }
    Sums sums = sum_up("(others)");
    ck_assert_int_eq(sums.cpu_ns, (int64_t)3 * SAMPLES);
    ck_assert_int_gt(sums.self_ns, SAMPLES);
    ck_assert_uint_lt(sums.rows, SAMPLES);
}
END_TEST

Suite *test_suite(void) {
    TCase *cases = tcase_create("bounds");
    tcase_set_timeout(cases, 60);
    tcase_add_test(cases, endless_stacks_keep_each_methods_cpu_in_bounded_memory);
    tcase_add_test(cases, endless_names_are_summed_as_others);
    Suite *suite = suite_create("stacks");
    suite_add_tcase(suite, cases);
    return suite;
}
