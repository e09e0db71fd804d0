/* `cpuwarden check`: says in words what the options will do. */
#include "../config/quantity.h"
#include "command.h"

#include <inttypes.h>

#define TIME(ns) quantity_format(ns, UNIT_NS).text
#define SIZE(bytes) quantity_format(bytes, UNIT_BYTES).text

/* Prints nothing the first time, and `separator` from then on. */
static void separate(bool *started, const char *separator) {
    fputs(*started ? separator : "", stdout);
    *started = true;
}

static void print_globs(const char *lead, const StringList *globs) {
    for (size_t i = 0; i < globs->count; i++) {
        printf("%s \"%s\"", i == 0 ? lead : " or", globs->items[i]);
    }
}

static bool selects_threads(const Rule *rule) {
    return rule->threads.count + rule->groups.count > 0;
}

static void print_subject(const Rule *rule) {
    if (!selects_threads(rule)) {
        print_globs("code in classes named", &rule->guests);
    }
    print_globs(rule->shared ? "all threads named" : "each thread named", &rule->threads);
    fputs(rule->threads.count > 0 && rule->groups.count > 0 ? " and " : "", stdout);
    print_globs(rule->shared ? "all thread groups named" : "each thread group named",
                &rule->groups);
    print_globs(" (except", &rule->excepts);
    fputs(rule->excepts.count > 0 ? ")" : "", stdout);
    if (!selects_threads(rule)) {
        fputs(" gets one account, wherever it runs,", stdout);
    } else {
        fputs(rule->shared ? " share one account" : " gets an account", stdout);
    }
}

static void print_action(const Limits *limits) {
    switch (limits->action) {
    case ACTION_STOP:
        printf("is stopped (by force after %s more CPU)", TIME(limits->grace_ns));
        break;
    case ACTION_INTERRUPT:
        fputs("is interrupted", stdout);
        break;
    case ACTION_LOG:
        fputs("is logged, and runs on,", stdout);
        break;
    case ACTION_EXIT:
        printf("ends the JVM with status %d", limits->exit_code);
        break;
    }
}

static void print_totals(const Limits *limits) {
    bool started = false;
    if (limits->cpu_ns != NO_LIMIT) {
        separate(&started, " or ");
        printf("%s of CPU", TIME(limits->cpu_ns));
    }
    if (limits->alloc_bytes != NO_LIMIT) {
        separate(&started, " or ");
        printf("%s of allocation", SIZE(limits->alloc_bytes));
    }
    if (limits->refill_ns != NO_LIMIT) {
        printf(" within one span of %s", TIME(limits->refill_ns));
    }
    if (limits->wall_ns != NO_LIMIT) {
        separate(&started, ", or ");
        printf("%s of elapsed time", TIME(limits->wall_ns));
    }
}

static void print_limits(const Limits *limits) {
    bool started = false;
    if (limits->rate_ppm != NO_LIMIT) {
        separate(&started, " and ");
        printf("is throttled to %s of one core in each %s",
               quantity_format(limits->rate_ppm, UNIT_PPM).text, TIME(limits->period_ns));
    }
    if (limits->max_threads != NO_LIMIT) {
        separate(&started, " and ");
        printf("may have %" PRId64 " live thread%s", limits->max_threads,
               limits->max_threads == 1 ? "" : "s");
    }
    if (limits_have_total(limits)) {
        separate(&started, " and ");
        print_action(limits);
        fputs(" once it has used ", stdout);
        print_totals(limits);
    }
    fputs(started ? "" : "is measured, with no limit", stdout);
}

static void print_rule(const Rule *rule) {
    printf("Rule \"%s\": ", rule->name);
    print_subject(rule);
    fputs(" that ", stdout);
    print_limits(&rule->limits);
    if (selects_threads(rule)) {
        print_globs("; the guest's classes are", &rule->guests);
    }
    puts(".");
}

static void print_outputs(const Config *config) {
    if (config->out_dir == NULL) {
        puts("No CSV files are written.");
    } else {
        printf("CSV files go to a new folder in \"%s\" every %s, ", config->out_dir,
               TIME(config->interval_ns));
        if (config->keep_bytes == NO_LIMIT) {
            puts("with no bound on their size.");
        } else {
            printf("up to %s.\n", SIZE(config->keep_bytes));
        }
    }
    if (config->summary != NULL) {
        printf("The summary at exit goes to %s.\n", config->summary);
    }
    if (config->prometheus_file != NULL) {
        printf("Prometheus metrics go to %s.\n", config->prometheus_file);
    }
}

static void print_features(const Config *config) {
    if (config->methods_ns > 0) {
        printf("Methods are ranked, with a sample for each %s of CPU.\n", TIME(config->methods_ns));
    }
    for (size_t i = 0; i < config->counter_count; i++) {
        printf("%s%s%s", i == 0 ? "Each thread counts " : ", ", config->counters[i].name,
               i + 1 == config->counter_count ? ".\n" : "");
    }
    if (config->api) {
        puts("The JVM is prepared for the Java API's budgets.");
    }
    if (config->best_effort) {
        puts("After an attach, weaker stops and pauses are accepted.");
    }
    if (config->dry_run) {
        puts("This is a dry run: limits are recorded, and none is enforced.");
    }
}

int check_main(int argc, char **argv) {
    if (argc < 2) {
        return command_fail(EXIT_USAGE, "check needs options, as in: cpuwarden check config=FILE");
    }
    AUTO_FREE char *options = command_join_options(argc - 1, argv + 1);
    int status;
    Config *config = command_parse_options(options, &status);
    if (config == NULL) {
        return status;
    }
    print_outputs(config);
    print_features(config);
    for (size_t i = 0; i < config->rule_count; i++) {
        print_rule(&config->rules[i]);
    }
    if (config->rule_count == 0) {
        puts("There are no rules: threads are measured, with no limit.");
    } else if (config->rule_count > 1) {
        puts("Where several rules match, the first wins.");
    }
    config_free(config);
    return EXIT_SUCCESS;
}
