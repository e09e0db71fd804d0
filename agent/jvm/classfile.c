/* Copies a class, adding to its methods one use of another class's member. */
#include "class_parts.h"

#include <stdlib.h>
#include <string.h>

enum { POOL_AT = 10, ADDED_ENTRIES = 6 };
/* HotSpot compiles no longer method. */
enum { HUGE_METHOD_BYTES = 8000 };

typedef struct {
    Bytes class;
    const Patch *patch;
    Pool pool;
    size_t at;
    Output out;
    uint8_t insert[INSERT_BYTES];
    size_t patched_count;
    bool has_failed;
} Patcher;

static Bytes take_bytes(Patcher *patcher, size_t length) {
    patcher->has_failed |= length > patcher->class.length - patcher->at;
    Bytes taken = {patcher->class.data + patcher->at, patcher->has_failed ? 0 : length};
    patcher->at += taken.length;
    return taken;
}

static Bytes copy_bytes(Patcher *patcher, size_t length) {
    Bytes taken = take_bytes(patcher, length);
    put_bytes(&patcher->out, taken.data, taken.length);
    return taken;
}

static uint32_t copy_number(Patcher *patcher, size_t width) {
    return number_at(copy_bytes(patcher, width), 0, width);
}

static bool is_lambda(Bytes name) {
    static const char PREFIX[] = "lambda$";
    return name.length >= sizeof PREFIX && memcmp(name.data, PREFIX, sizeof PREFIX - 1) == 0;
}

/* NULL when nothing is to be put in the method. */
static bool *new_marks(Patcher *patcher, const Method *method, uint32_t name) {
    PatchKind kind = patcher->patch->kind;
    bool at_returns = kind == PATCH_CONSTRUCTORS && pool_text_is(&patcher->pool, name, "<init>");
    bool at_tripwires = kind != PATCH_CONSTRUCTORS && method->code.length <= HUGE_METHOD_BYTES;
    Shape shape = at_tripwires ? bytecode_shape(method->code) : (Shape){0};
    bool at_loops = shape.calls && shape.loops;
    bool at_entry =
        shape.calls && (kind == PATCH_GUEST || is_lambda(pool_text(&patcher->pool, name)));
    if (!at_returns && !at_loops && !at_entry) {
        return NULL;
    }
    bool *marks = calloc(method->code.length + 1, sizeof *marks);
    if (marks == NULL ||
        (at_loops && !bytecode_mark_calling_loops(method->code, method->handlers, marks))) {
        patcher->has_failed = true;
        free(marks);
        return NULL;
    }
    marks[0] |= at_entry;
    size_t added = 0;
    for (size_t at = 0; at < method->code.length; at += instruction_length(method->code, at)) {
        marks[at] |= at_returns && method->code.data[at] == OP_RETURN;
        added += marks[at] ? INSERT_BYTES : 0;
    }
    /* Interpreters are tuned to stay just under that size, and would crawl above it. */
    if (added == 0 || (kind == PATCH_LOOPS && method->code.length + added > HUGE_METHOD_BYTES)) {
        free(marks);
        return NULL;
    }
    return marks;
}

/* `method_name` is 0 for an attribute of anything but a method. */
static void copy_attributes(Patcher *patcher, uint32_t method_name) {
    for (uint32_t count = copy_number(patcher, 2); count > 0 && !patcher->has_failed; count--) {
        uint32_t name = copy_number(patcher, 2);
        Bytes attribute = take_bytes(patcher, number_at(take_bytes(patcher, 4), 0, 4));
        Method method;
        bool *marks = method_name != 0 && pool_text_is(&patcher->pool, name, "Code") &&
                              method_read(attribute, &method)
                          ? new_marks(patcher, &method, method_name)
                          : NULL;
        if (marks != NULL) {
            patcher->patched_count++;
            patcher->has_failed |=
                !method_put_shifted(&patcher->out, &patcher->pool, &method, marks, patcher->insert);
        } else {
            put_number(&patcher->out, attribute.length, 4);
            put_bytes(&patcher->out, attribute.data, attribute.length);
        }
        free(marks);
    }
}

