/* Bad options, and what the message says about them. */
#include "expect.h"

static const struct {
    const char *options, *quote, *advice;
} refusals[] = {
    {"intervall=1s", "\"intervall=1s\"", "did you mean interval=1s?"},
    {A_RULE "cup=1s", "\"cup=1s\"", "did you mean cpu=1s?"},
    {A_RULE "max_threads=2", "max_threads", "did you mean max-threads=2?"},
    {A_RULE "timeout=5s", "timeout", "did you mean wall=5s?"},
    {A_RULE "cpu: 1s", "\"cpu: 1s\"", "did you mean cpu=TIME?"},
    {"--dry-run", "--dry-run", "did you mean dry-run?"},
    {"prom=x", "prom=x", "did you mean prometheus=x?"},
    {"=1", "\"=1\"", "unknown key"},
    {"budget=a,thread=x,y", "\"y\"", "needs double quotes"},
    {"dry-run=false", "dry-run=false", "takes no value"},
    {"out", "\"out\"", "write out=DIR"},
    {"out=\"\"", "out=", "the value is missing"},
    {"methods=", "methods=", "the value is missing"},
    {"summary=stdout", "stdout", "summary=stderr"},
    {"keep=none", "keep=none", "keep=all"},

    {A_RULE "cpu=5", "\"cpu=5\"", "the unit is missing"},
    {A_RULE "rate=0.25", "rate=0.25", "25%"},
    {A_RULE "cpu=1m", "cpu=1m", "write 1min or 1ms"},
    {A_RULE "cpu=2minutes", "cpu=2minutes", "did you mean 2min?"},
    {A_RULE "cpu=25%", "cpu=25%", "did you mean rate=25%?"},
    {A_RULE "alloc=64m", "alloc=64m", "did you mean 64MiB?"},
    {A_RULE "cpu=1,5s", "\"cpu=1,5s\"", "with a point"},
    {A_RULE "rate=12,5%", "\"rate=12,5%\"", "with a point"},
    {A_RULE "max-threads=1,000", "\"max-threads=1,000\"", "without a separator"},
    {A_RULE "max-threads=1.5", "max-threads=1.5", "a whole number"},
    {A_RULE "cpu=-1s", "cpu=-1s", "expected a time"},
    {A_RULE "cpu=1.2.3s", "cpu=1.2.3s", "expected a time"},
    {A_RULE "cpu=1min30s", "cpu=1min30s", "one number and one unit"},
    {A_RULE "cpu=1s wall=2s", "cpu=1s wall=2s", "put a comma before"},
    {A_RULE "cpu=0s", "cpu=0s", "the least is cpu=1us"},
    {A_RULE "rate=0%", "rate=0%", "the least is rate=0.01%"},
    {"interval=9ms", "interval=9ms", "the least is interval=10ms"},
    {A_RULE "cpu=18446744073709551617s", "cpu=", "too large"},
    {A_RULE "alloc=9223372036854775807B", "alloc=", "too large"},
    {A_RULE "cpu=1s,action=exit,exit-code=256", "exit-code=256", "the most is exit-code=255"},
    {A_RULE "cpu=1s,action=interupt", "action=interupt", "did you mean action=interrupt?"},

    {"counters=cycels", "cycels", "did you mean cycles?"},
    {"counters=cycles+", "cycles+", "unknown counter"},
    {"counters=cycles+cpu-cycles", "cpu-cycles", "listed twice"},
    {"counters=cycles,instructions", "\"instructions\"", "unknown key"},
    {"counters=cs+faults+cycles+branches+instructions+task-clock+cpu-clock+migrations+ref-cycles",
     "counters=", "at most 8"},

    {"cpu=1s,budget=a,thread=t", "\"cpu=1s\"", "put budget=NAME before it"},
    {"budget=a,cpu=1s", "\"budget=a\"", "no selector"},
    {"budget=a,except=x,budget=b,thread=t", "\"budget=a\"", "no selector"},
    {A_RULE "budget=b,thread=u,budget=a,thread=v", "\"budget=a\"", "the same name"},
    {A_RULE "cpu=1s,thread=u,cpu=2s", "\"cpu=2s\"", "already has cpu="},
    {A_RULE "cpu=1s,period=1s", "\"period=1s\"", "no rate="},
    {A_RULE "wall=1s,refill=1s", "\"refill=1s\"", "no cpu= or alloc="},
    {A_RULE "rate=5%,action=log", "\"action=log\"", "no cpu=, wall= or alloc="},
    {A_RULE "max-threads=2,action=log", "\"action=log\"", "always throws"},
    {A_RULE "max-threads=2,action=exit,exit-code=3", "\"action=exit\"", "always throws"},
    {"budget=a,guest=x.*,except=main,cpu=1s", "\"except=main\"", "no thread= or group="},
    {A_RULE "grace=1s", "\"grace=1s\"", "no cpu=, wall= or alloc="},
    {A_RULE "cpu=1s,exit-code=3", "\"exit-code=3\"", "no action=exit"},

    {"budget=a,thread=job-* cpu=1s", "thread=job-* cpu=1s", "the option cpu="},
    {"budget=a,thread=job-*;RATE = 5%", "thread=job-*;", "the option rate="},
    {"out=x budget=a", "out=x", "the option budget="},
    {"budget=a,thread=job-*;", "thread=job-*;", "drop the semicolon"},
    {"budget=a,thread='job-*'", "'job-*'", "double quotes"},
    {"budget=a,thread=“job-*”", "“job-*”", "double quotes"},
    {"budget=a,thread=\"x,cpu=1s", "thread=\"x,cpu=1s", "closing quote is missing"},
    {"budget=a,thread=\"x\" cpu=1s", "cpu=1s", "follows the closing quote"},
    {"budget=a,thread=x\\", "thread=x\\", "lone backslash"},
    {"budget=a,guest=com/example/*", "com/example/*", "with dots"},

    {"budget=a\033[2J,thread=t", "budget=a\\x1B[2J", "control character"},
    {"budget=a\xC2\x9B,thread=t", "budget=a\\x9B", "control character"},
    {"budget=b\xFCro,thread=t", "b\\xFCro", "UTF-8"},
    {"budget=\xC0\xAF,thread=t", "\\xC0\\xAF", "UTF-8"},
    {"budget=\xED\xA0\x80,thread=t", "\\xED", "UTF-8"},
    {"budget=a,thread=\xE2\x82", "\\xE2\\x82", "UTF-8"},
};

