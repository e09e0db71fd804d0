#include "classfile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OP_ALOAD_0 = 42,
    OP_IINC = 132,
    OP_IFEQ = 153,
    OP_JSR = 168,
    OP_TABLESWITCH = 170,
    OP_LOOKUPSWITCH = 171,
    OP_IRETURN = 172,
    OP_RETURN = 177,
    OP_INVOKEVIRTUAL = 182,
    OP_INVOKESTATIC = 184,
    OP_INVOKEINTERFACE = 185,
    OP_INVOKEDYNAMIC = 186,
    OP_ATHROW = 191,
    OP_MONITORENTER = 194,
    OP_WIDE = 196,
    OP_IFNULL = 198,
    OP_IFNONNULL = 199,
    OP_GOTO_W = 200,
    OP_JSR_W = 201
};

enum {
    TAG_UTF8 = 1,
    TAG_LONG = 5,
    TAG_DOUBLE = 6,
    TAG_CLASS = 7,
    TAG_METHOD = 10,
    TAG_NAME_AND_TYPE = 12
};

/* A big-endian number; 0 past the end. */
static uint32_t number_at(Bytes bytes, size_t at, size_t width) {
    uint32_t value = 0;
    for (size_t i = 0; at + width <= bytes.length && i < width; i++) {
        value = value << 8 | bytes.data[at + i];
    }
    return value;
}

static size_t switch_operands_at(size_t at) {
    return (at + 4) & ~(size_t)3;
}

static size_t instruction_length(Bytes code, size_t at) {
    /* By opcode, sixteen to a group. */
    static const char LENGTHS[] = "1111111111111111"
                                  "2323322222111111"
                                  "1111111111111111"
                                  "1111112222211111"
                                  "1111111111111111"
                                  "1111111111111111"
                                  "1111111111111111"
                                  "1111111111111111"
                                  "1111311111111111"
                                  "1111111113333333"
                                  "3333333332001111"
                                  "1133333335532311"
                                  "3311043355";
    uint8_t opcode = code.data[at];
    size_t operands = switch_operands_at(at);
    switch (opcode) {
    case OP_TABLESWITCH: {
        uint32_t span = number_at(code, operands + 8, 4) - number_at(code, operands + 4, 4);
        return operands - at + 12 + 4 * ((size_t)span + 1);
    }
    case OP_LOOKUPSWITCH:
        return operands - at + 8 + 8 * (size_t)number_at(code, operands + 4, 4);
    case OP_WIDE:
        return number_at(code, at + 1, 1) == OP_IINC ? 6 : 4;
    default:
        return opcode <= OP_JSR_W ? (size_t)(LENGTHS[opcode] - '0') : 1;
    }
}

static void mark_jump(uint8_t *sites, size_t at, int64_t distance) {
    if (distance <= 0 && (size_t)-distance <= at) {
        sites[at] |= SITE_BACK_EDGE;
        sites[at - (size_t)-distance] |= SITE_LOOP_HEAD;
    }
}

static void mark_switch(Bytes code, uint8_t *sites, size_t at) {
    size_t operands = switch_operands_at(at);
    size_t end = at + instruction_length(code, at);
    size_t stride = code.data[at] == OP_TABLESWITCH ? 4 : 8;
    mark_jump(sites, at, (int32_t)number_at(code, operands, 4));
    for (size_t jump = operands + 12; jump < end && end <= code.length; jump += stride) {
        mark_jump(sites, at, (int32_t)number_at(code, jump, 4));
    }
}

