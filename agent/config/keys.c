#include "keys.h"

#define SETTING(field) .offset = offsetof(Config, field)
#define RULE(field) .offset = offsetof(Rule, field)
#define RANGE(base, from, to) .kind = VALUE_QUANTITY, .unit = (base), .min = (from), .max = (to)
#define TIME_FROM(from) RANGE(UNIT_NS, from, 10000 * (86400 * NS_PER_S))
#define SIZE_FROM(from) RANGE(UNIT_BYTES, from, QUANTITY_MAX)

const Key keys[KEY_COUNT] = {
    [KEY_OUT] = {"out", "DIR", "folder for each run's files, or none; %h is the host name",
                 .kind = VALUE_PATH, SETTING(out_dir), .initial = "cpuwarden", .off = "none"},
    [KEY_INTERVAL] = {"interval", "TIME", "time between dumps", TIME_FROM(10 * NS_PER_MS),
                      SETTING(interval_ns), .initial = "1s"},
    [KEY_KEEP] = {"keep", "SIZE", "this run's disk bound, or all", SIZE_FROM(4096),
                  SETTING(keep_bytes), .initial = "1GiB", .off = "all"},
    [KEY_SUMMARY] = {"summary", "WHERE", "summary at exit: stderr, none or a file",
                     .kind = VALUE_PATH, SETTING(summary), .initial = "stderr", .off = "none"},
    [KEY_DRY_RUN] = {"dry-run", NULL, "record what would be enforced, and enforce nothing",
                     .kind = VALUE_FLAG, SETTING(dry_run)},
    [KEY_METHODS] = {"methods", "TIME", "rank methods by CPU, one sample for that much CPU",
                     TIME_FROM(100 * NS_PER_US), SETTING(methods_ns), .bare = "10ms"},
    [KEY_COUNTERS] = {"counters", "A+B", "per-thread counters by their `perf list` names",
                      .kind = VALUE_COUNTERS, SETTING(counters)},
    [KEY_PROMETHEUS] = {"prometheus", "FILE", "metrics for node_exporter, rewritten at each dump",
                        .kind = VALUE_PATH, SETTING(prometheus_file), .off = "none"},
    [KEY_API] = {"api", NULL, "prepare the JVM for the Java API's budgets", .kind = VALUE_FLAG,
                 SETTING(api)},
    [KEY_BEST_EFFORT] = {"best-effort", NULL, "accept weaker stops and pauses after an attach",
                         .kind = VALUE_FLAG, SETTING(best_effort)},
    [KEY_REPLY] = {"reply", "FILE", "on attach, write the answer to this existing file",
                   .kind = VALUE_PATH, SETTING(reply_file)},
    [KEY_CONFIG] = {"config", "FILE", "read more options: one or more a line, with # comments",
                    .kind = VALUE_INCLUDE},
    [KEY_HELP] = {"help", NULL, "print this text", .kind = VALUE_FLAG, SETTING(help)},
    [KEY_VERSION] = {"version", NULL, "print the version", .kind = VALUE_FLAG, SETTING(version)},
    [KEY_BUDGET] = {"budget", "NAME", "open a rule; the rule keys after it belong to it",
                    .kind = VALUE_NAME, RULE(name)},
    [KEY_THREAD] = {"thread", "GLOB", "an account for each thread whose name matches",
                    .kind = VALUE_GLOB, RULE(threads)},
    [KEY_GROUP] = {"group", "GLOB", "an account for each ThreadGroup that matches",
                   .kind = VALUE_GLOB, RULE(groups)},
    [KEY_GUEST] = {"guest", "GLOB", "the guest's classes; alone, one account for that code",
                   .kind = VALUE_GLOB, RULE(guests)},
    [KEY_EXCEPT] = {"except", "GLOB", "threads and groups to leave out", .kind = VALUE_GLOB,
                    RULE(excepts)},
    [KEY_SHARED] = {"shared", NULL, "one account for all that the rule matches", .kind = VALUE_FLAG,
                    RULE(shared)},
    [KEY_RATE] = {"rate", "PERCENT", "throttle to this share of one core",
                  RANGE(UNIT_PPM, PPM_PER_CORE / 10000, 1024 * PPM_PER_CORE),
                  RULE(limits.rate_ppm)},
    [KEY_PERIOD] = {"period", "TIME", "span over which the rate holds",
                    RANGE(UNIT_NS, NS_PER_MS, 60 * NS_PER_S), RULE(limits.period_ns)},
    [KEY_CPU] = {"cpu", "TIME", "total CPU time", TIME_FROM(NS_PER_US), RULE(limits.cpu_ns)},
    [KEY_WALL] = {"wall", "TIME", "total elapsed time", TIME_FROM(NS_PER_US), RULE(limits.wall_ns)},
    [KEY_ALLOC] = {"alloc", "SIZE", "total heap allocation", SIZE_FROM(1),
                   RULE(limits.alloc_bytes)},
    [KEY_REFILL] = {"refill", "TIME", "make cpu and alloc totals for each such span",
                    TIME_FROM(NS_PER_MS), RULE(limits.refill_ns)},
    [KEY_MAX_THREADS] = {"max-threads", "N", "live threads; one more start() throws",
                         RANGE(UNIT_COUNT, 1, INT32_MAX), RULE(limits.max_threads)},
    [KEY_ACTION] = {"action", "WHAT", "for a spent total: stop, interrupt, log or exit",
                    .kind = VALUE_ACTION, RULE(limits.action)},
    [KEY_EXIT_CODE] = {"exit-code", "N", "the JVM's status with action=exit",
                       .kind = VALUE_EXIT_CODE, .unit = UNIT_COUNT, RULE(limits.exit_code),
                       .max = 255},
    [KEY_GRACE] = {"grace", "TIME", "CPU to clean up before a stop is forced", TIME_FROM(0),
                   RULE(limits.grace_ns)},
};

const char *const action_names[ACTION_EXIT + 1] = {[ACTION_STOP] = "stop",
                                                   [ACTION_INTERRUPT] = "interrupt",
                                                   [ACTION_LOG] = "log",
                                                   [ACTION_EXIT] = "exit"};

/* What other tools call these things; spelling alone would suggest the wrong key. */
static const struct {
    const char *word;
    KeyId meant;
} synonyms[] = {{"timeout", KEY_WALL}, {"time", KEY_WALL},     {"memory", KEY_ALLOC},
                {"heap", KEY_ALLOC},   {"rule", KEY_BUDGET},   {"name", KEY_BUDGET},
                {"limit", KEY_CPU},    {"class", KEY_GUEST},   {"exclude", KEY_EXCEPT},
                {"dir", KEY_OUT},      {"throttle", KEY_RATE}, {"file", KEY_CONFIG}};

KeyId key_find(Span name) {
    KeyId id = 0;
    while (id < KEY_COUNT && !span_is(name, keys[id].name)) {
        id++;
    }
    return id;
}

KeyId key_nearest(Span name) {
    for (size_t i = 0; i < sizeof(synonyms) / sizeof(synonyms[0]); i++) {
        if (span_is(name, synonyms[i].word)) {
            return synonyms[i].meant;
        }
    }
    Nearest nearest = {.typed = name};
    for (KeyId id = 0; id < KEY_COUNT; id++) {
        nearest_offer(&nearest, keys[id].name);
    }
    return key_find(span_of(nearest.word));
}