START_TEST(the_message_quotes_the_item_and_helps) {
    expect_refusal(refusals[_i].options, refusals[_i].quote, refusals[_i].advice);
}
END_TEST

START_TEST(the_stop_that_max_threads_throws_may_be_named) {
    expect_effective(A_RULE "max-threads=2,action=stop", DEFAULTS "," A_RULE "max-threads=2");
}
END_TEST

START_TEST(a_long_item_is_cut_and_the_advice_survives) {
    char options[5000] = "out=";
    memset(options + 4, 'x', sizeof(options) - 5);
    expect_refusal(options, "xxx...\"", "longer than 4095 bytes");
}
END_TEST

START_TEST(options_past_a_mebibyte_are_refused) {
    char *options = calloc(CONFIG_MAX_BYTES + 2, 1);
    ck_assert_ptr_nonnull(options);
    memset(options, ',', CONFIG_MAX_BYTES);
    expect_effective(options, DEFAULTS);
    options[CONFIG_MAX_BYTES] = ',';
    expect_refusal(options, "options", "1 MiB");
    free(options);
}
END_TEST

START_TEST(ten_thousand_rules_fit_and_no_more) {
    static char options[CONFIG_MAX_BYTES];
    char *end = options;
    for (int i = 0; i < CONFIG_MAX_RULES; i++) {
        end += sprintf(end, "budget=r%d,thread=t%d,cpu=1s,", i, i);
    }
    Config *config = expect_config(options);
    ck_assert_uint_eq(config->rule_count, 10000);
    ck_assert_str_eq(config->rules[9999].threads.items[0], "t9999");
    config_free(config);
    sprintf(end, "budget=more,thread=t");
    expect_refusal(options, "budget=more", "10,000 rules");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("config errors");
    TCase *tests = tcase_create("refusals");
    tcase_add_loop_test(tests, the_message_quotes_the_item_and_helps, 0, COUNT_OF(refusals));
    tcase_add_test(tests, the_stop_that_max_threads_throws_may_be_named);
    tcase_add_test(tests, a_long_item_is_cut_and_the_advice_survives);
    tcase_add_test(tests, options_past_a_mebibyte_are_refused);
    tcase_add_test(tests, ten_thousand_rules_fit_and_no_more);
    suite_add_tcase(suite, tests);
    return suite;
}
