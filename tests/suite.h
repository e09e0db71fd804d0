/* Each test program defines test_suite, and main.c runs it. */
#ifndef CPUWARDEN_TESTS_SUITE_H
#define CPUWARDEN_TESTS_SUITE_H

#include <check.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

Suite *test_suite(void);

/* A number in [0, bound) from a seeded sequence that is the same on every libc. */
int64_t test_random(uint64_t *seed, int64_t bound);

#endif
