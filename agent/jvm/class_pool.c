/* Reads a constant pool. */
#include "class_parts.h"

#include <stdlib.h>
#include <string.h>

bool pool_index(Pool *pool) {
    /* Entry sizes by tag; 0 for tags that do not exist. */
    static const uint8_t SIZES[] = {0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5, 3, 3};
    pool->offsets = calloc(pool->count + 2, sizeof *pool->offsets);
    size_t at = 0;
    for (unsigned entry = 1; pool->offsets != NULL && entry < pool->count; entry++) {
        uint32_t tag = number_at(pool->bytes, at, 1);
        if (tag >= sizeof SIZES || SIZES[tag] == 0) {
            return false;
        }
        pool->offsets[entry] = at;
        at += SIZES[tag] + (tag == TAG_UTF8 ? number_at(pool->bytes, at + 1, 2) : 0);
        entry += tag == TAG_LONG || tag == TAG_DOUBLE;
    }
    if (pool->offsets != NULL) {
        pool->offsets[pool->count] = at;
    }
    return pool->offsets != NULL && at <= pool->bytes.length;
}

uint32_t pool_operand(const Pool *pool, uint32_t entry, size_t which) {
    return entry < pool->count ? number_at(pool->bytes, pool->offsets[entry] + 1 + 2 * which, 2)
                               : 0;
}

Bytes pool_text(const Pool *pool, uint32_t entry) {
    if (entry == 0 || entry >= pool->count ||
        number_at(pool->bytes, pool->offsets[entry], 1) != TAG_UTF8) {
        return (Bytes){pool->bytes.data, 0};
    }
    return (Bytes){pool->bytes.data + pool->offsets[entry] + 3, pool_operand(pool, entry, 0)};
}

bool pool_text_is(const Pool *pool, uint32_t entry, const char *text) {
    Bytes found = pool_text(pool, entry);
    return found.length == strlen(text) && memcmp(found.data, text, found.length) == 0;
}
