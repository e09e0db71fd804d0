/* Items to a Config: which rule a key belongs to, and whether each rule makes sense. */
#include "config.h"

#include "source.h"
#include "values.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Config *config;
    char *error;
    Reason reason;
    size_t bytes_left;     /* for all config files together */
    void *rule_names;      /* a tsearch tree of borrowed strings */
    Rule *rule;            /* the open one, or NULL */
    Item given[KEY_COUNT]; /* the open rule's items, to quote them when it closes */
} Parser;

#define BIT(key) (UINT64_C(1) << (key))
#define TOTALS (BIT(KEY_CPU) | BIT(KEY_WALL) | BIT(KEY_ALLOC))

/* A key without any of its partners does nothing, so its author meant something else. */
static const struct {
    KeyId key;
    uint64_t partners;
    const char *complaint;
} partnerships[] = {
    {KEY_BUDGET, BIT(KEY_THREAD) | BIT(KEY_GROUP) | BIT(KEY_GUEST),
     "the rule has no selector; add thread=GLOB, group=GLOB or guest=GLOB"},
    {KEY_EXCEPT, BIT(KEY_THREAD) | BIT(KEY_GROUP),
     "the rule has no thread= or group= to narrow; guest= applies on every thread"},
    {KEY_PERIOD, BIT(KEY_RATE), "the rule has no rate=; for a total in each span, use refill="},
    {KEY_REFILL, BIT(KEY_CPU) | BIT(KEY_ALLOC), "the rule has no cpu= or alloc= to refill"},
    {KEY_ACTION, TOTALS | BIT(KEY_MAX_THREADS), "the rule has no cpu=, wall= or alloc= to act on"},
    {KEY_GRACE, TOTALS, "the rule has no cpu=, wall= or alloc= that could cause a stop"},
};

bool rule_has_limit(const Rule *rule) {
    const Limits *limits = &rule->limits;
    return limits->rate_ppm != NO_LIMIT || limits_have_total(limits) ||
           limits->max_threads != NO_LIMIT;
}

/* Writes the error line for the parser's reason. Always false. */
static bool blame(Parser *parser, const Item *item) {
    char place[112] = "";
    if (item->file != NULL) {
        char file[80];
        span_show(span_of(item->file), file, sizeof(file));
        snprintf(place, sizeof(place), "%s:%zu: ", file, item->line);
    }
    char shown[120];
    span_show(item->whole, shown, sizeof(shown));
    snprintf(parser->error, CONFIG_ERROR_BYTES, "%sbad option \"%s\": %s", place, shown,
             parser->reason.text);
    return false;
}

static bool was_given(const Parser *parser, KeyId id) {
    return parser->given[id].whole.length > 0;
}

