/* A Config back to option text, and the help. */
#include "config.h"

#include "keys.h"

#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 19 };

static void write_text(FILE *out, const char *text) {
    Span span = span_of(text);
    bool plain = strpbrk(text, ",\"'#=;") == NULL && span_trim(span).length == span.length &&
                 (unsigned char)text[0] < 0x80;
    if (plain) {
        fputs(text, out);
        return;
    }
    fputc('"', out);
    for (const char *c = text; *c != '\0'; c++) {
        if (*c == '"') {
            fputc('"', out);
        }
        fputc(*c, out);
    }
    fputc('"', out);
}

/* The value of a key that holds a number or an action; empty while it is unset. */
static QuantityText scalar_text(const Key *key, const void *owner) {
    const void *field = (const char *)owner + key->offset;
    QuantityText text = {""};
    if (key->kind == VALUE_ACTION) {
        snprintf(text.text, sizeof(text.text), "%s", action_names[*(const Action *)field]);
    } else if (key->kind == VALUE_EXIT_CODE) {
        text = quantity_format(*(const int *)field, key->unit);
    } else if (key->kind == VALUE_QUANTITY) {
        int64_t value = *(const int64_t *)field;
        if (value == NO_LIMIT) {
            snprintf(text.text, sizeof(text.text), "%s", key->off != NULL ? key->off : "");
        } else if (value >= key->min) {
            text = quantity_format(value, key->unit);
        }
    }
    return text;
}

static QuantityText rule_default(KeyId id) {
    Rule fresh = {.limits = LIMITS_DEFAULT};
    return id > KEY_BUDGET ? scalar_text(&keys[id], &fresh) : (QuantityText){""};
}

static void write_item(FILE *out, const Key *key, const char *value) {
    fprintf(out, ",%s=", key->name);
    write_text(out, value);
}

static void write_counters(FILE *out, const Config *config) {
    for (size_t i = 0; i < config->counter_count; i++) {
        fprintf(out, "%s%s", i == 0 ? ",counters=" : "+", config->counters[i].name);
    }
}

/* Writes the key's items, each after a comma. */
static void write_key(FILE *out, KeyId id, const void *owner) {
    const Key *key = &keys[id];
    const void *field = (const char *)owner + key->offset;
    if (key->kind == VALUE_FLAG) {
        if (*(const bool *)field) {
            fprintf(out, ",%s", key->name);
        }
    } else if (key->kind == VALUE_PATH || key->kind == VALUE_NAME) {
        const char *text = *(char *const *)field;
        if (text != NULL || key->initial != NULL) {
            write_item(out, key, text != NULL ? text : key->off);
        }
    } else if (key->kind == VALUE_GLOB) {
        const StringList *list = field;
        for (size_t i = 0; i < list->count; i++) {
            write_item(out, key, list->items[i]);
        }
    } else if (key->kind == VALUE_COUNTERS) {
        write_counters(out, owner);
    } else if (strcmp(scalar_text(key, owner).text, rule_default(id).text) != 0) {
        write_item(out, key, scalar_text(key, owner).text);
    }
}

char *config_format(const Config *config) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out == NULL) {
        return NULL;
    }
    for (KeyId id = 0; id < KEY_BUDGET; id++) {
        if (id != KEY_REPLY) {
            write_key(out, id, config);
        }
    }
    for (size_t i = 0; i < config->rule_count; i++) {
        for (KeyId id = KEY_BUDGET; id < KEY_COUNT; id++) {
            write_key(out, id, &config->rules[i]);
        }
    }
    bool failed = ferror(out) != 0;
    if (fclose(out) != 0 || failed || text == NULL) {
        free(text);
        return NULL;
    }
    memmove(text, text + 1, length); /* the first item needs no comma */
    return text;
}

static void print_key_help(FILE *out, KeyId id) {
    const Key *key = &keys[id];
    int width = fprintf(out, "  %s", key->name);
    if (key->bare != NULL) {
        width += fprintf(out, "[=%s]", key->bare);
    } else if (key->placeholder != NULL) {
        width += fprintf(out, "=%s", key->placeholder);
    }
    fprintf(out, "%*s%s", HELP_COLUMN - width, "", key->help);
    QuantityText of_rule = rule_default(id);
    const char *initial = key->initial != NULL ? key->initial : of_rule.text;
    if (initial[0] != '\0') {
        fprintf(out, " (default %s)", initial);
    }
    fputc('\n', out);
}

void config_print_help(FILE *out) {
    fputs("Options are comma-separated, as in\n"
          "  java -agentpath:libcpuwarden.so=budget=jobs,thread=job-*,rate=25%,cpu=1min ...\n"
          "Quantities need a unit: 500us, 1.5s, 2min, 1h, 25%, 64MiB, 1GB.\n"
          "A value in double quotes may hold commas.\n\nSettings:\n",
          out);
    for (KeyId id = 0; id < KEY_COUNT; id++) {
        if (id == KEY_BUDGET) {
            fputs("\nRules (the first that matches wins):\n", out);
        }
        print_key_help(out, id);
    }
}
