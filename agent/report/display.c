#include "display.h"

#include "limits_spec.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

typedef struct {
    const char *name;
    int64_t size;
} Unit;

/* `units` run from the largest down to one of size 1. */
static Figure in_units(int64_t amount, const Unit *units) {
    Figure figure = {"-"};
    if (amount < 0) {
        return figure;
    }
    while (units->size > 1 && amount < units->size) {
        units++;
    }
    if (units->size == 1) {
        snprintf(figure.text, sizeof figure.text, "%" PRId64 " %s", amount, units->name);
        return figure;
    }
    int64_t hundredths = (int64_t)((double)amount * 100 / (double)units->size + 0.5);
    snprintf(figure.text, sizeof figure.text, "%" PRId64 ".%02d %s", hundredths / 100,
             (int)(hundredths % 100), units->name);
    return figure;
}

Figure display_duration(int64_t ns) {
    static const Unit units[] = {{"h", 3600 * NS_PER_S}, {"min", 60 * NS_PER_S}, {"s", NS_PER_S},
                                 {"ms", NS_PER_MS},      {"us", NS_PER_US},      {"ns", 1}};
    return ns == 0 ? (Figure){"0"} : in_units(ns, units);
}

Figure display_bytes(int64_t bytes) {
    static const Unit units[] = {
        {"TiB", INT64_C(1) << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1}};
    return in_units(bytes, units);
}

Figure display_percent(int64_t part, int64_t whole) {
    Figure figure = {"-"};
    if (part >= 0 && whole > 0) {
        int64_t tenths =
            (int64_t)MIN((double)part * 1000 / (double)whole + 0.5, (double)QUANTITY_MAX);
        snprintf(figure.text, sizeof figure.text, "%" PRId64 ".%d%%", tenths / 10,
                 (int)(tenths % 10));
    }
    return figure;
}

Figure display_time(int64_t unix_ms) {
    Figure figure = {""};
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm utc;
    if (unix_ms >= 0 && gmtime_r(&seconds, &utc) != NULL) {
        size_t length = strftime(figure.text, sizeof figure.text, "%Y-%m-%dT%H:%M:%S", &utc);
        snprintf(figure.text + length, sizeof figure.text - length, ".%03dZ",
                 (int)(unix_ms % 1000));
    }
    return figure;
}

static bool is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t utf8_prefix_length(const char *text, size_t length, size_t max_bytes) {
    if (length <= max_bytes) {
        return length;
    }
    while (max_bytes > 0 && is_continuation(text[max_bytes])) {
        max_bytes--;
    }
    return max_bytes;
}

/* Control characters, and those that break a line or turn its direction round. */
static bool acts_on_terminal(unsigned code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

Label display_name(const char *name) {
    Label label = {""};
    size_t used = 0;
    while (name != NULL && *name != '\0') {
        if (used >= NAME_BYTES) {
            memcpy(label.text + used, "...", sizeof "...");
            break;
        }
        unsigned code = (unsigned char)name[0];
        size_t length = 1;
        for (; code >= 0xC0 && length < 4 && is_continuation(name[length]); length++) {
        }
        code &= length > 1 ? 0x7FU >> length : 0xFFU;
        for (size_t i = 1; i < length; i++) {
            code = code << 6 | ((unsigned char)name[i] & 0x3FU);
        }
        if (acts_on_terminal(code)) {
            used += (size_t)snprintf(label.text + used, sizeof label.text - used,
                                     code < 0x80 ? "\\x%02x" : "\\u%04x", code);
        } else {
            memcpy(label.text + used, name, length);
            used += length;
        }
        name += length;
    }
    return label;
}
