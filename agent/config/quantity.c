#include "quantity.h"

#include "limits_spec.h"

#include <inttypes.h>
#include <stdio.h>

#define PPM_PER_PERCENT (PPM_PER_CORE / 100)
#define TOO_LARGE (QUANTITY_MAX + 1)

typedef struct {
    const char *name;
    int64_t scale;
} Unit;

/* Largest first, and the spelling to print before its synonyms. */
static const Unit time_units[] = {{"d", 86400 * NS_PER_S},
                                  {"h", 3600 * NS_PER_S},
                                  {"min", 60 * NS_PER_S},
                                  {"s", NS_PER_S},
                                  {"sec", NS_PER_S},
                                  {"ms", NS_PER_MS},
                                  {"us", NS_PER_US},
                                  {"µs", NS_PER_US},
                                  {"μs", NS_PER_US},
                                  {"ns", 1},
                                  {NULL, 0}};
static const Unit byte_units[] = {{"TiB", INT64_C(1) << 40},
                                  {"TB", INT64_C(1000000000000)},
                                  {"GiB", 1 << 30},
                                  {"GB", 1000000000},
                                  {"MiB", 1 << 20},
                                  {"MB", 1000000},
                                  {"KiB", 1 << 10},
                                  {"kB", 1000},
                                  {"B", 1},
                                  {NULL, 0}};
static const Unit share_units[] = {{"%", PPM_PER_PERCENT}, {NULL, 0}};
static const Unit no_units[] = {{"", 1}, {NULL, 0}};

static const struct {
    const Unit *units;
    const char *examples;
} bases[] = {
    [UNIT_NS] = {time_units, "a time such as 500us, 20ms, 1.5s, 2min or 1h"},
    [UNIT_BYTES] = {byte_units, "a size such as 512KiB, 64MiB or 1GB"},
    [UNIT_PPM] = {share_units, "a share of one core such as 25% or 150%"},
    [UNIT_COUNT] = {no_units, "a whole number such as 8"},
};

static Span take_digits(const char **cursor, const char *end) {
    const char *start = *cursor;
    while (*cursor < end && char_is_digit(**cursor)) {
        ++*cursor;
    }
    return span_between(start, *cursor);
}

static int64_t scale_decimal(Span whole, Span fraction, int64_t scale) {
    int64_t units = 0;
    for (size_t i = 0; i < whole.length; i++) {
        if (units > QUANTITY_MAX / 10) {
            return TOO_LARGE;
        }
        units = units * 10 + (whole.start[i] - '0');
    }
    int64_t part = 0;
    for (size_t i = fraction.length; i > 0; i--) {
        part = ((fraction.start[i - 1] - '0') * scale + part) / 10;
    }
    return units > (QUANTITY_MAX - part) / scale ? TOO_LARGE : units * scale + part;
}

static bool refuse_unit(Span number, Span unit, BaseUnit base, Reason *reason) {
    char digits[32];
    span_show(number, digits, sizeof(digits));
    if (base == UNIT_COUNT) {
        return refuse(reason, "expected %s", bases[base].examples);
    }
    if (unit.length == 0) {
        return refuse(reason, "the unit is missing; expected %s", bases[base].examples);
    }
    if (base == UNIT_NS && span_is(unit, "m")) {
        return refuse(reason, "the unit m is ambiguous; write %smin or %sms", digits, digits);
    }
    Nearest nearest = {.typed = unit};
    for (const Unit *known = bases[base].units; known->name != NULL; known++) {
        char initial[] = {known->name[0], '\0'};
        if (base == UNIT_BYTES && span_is(unit, initial)) {
            /* The JVM's own sizes, as in -Xmx64m, are binary. */
            nearest.word = known->name;
            break;
        }
        nearest_offer(&nearest, known->name);
    }
    return refuse(reason, "unknown unit; did you mean %s%s? Expected %s", digits, nearest.word,
                  bases[base].examples);
}

bool quantity_parse(Span text, BaseUnit base, int64_t *value, Reason *reason) {
    const char *cursor = text.start;
    const char *end = text.start + text.length;
    Span whole = take_digits(&cursor, end);
    Span fraction = {cursor, 0};
    if (base != UNIT_COUNT && cursor < end && *cursor == '.') {
        cursor++;
        fraction = take_digits(&cursor, end);
    }
    if (whole.length + fraction.length == 0) {
        return refuse(reason, "expected %s", bases[base].examples);
    }
    Span unit = span_trim(span_between(cursor, end));
    if (span_starts_with(unit, ",")) {
        return refuse(reason, "a number takes no comma; write decimals with a point (1.5) and "
                              "thousands without a separator (1500)");
    }
    for (size_t i = 0; i < unit.length; i++) {
        if (char_is_digit(unit.start[i])) {
            return refuse(reason, "expected %s%s", bases[base].examples,
                          base == UNIT_COUNT ? "" : ": one number and one unit");
        }
    }
    for (const Unit *known = bases[base].units; known->name != NULL; known++) {
        if (span_is(unit, known->name)) {
            *value = scale_decimal(whole, fraction, known->scale);
            return true;
        }
    }
    return refuse_unit(span_between(text.start, cursor), unit, base, reason);
}

QuantityText quantity_format(int64_t value, BaseUnit base) {
    QuantityText out;
    for (const Unit *unit = bases[base].units; unit->name != NULL; unit++) {
        bool smallest = unit[1].name == NULL;
        if (value % unit->scale == 0 && (value > 0 || smallest)) {
            snprintf(out.text, sizeof(out.text), "%" PRId64 "%s", value / unit->scale, unit->name);
            return out;
        }
    }
    /* Only percentages have no unit of scale 1. */
    int decimals = 4;
    int64_t fraction = value % PPM_PER_PERCENT;
    for (; decimals > 1 && fraction % 10 == 0; fraction /= 10) {
        decimals--;
    }
    snprintf(out.text, sizeof(out.text), "%" PRId64 ".%0*d%%", value / PPM_PER_PERCENT, decimals,
             (int)fraction);
    return out;
}
