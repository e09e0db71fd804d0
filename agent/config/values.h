/* Checks one item's value and stores it where its key says. */
#ifndef CPUWARDEN_CONFIG_VALUES_H
#define CPUWARDEN_CONFIG_VALUES_H

#include "items.h"
#include "keys.h"

/* `owner` is the Config or Rule that the key's offset points into, and owns what is stored.
 * For VALUE_INCLUDE it is a `char *` that receives the path. */
bool value_store(const Key *key, const Item *item, void *owner, Reason *reason);

/* Makes room for one more element, doubling at each power of two. NULL leaves `array` valid. */
void *array_grow(void *array, size_t count, size_t element_bytes);

#endif
