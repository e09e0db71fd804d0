/* Option text to settings and rules.
 *
 * Ownership: a Config owns every string and array in it; config_free releases them.
 * Locks: none. A parsed Config is never changed, so any thread may read it.
 * Failure: config_parse returns NULL with one line in `error`. It prints nothing and never exits.
 */
#ifndef CPUWARDEN_CONFIG_H
#define CPUWARDEN_CONFIG_H

#include "limits_spec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { CONFIG_ERROR_BYTES = 512, CONFIG_MAX_COUNTERS = 8 };
/* The byte limit holds for the option string, and again for its config files together. */
enum { CONFIG_MAX_BYTES = 1 << 20, CONFIG_MAX_RULES = 10000 };

typedef struct {
    char **items;
    size_t count;
} StringList;

typedef struct {
    char *name;
    StringList threads;
    StringList groups;
    StringList guests; /* globs over dotted class names */
    StringList excepts;
    bool shared;
    Limits limits;
} Rule;

/* A counter by its `perf list` name, with the type and config of its perf_event_attr. */
typedef struct {
    const char *name;
    uint32_t perf_type;
    uint64_t perf_config;
} CounterSpec;

typedef struct {
    char *out_dir; /* NULL for `none`; %h is not yet expanded */
    int64_t interval_ns;
    int64_t keep_bytes;    /* NO_LIMIT for `all` */
    char *summary;         /* "stderr", a path, or NULL for `none` */
    char *prometheus_file; /* or NULL */
    int64_t methods_ns;    /* CPU for each sample; 0 when off */
    CounterSpec counters[CONFIG_MAX_COUNTERS];
    size_t counter_count;
    bool dry_run;
    bool api;
    bool best_effort; /* accept weaker stops and pauses where the JVM was not prepared for them */
    char *reply_file; /* attach only: gets "ok\n" or "error: LINE\n"; or NULL */
    bool help;
    bool version;
    Rule *rules;
    size_t rule_count;
} Config;

/* `options` may be NULL or empty. */
Config *config_parse(const char *options, char error[CONFIG_ERROR_BYTES]);
void config_free(Config *config);

/* The effective options, as text that parses to the same Config. The caller frees it; NULL when
 * out of memory. */
char *config_format(const Config *config);
void config_print_help(FILE *out);

/* Whether the rule sets rate, cpu, wall, alloc or max-threads. */
bool rule_has_limit(const Rule *rule);
extern const char *const action_names[ACTION_EXIT + 1];

#endif
