/* Valid options, and the values that they give. */
#include "expect.h"

#include <linux/perf_event.h>

START_TEST(no_options_give_the_defaults) {
    Config *config = expect_config(_i == 0 ? NULL : "");
    ck_assert_str_eq(config->out_dir, "cpuwarden");
    ck_assert_int_eq(config->interval_ns, NS_PER_S);
    ck_assert_int_eq(config->keep_bytes, 1 << 30);
    ck_assert_str_eq(config->summary, "stderr");
    ck_assert_ptr_null(config->prometheus_file);
    ck_assert_int_eq(config->methods_ns, 0);
    ck_assert_uint_eq(config->counter_count + config->rule_count, 0);
    ck_assert(!config->dry_run && !config->api && !config->best_effort && !config->help);
    config_free(config);
}
END_TEST

START_TEST(each_setting_reaches_its_field) {
    Config *config = expect_config("out=o/%h,interval=10ms,keep=all,summary=s.txt,dry-run,methods,"
                                   "prometheus=p.prom,api,best-effort,reply=r,help,version");
    ck_assert_str_eq(config->out_dir, "o/%h");
    ck_assert_int_eq(config->interval_ns, 10 * NS_PER_MS);
    ck_assert_int_eq(config->keep_bytes, NO_LIMIT);
    ck_assert_str_eq(config->summary, "s.txt");
    ck_assert_int_eq(config->methods_ns, 10 * NS_PER_MS);
    ck_assert_str_eq(config->prometheus_file, "p.prom");
    ck_assert_str_eq(config->reply_file, "r");
    ck_assert(config->dry_run && config->api && config->best_effort);
    ck_assert(config->help && config->version);
    config_free(config);
}
END_TEST

START_TEST(each_rule_key_reaches_its_field) {
    Config *config = expect_config(
        "budget=idle,group=g,budget=jobs,thread=a*,thread=b?,group=p/*,guest=x.*,except=e,shared,"
        "rate=150%,period=50ms,cpu=2s,wall=10s,alloc=1GB,refill=1min,max-threads=8,action=exit,"
        "exit-code=3,grace=5ms");
    ck_assert_uint_eq(config->rule_count, 2);
    ck_assert(!rule_has_limit(&config->rules[0]) && !config->rules[0].shared);
    const Rule *rule = &config->rules[1];
    ck_assert_str_eq(rule->name, "jobs");
    ck_assert_uint_eq(rule->threads.count, 2);
    ck_assert_str_eq(rule->threads.items[1], "b?");
    ck_assert_str_eq(rule->groups.items[0], "p/*");
    ck_assert_str_eq(rule->guests.items[0], "x.*");
    ck_assert_str_eq(rule->excepts.items[0], "e");
    ck_assert(rule->shared);
    ck_assert_int_eq(rule->limits.rate_ppm, 1500000);
    ck_assert_int_eq(rule->limits.period_ns, 50 * NS_PER_MS);
    ck_assert_int_eq(rule->limits.cpu_ns, 2 * NS_PER_S);
    ck_assert_int_eq(rule->limits.wall_ns, 10 * NS_PER_S);
    ck_assert_int_eq(rule->limits.alloc_bytes, 1000000000);
    ck_assert_int_eq(rule->limits.refill_ns, 60 * NS_PER_S);
    ck_assert_int_eq(rule->limits.max_threads, 8);
    ck_assert_int_eq(rule->limits.action, ACTION_EXIT);
    ck_assert_int_eq(rule->limits.exit_code, 3);
    ck_assert_int_eq(rule->limits.grace_ns, 5 * NS_PER_MS);
    config_free(config);
}
END_TEST

static const char *const single_limits[] = {A_RULE "rate=1%", A_RULE "cpu=1s", A_RULE "wall=1s",
                                            A_RULE "alloc=1B", A_RULE "max-threads=1"};

START_TEST(any_one_limit_counts_as_a_limit) {
    Config *config = expect_config(single_limits[_i]);
    ck_assert(rule_has_limit(&config->rules[0]));
    config_free(config);
}
END_TEST

static const struct {
    const char *options;
    int64_t value;
} quantities[] = {
    {A_RULE "cpu=1500ns", 1500},
    {A_RULE "cpu=500us", 500000},
    {A_RULE "cpu=500µs", 500000},
    {A_RULE "cpu=1.5s", 1500000000},
    {A_RULE "cpu=.25 S", 250000000},
    {A_RULE "cpu=0.1min", 6000000000},
    {A_RULE "cpu=1h", 3600000000000},
    {A_RULE "cpu=0000000000000000000000002d", 172800000000000},
    {A_RULE "cpu=1.9999999999999999999999999s", 1999999999},
    {A_RULE "alloc=64MiB", 67108864},
    {A_RULE "alloc=64mb", 64000000},
    {A_RULE "alloc=1.5KiB", 1536},
    {A_RULE "alloc=2TiB", 2199023255552},
    {A_RULE "rate=12.5%", 125000},
    {A_RULE "rate=0.01 %", 100},
};