void bytecode_find_sites(Bytes code, uint8_t *sites) {
    for (size_t at = 0; at < code.length; at += instruction_length(code, at)) {
        uint8_t opcode = code.data[at];
        sites[at] |= at == 0 ? SITE_ENTRY : 0;
        if ((opcode >= OP_IFEQ && opcode < OP_JSR) || opcode == OP_IFNULL ||
            opcode == OP_IFNONNULL) {
            mark_jump(sites, at, (int16_t)number_at(code, at + 1, 2));
        } else if (opcode == OP_GOTO_W) {
            mark_jump(sites, at, (int32_t)number_at(code, at + 1, 4));
        } else if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH) {
            mark_switch(code, sites, at);
        } else if (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC) {
            sites[at] |= SITE_CALL;
        } else if (opcode >= OP_IRETURN && opcode <= OP_RETURN) {
            sites[at] |= SITE_RETURN;
        } else if (opcode == OP_ATHROW) {
            sites[at] |= SITE_THROW;
        }
    }
}

typedef struct {
    Bytes bytes;
    unsigned count;
    size_t *offsets; /* of each entry's tag; the last is the pool's end */
} Pool;

static bool pool_index(Pool *pool) {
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

/* The entry's two-byte operand number `which`. */
static uint32_t pool_operand(const Pool *pool, uint32_t entry, size_t which) {
    return entry < pool->count ? number_at(pool->bytes, pool->offsets[entry] + 1 + 2 * which, 2)
                               : 0;
}

static bool pool_text_is(const Pool *pool, uint32_t entry, const char *text) {
    size_t length = strlen(text);
    return entry < pool->count && pool_operand(pool, entry, 0) == length &&
           pool->offsets[entry] + 3 + length <= pool->bytes.length &&
           memcmp(pool->bytes.data + pool->offsets[entry] + 3, text, length) == 0;
}

static bool is_lock_call(const Pool *pool, uint32_t method_entry) {
    static const char *const NAMES[] = {
        "lock",      "unlock",      "tryLock",    "lockInterruptibly",
        "fullyLock", "unlockWrite", "unlockRead", "lockRoot"};
    uint32_t name = pool_operand(pool, pool_operand(pool, method_entry, 1), 0);
    for (size_t i = 0; i < sizeof NAMES / sizeof NAMES[0]; i++) {
        if (pool_text_is(pool, name, NAMES[i])) {
            return true;
        }
    }
    return false;
}

bool bytecode_uses_locks(Bytes code, Bytes pool_bytes, unsigned pool_count) {
    Pool pool = {.bytes = pool_bytes, .count = pool_count};
    bool locks = !pool_index(&pool);
    for (size_t at = 0; !locks && at < code.length; at += instruction_length(code, at)) {
        uint8_t opcode = code.data[at];
        locks = opcode == OP_MONITORENTER ||
                (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEINTERFACE &&
                 is_lock_call(&pool, number_at(code, at + 1, 2)));
    }
    free(pool.offsets);
    return locks;
}

/* Copies a class to `out` while it is read. */
typedef struct {
    Bytes class;
    Pool pool;
    size_t at;
    FILE *out;
    uint32_t hook_entry;
} Patcher;

static void put_number(FILE *out, size_t value, size_t width) {
    while (width-- > 0) {
        fputc((int)(value >> 8 * width & 0xFF), out);
    }
}

static void copy_bytes(Patcher *patcher, size_t length) {
    if (patcher->at + length <= patcher->class.length) {
        fwrite(patcher->class.data + patcher->at, 1, length, patcher->out);
    }
    patcher->at += length;
}

static uint32_t copy_number(Patcher *patcher, size_t width) {
    uint32_t value = number_at(patcher->class, patcher->at, width);
    copy_bytes(patcher, width);
    return value;
}

static bool ends_with_return(Bytes code) {
    size_t last = 0;
    for (size_t at = 0; at < code.length; at += instruction_length(code, at)) {
        last = at;
    }
    return last + 1 == code.length && code.data[last] == OP_RETURN;
}

/* The call takes the place of the final return, so no offset in the method moves. */
static void copy_attribute(Patcher *patcher, bool in_constructor) {
    enum { CALL_BYTES = 4, CODE_AT = 12 };
    bool is_code = pool_text_is(&patcher->pool, copy_number(patcher, 2), "Code");
    size_t length = number_at(patcher->class, patcher->at, 4);
    size_t code_length = number_at(patcher->class, patcher->at + 8, 4);
    if (!in_constructor || !is_code || patcher->at + 4 + length > patcher->class.length ||
        code_length + 8 > length ||
        !ends_with_return((Bytes){patcher->class.data + patcher->at + CODE_AT, code_length})) {
        copy_bytes(patcher, 4 + length);
        return;
    }
    put_number(patcher->out, length + CALL_BYTES, 4);
    patcher->at += 4;
    copy_bytes(patcher, 4);
    put_number(patcher->out, code_length + CALL_BYTES, 4);
    patcher->at += 4;
    copy_bytes(patcher, code_length - 1);
    put_number(patcher->out, OP_ALOAD_0, 1);
    put_number(patcher->out, OP_INVOKESTATIC, 1);
    put_number(patcher->out, patcher->hook_entry, 2);
    copy_bytes(patcher, length - 8 - code_length + 1);
}

static void copy_members(Patcher *patcher) {
    for (uint32_t members = copy_number(patcher, 2); members > 0; members--) {
        copy_bytes(patcher, 2);
        bool is_constructor = pool_text_is(&patcher->pool, copy_number(patcher, 2), "<init>");
        copy_bytes(patcher, 2);
        for (uint32_t attributes = copy_number(patcher, 2); attributes > 0; attributes--) {
            copy_attribute(patcher, is_constructor);
        }
    }
}

enum { ADDED_ENTRIES = 6 };

static void add_hook_entries(Patcher *patcher, const char *hook_class, const char *hook_name) {
    const char *texts[] = {hook_class, hook_name, "(Ljava/lang/Object;)V"};
    size_t first = patcher->pool.count;
    for (size_t i = 0; i < 3; i++) {
        put_number(patcher->out, TAG_UTF8, 1);
        put_number(patcher->out, strlen(texts[i]), 2);
        fputs(texts[i], patcher->out);
    }
    put_number(patcher->out, TAG_CLASS, 1);
    put_number(patcher->out, first, 2);
    put_number(patcher->out, TAG_NAME_AND_TYPE, 1);
    put_number(patcher->out, (first + 1) << 16 | (first + 2), 4);
    put_number(patcher->out, TAG_METHOD, 1);
    put_number(patcher->out, (first + 3) << 16 | (first + 4), 4);
    patcher->hook_entry = (uint32_t)first + 5;
}

static bool patch(Patcher *patcher, const char *hook_class, const char *hook_name) {
    copy_bytes(patcher, 8);
    put_number(patcher->out, patcher->pool.count + ADDED_ENTRIES, 2);
    patcher->at += 2;
    copy_bytes(patcher, patcher->pool.offsets[patcher->pool.count]);
    add_hook_entries(patcher, hook_class, hook_name);
    copy_bytes(patcher, 6);
    copy_bytes(patcher, 2 * (size_t)copy_number(patcher, 2));
    copy_members(patcher);
    copy_members(patcher);
    for (uint32_t attributes = copy_number(patcher, 2); attributes > 0; attributes--) {
        copy_attribute(patcher, false);
    }
    return patcher->at == patcher->class.length && !ferror(patcher->out);
}

uint8_t *classfile_hook_constructors(Bytes class, const char *hook_class, const char *hook_name,
                                     size_t *length) {
    enum { POOL_AT = 10 };
    if (class.length < POOL_AT) {
        return NULL;
    }
    char *patched = NULL;
    Patcher patcher = {.class = class,
                       .pool = {.bytes = {class.data + POOL_AT, class.length - POOL_AT},
                                .count = number_at(class, POOL_AT - 2, 2)},
                       .out = open_memstream(&patched, length)};
    bool done = patcher.out != NULL && patcher.pool.count + ADDED_ENTRIES <= UINT16_MAX &&
                pool_index(&patcher.pool) && patch(&patcher, hook_class, hook_name);
    free(patcher.pool.offsets);
    if ((patcher.out != NULL && fclose(patcher.out) != 0) || !done) {
        free(patched);
        return NULL;
    }
    return (uint8_t *)patched;
}
