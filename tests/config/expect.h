/* Assertions that the config suites share. */
#ifndef CPUWARDEN_TESTS_CONFIG_EXPECT_H
#define CPUWARDEN_TESTS_CONFIG_EXPECT_H

#include "config.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULTS "out=cpuwarden,interval=1s,keep=1GiB,summary=stderr"
#define A_RULE "budget=a,thread=t,"

static inline Config *expect_config(const char *options) {
    char error[CONFIG_ERROR_BYTES];
    Config *config = config_parse(options, error);
    ck_assert_msg(config != NULL, "refused: %s", error);
    return config;
}

static inline void expect_effective(const char *options, const char *effective) {
    Config *config = expect_config(options);
    char *text = config_format(config);
    ck_assert_str_eq(text, effective);
    free(text);
    config_free(config);
}

static inline void expect_refusal(const char *options, const char *quote, const char *advice) {
    char error[CONFIG_ERROR_BYTES];
    ck_assert_msg(config_parse(options, error) == NULL, "accepted: %.200s", options);
    ck_assert_msg(strstr(error, quote) != NULL, "no \"%s\" in: %s", quote, error);
    ck_assert_msg(strstr(error, advice) != NULL, "no \"%s\" in: %s", advice, error);
}

#endif
