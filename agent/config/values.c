#include "values.h"

#include "counter_names.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 4095 };

void *array_grow(void *array, size_t count, size_t element_bytes) {
    bool full = (count & (count - 1)) == 0;
    return full ? realloc(array, (count == 0 ? 1 : 2 * count) * element_bytes) : array;
}

static bool is_off(const Key *key, Span value) {
    return key->off != NULL && span_is(value, key->off);
}

/* "thread=job-* cpu=1s" would otherwise be a glob that matches nothing, and no limit. */
static bool check_no_swallowed_item(Span value, Reason *reason) {
    const char *end = value.start + value.length;
    const char *word = value.start;
    for (const char *c = value.start; c < end; c++) {
        if (*c == '=') {
            Span before = span_trim(span_between(word, c));
            for (size_t length = before.length; length > 0; length--) {
                const char *start = before.start + before.length - length;
                KeyId id = key_find((Span){start, length});
                if (id != KEY_COUNT) {
                    return refuse(reason,
                                  "it seems to hold the option %s=; put a comma before that, or "
                                  "the value in double quotes",
                                  keys[id].name);
                }
            }
            word = c + 1;
        }
    }
    return true;
}

static bool parse_in_range(const Key *key, Span text, int64_t *value, Reason *reason) {
    if (is_off(key, text)) {
        *value = NO_LIMIT;
        return true;
    }
    if (!quantity_parse(text, key->unit, value, reason)) {
        if (!check_no_swallowed_item(text, reason)) {
            return false;
        }
        if (key == &keys[KEY_CPU] && text.start[text.length - 1] == '%') {
            char shown[32];
            span_show(text, shown, sizeof(shown));
            return refuse(reason, "cpu= is a total of time; did you mean rate=%s?", shown);
        }
        if (key->off != NULL && !char_is_digit(*text.start)) {
            Reason general = *reason;
            refuse(reason, "%s, or %s=%s", general.text, key->name, key->off);
        }
        return false;
    }
    if (*value < key->min) {
        return refuse(reason, "too small; the least is %s=%s", key->name,
                      quantity_format(key->min, key->unit).text);
    }
    if (*value > key->max) {
        return refuse(reason, "too large; the most is %s=%s", key->name,
                      quantity_format(key->max, key->unit).text);
    }
    return true;
}

static bool parse_action(Span text, Action *action, Reason *reason) {
    Nearest nearest = {.typed = text};
    for (Action known = ACTION_STOP; known <= ACTION_EXIT; known++) {
        if (span_is(text, action_names[known])) {
            *action = known;
            return true;
        }
        nearest_offer(&nearest, action_names[known]);
    }
    return refuse(reason, "did you mean action=%s? The actions are stop, interrupt, log and exit",
                  nearest.word);
}

static bool check_unquoted(const Item *item, Reason *reason) {
    static const char *const other_quotes[] = {"'", "“", "”", "„", "‘", "’"};
    for (size_t i = 0; i < sizeof(other_quotes) / sizeof(other_quotes[0]); i++) {
        if (span_starts_with(item->value, other_quotes[i])) {
            return refuse(reason, "only plain double quotes (\") enclose a value");
        }
    }
    if (item->value.start[item->value.length - 1] == ';') {
        return refuse(reason, "commas separate items; drop the semicolon, or put the value in "
                              "double quotes");
    }
    return check_no_swallowed_item(item->value, reason);
}

static bool check_glob(const Key *key, const Item *item, Reason *reason) {
    Span glob = item->value;
    if (item->doubtful_comment) {
        return refuse(reason, "the # after it is ambiguous; put a name that holds one in double "
                              "quotes, or a space after the # of a comment");
    }
    size_t backslashes = 0;
    while (backslashes < glob.length && glob.start[glob.length - 1 - backslashes] == '\\') {
        backslashes++;
    }
    if (backslashes % 2 == 1) {
        return refuse(reason, "a glob that ends in a lone backslash matches nothing");
    }
    if (key == &keys[KEY_GUEST] && memchr(glob.start, '/', glob.length) != NULL) {
        return refuse(reason, "class names are written with dots, as in guest=com.example.*");
    }
    return true;
}

static bool check_text(const Key *key, const Item *item, Reason *reason) {
    if (item->value.length > MAX_TEXT_BYTES) {
        return refuse(reason, "the value is longer than %d bytes", MAX_TEXT_BYTES);
    }
    if (span_has_control(item->value)) {
        return refuse(reason, "the value holds a control character");
    }
    if ((key->kind == VALUE_NAME || key->kind == VALUE_GLOB) && !span_is_utf8(item->value)) {
        return refuse(reason, "the value is not valid UTF-8; save or type it as UTF-8");
    }
    if (key == &keys[KEY_SUMMARY] && span_is(item->value, "stdout")) {
        return refuse(reason,
                      "did you mean summary=stderr? For a file of that name, write ./stdout");
    }
    return (item->quoted || check_unquoted(item, reason)) &&
           (key->kind != VALUE_GLOB || check_glob(key, item, reason));
}

static bool store_text(const Key *key, const Item *item, char **field, Reason *reason) {
    if (!check_text(key, item, reason)) {
        return false;
    }
    free(*field);
    *field = NULL;
    if (is_off(key, item->value)) {
        return true;
    }
    bool to_stderr = key == &keys[KEY_SUMMARY] && span_is(item->value, "stderr");
    *field = to_stderr ? strdup("stderr") : item_copy_value(item);
    return *field != NULL || refuse(reason, "out of memory");
}

static bool append_glob(const Key *key, const Item *item, StringList *list, Reason *reason) {
    char **items = array_grow(list->items, list->count, sizeof(*items));
    if (items == NULL) {
        return refuse(reason, "out of memory");
    }
    list->items = items;
    items[list->count] = NULL;
    if (!store_text(key, item, &items[list->count], reason)) {
        return false;
    }
    list->count++;
    return true;
}

static bool store_exit_code(const Key *key, Span text, int *field, Reason *reason) {
    int64_t code = 0;
    if (!parse_in_range(key, text, &code, reason)) {
        return false;
    }
    *field = (int)code;
    return true;
}

bool value_store(const Key *key, const Item *item, void *owner, Reason *reason) {
    void *field = (char *)owner + key->offset;
    Span value = !item->has_value && key->bare != NULL ? span_of(key->bare) : item->value;
    if (key->kind != VALUE_FLAG && value.length == 0) {
        return refuse(reason, "the value is missing; write %s=%s", key->name, key->placeholder);
    }
    switch (key->kind) {
    case VALUE_FLAG:
        *(bool *)field = true;
        return !item->has_value ||
               refuse(reason, "it takes no value; write %s, or leave it out", key->name);
    case VALUE_QUANTITY:
        return parse_in_range(key, value, field, reason);
    case VALUE_EXIT_CODE:
        return store_exit_code(key, value, field, reason);
    case VALUE_ACTION:
        return parse_action(value, field, reason);
    case VALUE_COUNTERS:
        return counter_names_parse(value, owner, reason);
    case VALUE_GLOB:
        return append_glob(key, item, field, reason);
    default:
        return store_text(key, item, field, reason);
    }
}
