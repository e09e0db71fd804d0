/* A growing array that survives a failed allocation, which uthash's utarray does not. */
#ifndef CPUWARDEN_VECTOR_H
#define CPUWARDEN_VECTOR_H

#include <stdlib.h>

typedef struct {
    void *items;
    size_t count;
    size_t capacity;
} Vector;

/* Room for one more item at the end, or NULL when out of memory. */
static inline void *vector_push(Vector *vector, size_t item_bytes) {
    if (vector->count == vector->capacity) {
        size_t capacity = vector->capacity * 2 + 16;
        void *items = realloc(vector->items, capacity * item_bytes);
        if (items == NULL) {
            return NULL;
        }
        vector->items = items;
        vector->capacity = capacity;
    }
    return (char *)vector->items + item_bytes * vector->count++;
}

static inline void vector_free(Vector *vector) {
    free(vector->items);
    *vector = (Vector){0};
}

#endif