START_TEST(quantities_are_exact) {
    Config *config = expect_config(quantities[_i].options);
    const Limits *limits = &config->rules[0].limits;
    int64_t value = limits->cpu_ns != NO_LIMIT ? limits->cpu_ns : limits->alloc_bytes;
    ck_assert_int_eq(value != NO_LIMIT ? value : limits->rate_ppm, quantities[_i].value);
    config_free(config);
}
END_TEST

static const char *const spellings[][2] = {
    {" , ,", DEFAULTS},
    {"OUT = None , Keep=ALL,Summary=NONE", "out=none,interval=1s,keep=all,summary=none"},
    {"summary=STDERR,prometheus=none,reply=r", DEFAULTS},
    {"interval=5s,interval=1000ms", DEFAULTS},
    {"methods=2MS,counters=cs,counters=Cycles + faults",
     DEFAULTS ",methods=2ms,counters=cycles+faults"},
    {A_RULE "api,cpu=90s,action=LOG", DEFAULTS ",api," A_RULE "cpu=90s,action=log"},
    {A_RULE "rate=0.25%,period=20ms", DEFAULTS "," A_RULE "rate=0.25%"},
    {A_RULE "cpu=1s,grace=0s", DEFAULTS "," A_RULE "cpu=1s,grace=0ns"},
    {"budget=a,group=Robocode thread group/*", DEFAULTS ",budget=a,group=Robocode thread group/*"},
    {"budget=a,thread=Worker #1", DEFAULTS ",budget=a,thread=\"Worker #1\""},
    {"out=/data/day=1", "out=\"/data/day=1\",interval=1s,keep=1GiB,summary=stderr"},
    {"budget=bü🙂,thread=T", DEFAULTS ",budget=bü🙂,thread=T"},
};

START_TEST(spellings_give_the_same_effective_options) {
    expect_effective(spellings[_i][0], spellings[_i][1]);
}
END_TEST

START_TEST(quotes_keep_commas_spaces_and_quotes) {
    Config *config = expect_config("budget=a,thread = \" x,\"\"y\"\",cpu=1s \" ,shared");
    ck_assert_str_eq(config->rules[0].threads.items[0], " x,\"y\",cpu=1s ");
    ck_assert(config->rules[0].shared && !rule_has_limit(&config->rules[0]));
    config_free(config);
}
END_TEST

START_TEST(counters_map_to_perf_events) {
    Config *config = expect_config("counters=instructions+context-switches+LLC-load-misses");
    ck_assert_uint_eq(config->counter_count, 3);
    ck_assert_uint_eq(config->counters[0].perf_type, PERF_TYPE_HARDWARE);
    ck_assert_uint_eq(config->counters[0].perf_config, PERF_COUNT_HW_INSTRUCTIONS);
    ck_assert_uint_eq(config->counters[1].perf_type, PERF_TYPE_SOFTWARE);
    ck_assert_uint_eq(config->counters[1].perf_config, PERF_COUNT_SW_CONTEXT_SWITCHES);
    ck_assert_uint_eq(config->counters[2].perf_type, PERF_TYPE_HW_CACHE);
    ck_assert_uint_eq(config->counters[2].perf_config, 0x10002);
    config_free(config);
}
END_TEST

START_TEST(help_shows_keys_with_their_defaults) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    config_print_help(out);
    fclose(out);
    static const char *const wanted[] = {"  out=DIR ",     "  methods[=10ms] ", "  grace=TIME ",
                                         "(default 1GiB)", "(default 124)",     "(default stop)"};
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        ck_assert_msg(strstr(text, wanted[i]) != NULL, "no %s", wanted[i]);
    }
    free(text);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("config");
    TCase *tests = tcase_create("valid");
    tcase_add_loop_test(tests, no_options_give_the_defaults, 0, 2);
    tcase_add_test(tests, each_setting_reaches_its_field);
    tcase_add_test(tests, each_rule_key_reaches_its_field);
    tcase_add_loop_test(tests, any_one_limit_counts_as_a_limit, 0, COUNT_OF(single_limits));
    tcase_add_loop_test(tests, quantities_are_exact, 0, COUNT_OF(quantities));
    tcase_add_loop_test(tests, spellings_give_the_same_effective_options, 0, COUNT_OF(spellings));
    tcase_add_test(tests, quotes_keep_commas_spaces_and_quotes);
    tcase_add_test(tests, counters_map_to_perf_events);
    tcase_add_test(tests, help_shows_keys_with_their_defaults);
    suite_add_tcase(suite, tests);
    return suite;
}