static void copy_members(Patcher *patcher, bool are_methods) {
    for (uint32_t count = copy_number(patcher, 2); count > 0 && !patcher->has_failed; count--) {
        uint32_t name = number_at(copy_bytes(patcher, 6), 2, 2);
        copy_attributes(patcher, are_methods ? name : 0);
    }
}

static void put_text(Output *out, const char *text) {
    put_number(out, TAG_UTF8, 1);
    put_number(out, strlen(text), 2);
    put_bytes(out, text, strlen(text));
}

static void add_entries(Patcher *patcher) {
    const Patch *patch = patcher->patch;
    Output *out = &patcher->out;
    size_t first = patcher->pool.count;
    put_text(out, patch->owner);
    put_text(out, patch->member);
    put_text(out, patch->descriptor);
    put_number(out, TAG_CLASS, 1);
    put_number(out, first, 2);
    put_number(out, TAG_NAME_AND_TYPE, 1);
    put_number(out, (first + 1) << 16 | (first + 2), 4);
    put_number(out, patch->kind == PATCH_CONSTRUCTORS ? TAG_METHOD : TAG_FIELD, 1);
    put_number(out, (first + 3) << 16 | (first + 4), 4);
    size_t member = first + 5;
    size_t code = patch->kind == PATCH_CONSTRUCTORS
                      ? (size_t)OP_ALOAD_0 << 24 | OP_INVOKESTATIC << 16 | member
                      : (size_t)OP_GETSTATIC << 24 | member << 8 | OP_POP;
    put_number(&(Output){patcher->insert, INSERT_BYTES, 0}, code, INSERT_BYTES);
}

static bool copy_class(Patcher *patcher) {
    patcher->at = patcher->out.length = 0;
    copy_bytes(patcher, POOL_AT + patcher->pool.offsets[patcher->pool.count]);
    put_number_at(&patcher->out, POOL_AT - 2, patcher->pool.count + ADDED_ENTRIES, 2);
    add_entries(patcher);
    copy_bytes(patcher, 6);
    copy_bytes(patcher, 2 * (size_t)copy_number(patcher, 2));
    copy_members(patcher, false);
    copy_members(patcher, true);
    copy_attributes(patcher, 0);
    return !patcher->has_failed && patcher->at == patcher->class.length &&
           patcher->patched_count > 0;
}

static bool read_pool(Bytes class, Pool *pool) {
    *pool = (Pool){0};
    if (class.length < POOL_AT) {
        return false;
    }
    pool->bytes = (Bytes){class.data + POOL_AT, class.length - POOL_AT};
    pool->count = number_at(class, POOL_AT - 2, 2);
    return pool_index(pool);
}

/* A first pass only counts, and for most classes finds nothing to do. */
uint8_t *classfile_patch(Bytes class, const Patch *patch, size_t *length) {
    Patcher patcher = {.class = class, .patch = patch};
    bool done = read_pool(class, &patcher.pool) &&
                patcher.pool.count + ADDED_ENTRIES <= UINT16_MAX && copy_class(&patcher);
    if (done) {
        *length = patcher.out.room = patcher.out.length;
        patcher.out.data = malloc(patcher.out.room);
        done = patcher.out.data != NULL && copy_class(&patcher);
    }
    free(patcher.pool.offsets);
    if (!done) {
        free(patcher.out.data);
        return NULL;
    }
    return patcher.out.data;
}

char *classfile_name(Bytes class) {
    Pool pool;
    char *name = NULL;
    if (read_pool(class, &pool)) {
        uint32_t entry = number_at(pool.bytes, pool.offsets[pool.count] + 2, 2);
        Bytes text = pool_text(&pool, pool_operand(&pool, entry, 0));
        name = strndup((const char *)text.data, text.length);
    }
    free(pool.offsets);
    return name;
}
