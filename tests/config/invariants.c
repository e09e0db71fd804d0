#include "invariants.h"

#include "../../agent/config/words.h"
#include "config.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool same_text(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static bool same_list(const StringList *a, const StringList *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = same_text(a->items[i], b->items[i]);
    }
    return same;
}

static bool same_rule(const Rule *a, const Rule *b) {
    return same_text(a->name, b->name) && same_list(&a->threads, &b->threads) &&
           same_list(&a->groups, &b->groups) && same_list(&a->guests, &b->guests) &&
           same_list(&a->excepts, &b->excepts) && a->shared == b->shared &&
           memcmp(&a->limits, &b->limits, sizeof(Limits)) == 0;
}

static bool same_config(const Config *a, const Config *b) {
    bool same =
        b != NULL && same_text(a->out_dir, b->out_dir) && same_text(a->summary, b->summary) &&
        same_text(a->prometheus_file, b->prometheus_file) && a->interval_ns == b->interval_ns &&
        a->keep_bytes == b->keep_bytes && a->methods_ns == b->methods_ns &&
        a->dry_run == b->dry_run && a->api == b->api && a->best_effort == b->best_effort &&
        a->counter_count == b->counter_count && a->rule_count == b->rule_count;
    for (size_t i = 0; same && i < a->counter_count; i++) {
        same = same_text(a->counters[i].name, b->counters[i].name);
    }
    for (size_t i = 0; same && i < a->rule_count; i++) {
        same = same_rule(&a->rules[i], &b->rules[i]);
    }
    return same;
}

static Config *parse_as_file(const char *bytes, size_t length, char *error) {
    int fd = memfd_create("config", 0);
    if (fd < 0 || write(fd, bytes, length) != (ssize_t)length) {
        abort();
    }
    char options[64];
    snprintf(options, sizeof(options), "config=/proc/self/fd/%d", fd);
    Config *config = config_parse(options, error);
    close(fd);
    return config;
}

/* Frees the config. */
static const char *check_outcome(Config *config, char *error) {
    if (config == NULL) {
        Span line = span_of(error);
        bool printable = line.length > 0 && span_is_utf8(line) && !span_has_control(line);
        return printable ? NULL : "an error is one printable line";
    }
    char *text = config_format(config);
    Config *from_string = config_parse(text, error);
    Config *from_file = parse_as_file(text, strlen(text), error);
    bool same = same_config(config, from_string) && same_config(config, from_file);
    config_free(from_file);
    config_free(from_string);
    config_free(config);
    free(text);
    return same ? NULL : "the effective options parse to the same config";
}

const char *invariants_check(const char *bytes, size_t length, bool *accepted) {
    char error[CONFIG_ERROR_BYTES];
    char *options = strndup(bytes, length);
    Config *config = config_parse(options, error);
    free(options);
    *accepted = config != NULL;
    const char *broken = check_outcome(config, error);
    return broken != NULL ? broken : check_outcome(parse_as_file(bytes, length, error), error);
}
