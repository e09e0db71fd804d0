#include "words.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"
#define INVALID_CHARACTER UINT32_MAX

enum { COMPARED_BYTES = 32 };

Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

Span span_between(const char *start, const char *end) {
    return (Span){start, (size_t)(end - start)};
}

bool span_starts_with(Span span, const char *prefix) {
    size_t length = strlen(prefix);
    return span.length >= length && memcmp(span.start, prefix, length) == 0;
}

size_t span_leading_blank(Span span) {
    if (span_starts_with(span, NO_BREAK_SPACE)) {
        return 2;
    }
    return span.length > 0 && (*span.start == ' ' || *span.start == '\t');
}

Span span_trim(Span span) {
    const char *start = span.start;
    const char *end = start + span.length;
    for (size_t blank; (blank = span_leading_blank(span_between(start, end))) > 0;) {
        start += blank;
    }
    for (;;) {
        if (end - start >= 1 && span_leading_blank((Span){end - 1, 1}) == 1) {
            end -= 1;
        } else if (end - start >= 2 && span_leading_blank((Span){end - 2, 2}) == 2) {
            end -= 2;
        } else {
            return span_between(start, end);
        }
    }
}

static int fold_case(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool span_is(Span span, const char *word) {
    if (span.length != strlen(word)) {
        return false;
    }
    for (size_t i = 0; i < span.length; i++) {
        if (fold_case(span.start[i]) != fold_case(word[i])) {
            return false;
        }
    }
    return true;
}

/* libc's decoders follow the locale, which belongs to the JVM. A bad byte is taken alone. */
static uint32_t take_character(Span *span) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)span->start;
    size_t length = 1;
    uint32_t code = bytes[0];
    if (code >= 0x80) {
        length += (size_t)(code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
        bool valid = length > 1 && length <= span->length && code < 0xF8;
        code &= 0x7FU >> length;
        for (size_t i = 1; valid && i < length; i++) {
            valid = (bytes[i] & 0xC0) == 0x80;
            code = code << 6 | (bytes[i] & 0x3FU);
        }
        if (!valid || code < smallest[length] || code > 0x10FFFF || code >> 11 == 0xD800 >> 11) {
            length = 1;
            code = INVALID_CHARACTER;
        }
    }
    span->start += length;
    span->length -= length;
    return code;
}

static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0);
}

bool span_is_utf8(Span span) {
    while (span.length > 0) {
        if (take_character(&span) == INVALID_CHARACTER) {
            return false;
        }
    }
    return true;
}

bool span_has_control(Span span) {
    while (span.length > 0) {
        if (is_control(take_character(&span))) {
            return true;
        }
    }
    return false;
}

void span_show(Span span, char *out, size_t out_bytes) {
    size_t used = 0;
    while (span.length > 0 && used + sizeof("\\xFF...") <= out_bytes) {
        const char *start = span.start;
        uint32_t code = take_character(&span);
        if (code == INVALID_CHARACTER || is_control(code)) {
            used += (size_t)snprintf(out + used, out_bytes - used, "\\x%02X",
                                     (unsigned char)span.start[-1]);
        } else {
            memcpy(out + used, start, (size_t)(span.start - start));
            used += (size_t)(span.start - start);
        }
    }
    snprintf(out + used, out_bytes - used, "%s", span.length > 0 ? "..." : "");
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits from one word to the other, where swapping two neighbours is one edit. */
static size_t edit_distance(Span a, Span b) {
    size_t rows = smaller(a.length, COMPARED_BYTES);
    size_t columns = smaller(b.length, COMPARED_BYTES);
    size_t edits[COMPARED_BYTES + 1][COMPARED_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= COMPARED_BYTES; i++) {
        edits[i][0] = edits[0][i] = i;
    }
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            int x = fold_case(a.start[i - 1]);
            int y = fold_case(b.start[j - 1]);
            size_t best = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = smaller(best, edits[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == fold_case(b.start[j - 2]) &&
                y == fold_case(a.start[i - 2])) {
                best = smaller(best, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

void nearest_offer(Nearest *nearest, const char *word) {
    Span offered = span_of(word);
    size_t distance = 2 * edit_distance(nearest->typed, offered);
    /* "minutes" and "prom" are many edits from "min" and "prometheus", yet plainly mean them. */
    size_t common = smaller(nearest->typed.length, offered.length);
    if (common >= 3 &&
        edit_distance((Span){nearest->typed.start, common}, (Span){word, common}) == 0) {
        distance = smaller(distance, 3);
    }
    if (nearest->word == NULL || distance < nearest->distance) {
        nearest->word = word;
        nearest->distance = distance;
    }
}

bool refuse(Reason *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof(reason->text), format, arguments);
    va_end(arguments);
    return false;
}
