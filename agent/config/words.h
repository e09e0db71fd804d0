/* Pieces of option text: comparing, suggesting and quoting them, whatever the locale.
 * Pure functions; a Span borrows its bytes. */
#ifndef CPUWARDEN_CONFIG_WORDS_H
#define CPUWARDEN_CONFIG_WORDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    size_t length;
} Span;

Span span_of(const char *text);
Span span_between(const char *start, const char *end);
Span span_trim(Span span);
bool span_starts_with(Span span, const char *prefix);
/* Equality that ignores ASCII letter case. */
bool span_is(Span span, const char *word);
bool span_is_utf8(Span span);
bool span_has_control(Span span);
/* Bytes in the space, tab or no-break space that opens the span, or 0. */
size_t span_leading_blank(Span span);

/* Writes the span so that it is safe on one line of a terminal, ending in "..." if it is cut. */
void span_show(Span span, char *out, size_t out_bytes);

static inline bool char_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Start from {.typed = ...}, offer each valid word, then read `word`. Ties go to the first. */
typedef struct {
    Span typed;
    const char *word;
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *word);

enum { REASON_BYTES = 256 };

/* Why an item is refused. */
typedef struct {
    char text[REASON_BYTES];
} Reason;

/* Always false, so that a check can end with `return refuse(...)`. */
bool refuse(Reason *reason, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
