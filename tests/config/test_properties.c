/* Seeded random options, whole and damaged. */
#include "expect.h"
#include "invariants.h"

enum { ROUNDS = 1000 };

#define PICK(seed, array) (array)[test_random(seed, COUNT_OF(array))]

static void write_quoted(FILE *out, uint64_t *seed, const char *key, int serial) {
    static const char *const pieces[] = {"a", " ", ",", "\"\"", "#", " #x", "=",       "cpu=1s",
                                         "'", ";", "é", "🙂", "*", "“",   "\xC2\xA0"};
    fprintf(out, "%s=\"%s%d", key, PICK(seed, pieces), serial);
    for (int64_t count = test_random(seed, 4); count > 0; count--) {
        fputs(PICK(seed, pieces), out);
    }
    fputs("\",", out);
}

static void write_quantity(FILE *out, uint64_t *seed, const char *key, const char *unit) {
    fprintf(out, "%s=%d", key, 10 + (int)test_random(seed, 50));
    if (test_random(seed, 2) == 0) {
        fprintf(out, ".%03d", (int)test_random(seed, 1000));
    }
    fprintf(out, "%s,", unit);
}

static void write_rule(FILE *out, uint64_t *seed, int serial) {
    static const char *const selectors[] = {"thread", "group", "guest"};
    static const char *const times[] = {"ms", "s", "MIN", " h"};
    static const char *const sizes[] = {"B", "kB", "MiB", "GB"};
    static const char *const extras[] = {
        "",          "shared,",   "action=log,", "max-threads=3,", "action=exit,exit-code=0,",
        "grace=0s,", "refill=2s,"};
    write_quoted(out, seed, "budget", serial);
    const char *selector = PICK(seed, selectors);
    write_quoted(out, seed, selector, 0);
    if (strcmp(selector, "guest") != 0) {
        write_quoted(out, seed, "except", 0);
    }
    write_quantity(out, seed, "cpu", PICK(seed, times));
    if (test_random(seed, 2) == 0) {
        write_quantity(out, seed, "rate", "%");
        write_quantity(out, seed, "period", "ms");
    } else {
        write_quantity(out, seed, "alloc", PICK(seed, sizes));
        write_quantity(out, seed, "wall", PICK(seed, times));
    }
    fputs(PICK(seed, extras), out);
}

static char *random_options(uint64_t *seed) {
    static const char *const paths[] = {"out", "summary", "prometheus"};
    static const char *const settings[] = {"out=none,", "keep=all,",    "methods,",
                                           "dry-run,",  "best-effort,", "counters=cs+cycles,"};
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    write_quoted(out, seed, PICK(seed, paths), 0);
    write_quantity(out, seed, "interval", "ms");
    fputs(PICK(seed, settings), out);
    for (int serial = (int)test_random(seed, 4); serial > 0; serial--) {
        write_rule(out, seed, serial);
    }
    fclose(out);
    return text;
}

static bool check_invariants(const char *options) {
    bool accepted = false;
    const char *broken = invariants_check(options, strlen(options), &accepted);
    ck_assert_msg(broken == NULL, "not true that %s, for: %s", broken, options);
    return accepted;
}

START_TEST(valid_options_survive_a_round_trip) {
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        char *options = random_options(&seed);
        ck_assert_msg(check_invariants(options), "refused: %s", options);
        free(options);
    }
}
END_TEST

START_TEST(damaged_options_parse_or_give_one_line) {
    uint64_t seed = 2;
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char *options = random_options(&seed);
        int64_t place = test_random(&seed, (int64_t)strlen(options));
        options[place] = (char)test_random(&seed, 256);
        accepted += check_invariants(options);
        free(options);
    }
    ck_assert(accepted > 0 && accepted < ROUNDS);
}
END_TEST

START_TEST(a_lost_comma_never_loses_a_limit) {
    char options[] = "out=o,budget=a,thread=t*,cpu=1s,group=g,rate=5%,except=e,max-threads=2";
    for (char *comma = strchr(options, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        for (const char *slip = " ;.:\t"; *slip != '\0'; slip++) {
            *comma = *slip;
            ck_assert_msg(!check_invariants(options), "accepted: %s", options);
        }
        *comma = ',';
        char joined[sizeof(options)];
        snprintf(joined, sizeof(joined), "%.*s%s", (int)(comma - options), options, comma + 1);
        ck_assert_msg(!check_invariants(joined), "accepted: %s", joined);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("config properties");
    TCase *tests = tcase_create("seeded");
    tcase_set_timeout(tests, 30);
    tcase_add_test(tests, valid_options_survive_a_round_trip);
    tcase_add_test(tests, damaged_options_parse_or_give_one_line);
    tcase_add_test(tests, a_lost_comma_never_loses_a_limit);
    suite_add_tcase(suite, tests);
    return suite;
}
