/* Numbers with units, to and from text, in integers only. Pure functions. */
#ifndef CPUWARDEN_CONFIG_QUANTITY_H
#define CPUWARDEN_CONFIG_QUANTITY_H

#include "words.h"

#include <stdint.h>

typedef enum { UNIT_NS, UNIT_BYTES, UNIT_PPM, UNIT_COUNT } BaseUnit;

typedef struct {
    char text[32];
} QuantityText;

/* A value past QUANTITY_MAX comes back as QUANTITY_MAX + 1, for the caller's range check. */
bool quantity_parse(Span text, BaseUnit base, int64_t *value, Reason *reason);
/* Exact, in the largest unit that fits. */
QuantityText quantity_format(int64_t value, BaseUnit base);

#endif