static bool close_rule(Parser *parser) {
    if (parser->rule == NULL) {
        return true;
    }
    uint64_t given = 0;
    for (KeyId id = KEY_BUDGET; id < KEY_COUNT; id++) {
        given |= was_given(parser, id) ? BIT(id) : 0;
    }
    for (size_t i = 0; i < sizeof(partnerships) / sizeof(partnerships[0]); i++) {
        if (was_given(parser, partnerships[i].key) && (given & partnerships[i].partners) == 0) {
            refuse(&parser->reason, "%s", partnerships[i].complaint);
            return blame(parser, &parser->given[partnerships[i].key]);
        }
    }
    if (parser->rule->limits.action != ACTION_STOP && (given & TOTALS) == 0) {
        refuse(&parser->reason, "past max-threads= a start() always throws, and the rule has no "
                                "cpu=, wall= or alloc= to act on");
        return blame(parser, &parser->given[KEY_ACTION]);
    }
    if (was_given(parser, KEY_EXIT_CODE) && parser->rule->limits.action != ACTION_EXIT) {
        refuse(&parser->reason, "the rule has no action=exit");
        return blame(parser, &parser->given[KEY_EXIT_CODE]);
    }
    parser->rule = NULL;
    memset(parser->given, 0, sizeof(parser->given));
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static void keep_name(void *name) {
    (void)name;
}

static bool open_rule(Parser *parser, const Item *item) {
    Config *config = parser->config;
    Reason *reason = &parser->reason;
    if (config->rule_count == CONFIG_MAX_RULES) {
        return refuse(reason, "there are more than the limit of 10,000 rules");
    }
    Rule *rules = array_grow(config->rules, config->rule_count, sizeof(*rules));
    if (rules == NULL) {
        return refuse(reason, "out of memory");
    }
    config->rules = rules;
    Rule *rule = parser->rule = &rules[config->rule_count++];
    *rule = (Rule){.limits = LIMITS_DEFAULT};
    parser->given[KEY_BUDGET] = *item;
    if (!value_store(&keys[KEY_BUDGET], item, rule, reason)) {
        return false;
    }
    char **first = tsearch(rule->name, &parser->rule_names, compare_names);
    if (first == NULL) {
        return refuse(reason, "out of memory");
    }
    return *first == rule->name || refuse(reason, "an earlier rule has the same name");
}

static bool store_in_rule(Parser *parser, KeyId id, const Item *item) {
    const Key *key = &keys[id];
    if (parser->rule == NULL) {
        return refuse(&parser->reason, "it belongs to a rule; put budget=NAME before it%s",
                      parser->config->rule_count > 0 ? " (a rule ends where a file starts or ends)"
                                                     : "");
    }
    if (was_given(parser, id) && key->kind != VALUE_GLOB && key->kind != VALUE_FLAG) {
        return refuse(&parser->reason,
                      "the rule already has %s=; drop one, or open another rule with budget=NAME",
                      key->name);
    }
    parser->given[id] = *item;
    return value_store(key, item, parser->rule, &parser->reason);
}

static bool refuse_key(const Item *item, Reason *reason) {
    const Key *key = &keys[key_nearest(item->key)];
    if (key->placeholder == NULL) {
        return refuse(reason, "unknown key; did you mean %s?", key->name);
    }
    char value[64];
    span_show(item->value.length > 0 ? item->value : span_of(key->placeholder), value,
              sizeof(value));
    return refuse(reason, "unknown key; did you mean %s=%s?%s", key->name, value,
                  item->has_value ? "" : " A value that holds a comma needs double quotes");
}

static bool read_item(Parser *parser, ItemReader *reader, Item *item, KeyId *id) {
    if (!items_read(reader, item, &parser->reason)) {
        return blame(parser, item);
    }
    *id = key_find(item->key);
    if (*id == KEY_COUNT) {
        refuse_key(item, &parser->reason);
        return blame(parser, item);
    }
    if (keys[*id].kind == VALUE_QUANTITY) {
        items_rejoin_number(reader, item);
    }
    return true;
}

static bool apply_item(Parser *parser, KeyId id, const Item *item) {
    bool stored;
    if (id == KEY_CONFIG) {
        stored = refuse(&parser->reason, "a config file cannot name another; list both in the "
                                         "options, as in config=A,config=B");
    } else if (id < KEY_BUDGET) {
        stored = value_store(&keys[id], item, parser->config, &parser->reason);
    } else if (id > KEY_BUDGET) {
        stored = store_in_rule(parser, id, item);
    } else if (close_rule(parser)) {
        stored = open_rule(parser, item);
    } else {
        return false;
    }
    return stored || blame(parser, item);
}

static bool parse_file_text(Parser *parser, const char *path, Span text) {
    ItemReader reader = {text.start, text.start + text.length, path, 1};
    while (items_remain(&reader)) {
        Item item;
        KeyId id = KEY_COUNT;
        if (!read_item(parser, &reader, &item, &id) || !apply_item(parser, id, &item)) {
            return false;
        }
    }
    return close_rule(parser);
}

static bool include_file(Parser *parser, const Item *item) {
    char *path = NULL;
    char *text = NULL;
    size_t length = 0;
    if (value_store(&keys[KEY_CONFIG], item, &path, &parser->reason)) {
        text = source_read(path, parser->bytes_left, &length, &parser->reason);
    }
    bool parsed =
        text != NULL ? parse_file_text(parser, path, (Span){text, length}) : blame(parser, item);
    parser->bytes_left -= length;
    free(text);
    free(path);
    return parsed;
}

static bool parse_options(Parser *parser, Span text) {
    ItemReader reader = {text.start, text.start + text.length, NULL, 1};
    while (items_remain(&reader)) {
        Item item;
        KeyId id = KEY_COUNT;
        if (!read_item(parser, &reader, &item, &id)) {
            return false;
        }
        if (id == KEY_CONFIG ? !close_rule(parser) || !include_file(parser, &item)
                             : !apply_item(parser, id, &item)) {
            return false;
        }
    }
    return close_rule(parser);
}

static bool set_defaults(Parser *parser) {
    for (KeyId id = 0; id < KEY_BUDGET; id++) {
        if (keys[id].initial != NULL) {
            Item item = {.value = span_of(keys[id].initial), .has_value = true};
            if (!value_store(&keys[id], &item, parser->config, &parser->reason)) {
                return false;
            }
        }
    }
    return true;
}

Config *config_parse(const char *options, char error[CONFIG_ERROR_BYTES]) {
    Span text = span_of(options != NULL ? options : "");
    Parser parser = {
        .config = calloc(1, sizeof(Config)), .error = error, .bytes_left = CONFIG_MAX_BYTES};
    error[0] = '\0';
    bool parsed = false;
    if (text.length > CONFIG_MAX_BYTES) {
        snprintf(error, CONFIG_ERROR_BYTES, "the options exceed the limit of 1 MiB");
    } else if (parser.config == NULL || !set_defaults(&parser)) {
        snprintf(error, CONFIG_ERROR_BYTES, "out of memory");
    } else {
        parsed = parse_options(&parser, text);
    }
    tdestroy(parser.rule_names, keep_name);
    if (!parsed) {
        config_free(parser.config);
        return NULL;
    }
    return parser.config;
}

static void free_fields(void *owner, KeyId first, KeyId end) {
    for (KeyId id = first; id < end; id++) {
        void *field = (char *)owner + keys[id].offset;
        if (keys[id].kind == VALUE_PATH || keys[id].kind == VALUE_NAME) {
            free(*(char **)field);
        } else if (keys[id].kind == VALUE_GLOB) {
            StringList *list = field;
            for (size_t i = 0; i < list->count; i++) {
                free(list->items[i]);
            }
            free(list->items);
        }
    }
}

void config_free(Config *config) {
    if (config == NULL) {
        return;
    }
    for (size_t i = 0; i < config->rule_count; i++) {
        free_fields(&config->rules[i], KEY_BUDGET, KEY_COUNT);
    }
    free_fields(config, 0, KEY_BUDGET);
    free(config->rules);
    free(config);
}
