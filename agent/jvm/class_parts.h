/* What the readers and the rewriter of class files share. As classfile.h, all of it is pure. */
#ifndef CPUWARDEN_CLASS_PARTS_H
#define CPUWARDEN_CLASS_PARTS_H

#include "classfile.h"

enum {
    OP_ALOAD_0 = 42,
    OP_POP = 87,
    OP_IINC = 132,
    OP_IFEQ = 153,
    OP_JSR = 168,
    OP_TABLESWITCH = 170,
    OP_LOOKUPSWITCH = 171,
    OP_IRETURN = 172,
    OP_RETURN = 177,
    OP_GETSTATIC = 178,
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
    TAG_FIELD = 9,
    TAG_METHOD = 10,
    TAG_NAME_AND_TYPE = 12
};

enum { HANDLER_BYTES = 8 };

/* A big-endian number; 0 past the end. */
static inline uint32_t number_at(Bytes bytes, size_t at, size_t width) {
    uint32_t value = 0;
    for (size_t i = 0; at + width <= bytes.length && i < width; i++) {
        value = value << 8 | bytes.data[at + i];
    }
    return value;
}

static inline bool is_call(uint8_t opcode) {
    return opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC;
}

/* bytecode.c */
size_t instruction_length(Bytes code, size_t at);

/* One operand of a branch or switch. */
typedef struct {
    size_t operand_at;
    size_t width; /* 0 when the instruction has no more */
    int64_t target;
} Jump;

Jump jump_first(Bytes code, size_t at);
Jump jump_next(Bytes code, size_t at, Jump former);

typedef struct {
    bool calls;
    bool loops;
} Shape;

Shape bytecode_shape(Bytes code);

/* Marks the heads of the loops that may make a call. `handlers` is the exception table's entries,
 * and `marks` has code.length of its own. False when out of memory. */
bool bytecode_mark_calling_loops(Bytes code, Bytes handlers, bool *marks);

/* class_pool.c */
typedef struct {
    Bytes bytes;
    unsigned count;
    size_t *offsets; /* of each entry's tag; the last is the pool's end */
} Pool;

/* Fills `offsets`, which the caller frees even when this fails. */
bool pool_index(Pool *pool);

/* The entry's two-byte operand number `which`. */
uint32_t pool_operand(const Pool *pool, uint32_t entry, size_t which);

/* Empty unless the entry is a text. */
Bytes pool_text(const Pool *pool, uint32_t entry);
bool pool_text_is(const Pool *pool, uint32_t entry, const char *text);

/* code_shift.c: a method's Code attribute, with the same four bytes put before some instructions.
 * Four, so that the padding of switches stays right. */
enum { INSERT_BYTES = 4 };

/* Bytes past `room` are only counted. */
typedef struct {
    uint8_t *data;
    size_t room;
    size_t length;
} Output;

void put_bytes(Output *out, const void *data, size_t length);
void put_number(Output *out, size_t value, size_t width);

/* Over what was put earlier. */
void put_number_at(Output *out, size_t at, size_t value, size_t width);

typedef struct {
    Bytes attribute; /* after its name and length */
    Bytes code;
    Bytes handlers;
} Method;

/* False when the attribute is cut short. */
bool method_read(Bytes attribute, Method *method);

/* Puts the attribute, with its length first. False when it is malformed or a jump is too long. */
bool method_put_shifted(Output *out, const Pool *pool, const Method *method, const bool *marks,
                        const uint8_t insert[INSERT_BYTES]);

#endif
