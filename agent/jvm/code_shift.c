/* Inserts instructions into a method, and moves every offset that points past them. */
#include "class_parts.h"

#include <stdlib.h>
#include <string.h>

enum { CODE_AT = 8 };

/* The kinds of stack map frame, each by its first number, and of the types in one. */
enum {
    FRAME_ONE_ITEM = 64,
    FRAME_RESERVED = 128,
    FRAME_ONE_ITEM_FAR = 247,
    FRAME_SAME_FAR = 251,
    FRAME_FULL = 255,
    TYPE_OBJECT = 7,
    TYPE_UNINITIALISED = 8
};

typedef struct {
    Output *out;
    Bytes from;
    size_t at;
    size_t code_length;
    uint32_t *moved; /* for each old offset up to the code's end */
    bool is_broken;
} Shift;

void put_bytes(Output *out, const void *data, size_t length) {
    if (length > 0 && out->length + length <= out->room) {
        memcpy(out->data + out->length, data, length);
    }
    out->length += length;
}

void put_number_at(Output *out, size_t at, size_t value, size_t width) {
    for (size_t i = 0; at + width <= out->room && i < width; i++) {
        out->data[at + i] = (uint8_t)(value >> 8 * (width - 1 - i));
    }
}

void put_number(Output *out, size_t value, size_t width) {
    put_number_at(out, out->length, value, width);
    out->length += width;
}

bool method_read(Bytes attribute, Method *method) {
    size_t code_length = number_at(attribute, CODE_AT - 4, 4);
    size_t handlers_at = CODE_AT + code_length + 2;
    size_t handlers_length = (size_t)HANDLER_BYTES * number_at(attribute, handlers_at - 2, 2);
    if (code_length > UINT16_MAX || handlers_at + handlers_length > attribute.length) {
        return false;
    }
    *method = (Method){attribute,
                       {attribute.data + CODE_AT, code_length},
                       {attribute.data + handlers_at, handlers_length}};
    return true;
}

static uint32_t take(Shift *shift, size_t width) {
    shift->at += width;
    shift->is_broken |= shift->at > shift->from.length;
    return number_at(shift->from, shift->at - width, width);
}

static uint32_t copy(Shift *shift, size_t width) {
    uint32_t value = take(shift, width);
    put_number(shift->out, value, width);
    return value;
}

/* Whatever led to an instruction now leads to what was put before it. */
static uint32_t place_of(Shift *shift, int64_t offset) {
    shift->is_broken |= (uint64_t)offset > shift->code_length;
    return shift->is_broken ? 0 : shift->moved[offset];
}

static uint32_t instruction_of(Shift *shift, int64_t offset) {
    return place_of(shift, offset + 1) - 1;
}

static void move_offset(Shift *shift) {
    put_number(shift->out, place_of(shift, take(shift, 2)), 2);
}

static void put_code(Shift *shift, Bytes code, const bool *marks, const uint8_t *insert) {
    size_t start = shift->out->length;
    for (size_t at = 0, length = 0; at < code.length && !shift->is_broken; at += length) {
        length = instruction_length(code, at);
        shift->is_broken = length > code.length - at;
        put_bytes(shift->out, insert, marks[at] ? INSERT_BYTES : 0);
        put_bytes(shift->out, code.data + at, shift->is_broken ? 0 : length);
        int64_t from = instruction_of(shift, (int64_t)at);
        for (Jump jump = jump_first(code, at); jump.width != 0; jump = jump_next(code, at, jump)) {
            int64_t distance = place_of(shift, jump.target) - from;
            shift->is_broken |= jump.width == 2 && distance != (int16_t)distance;
            put_number_at(shift->out, start + (size_t)from + jump.operand_at - at, (size_t)distance,
                          jump.width);
        }
    }
    shift->at += code.length;
}

static void put_types(Shift *shift, uint32_t count) {
    for (; count > 0 && !shift->is_broken; count--) {
        uint32_t type = copy(shift, 1);
        if (type == TYPE_OBJECT) {
            copy(shift, 2);
        } else if (type == TYPE_UNINITIALISED) {
            put_number(shift->out, instruction_of(shift, take(shift, 2)), 2);
        }
    }
}

/* Each frame gives its distance from the last. The two short kinds hold it in their number, and
 * have a far form for when it no longer fits. */
static void put_frames(Shift *shift) {
    int64_t offset = -1;
    int64_t place = -1;
    for (uint32_t count = copy(shift, 2); count > 0 && !shift->is_broken; count--) {
        uint32_t kind = take(shift, 1);
        bool is_short = kind < FRAME_RESERVED;
        bool has_item = is_short ? kind >= FRAME_ONE_ITEM : kind == FRAME_ONE_ITEM_FAR;
        shift->is_broken |= !is_short && kind < FRAME_ONE_ITEM_FAR;
        offset += 1 + (is_short ? kind % FRAME_ONE_ITEM : take(shift, 2));
        size_t distance = (size_t)(place_of(shift, offset) - place - 1);
        place += (int64_t)distance + 1;
        if (is_short && distance < FRAME_ONE_ITEM) {
            put_number(shift->out, (has_item ? FRAME_ONE_ITEM : 0) + distance, 1);
        } else {
            put_number(shift->out,
                       has_item   ? FRAME_ONE_ITEM_FAR
                       : is_short ? FRAME_SAME_FAR
                                  : kind,
                       1);
            put_number(shift->out, distance, 2);
        }
        if (kind == FRAME_FULL) {
            put_types(shift, copy(shift, 2));
            put_types(shift, copy(shift, 2));
        } else {
            put_types(shift, kind > FRAME_SAME_FAR ? kind - FRAME_SAME_FAR : has_item);
        }
    }
}

static void put_lines(Shift *shift) {
    for (uint32_t count = copy(shift, 2); count > 0 && !shift->is_broken; count--) {
        move_offset(shift);
        copy(shift, 2);
    }
}

static void put_variables(Shift *shift) {
    for (uint32_t count = copy(shift, 2); count > 0 && !shift->is_broken; count--) {
        uint32_t start = take(shift, 2);
        put_number(shift->out, place_of(shift, start), 2);
        put_number(shift->out, place_of(shift, start + take(shift, 2)) - place_of(shift, start), 2);
        copy(shift, 4);
        copy(shift, 2);
    }
}

/* The JVM reads no other attribute of code, so those are left out rather than left wrong. */
static bool put_table(Shift *shift, const Pool *pool) {
    static const struct {
        const char *name;
        void (*put)(Shift *);
    } TABLES[] = {{"StackMapTable", put_frames},
                  {"LineNumberTable", put_lines},
                  {"LocalVariableTable", put_variables},
                  {"LocalVariableTypeTable", put_variables}};
    uint32_t name = take(shift, 2);
    size_t end = take(shift, 4);
    end += shift->at;
    for (size_t i = 0; i < sizeof TABLES / sizeof TABLES[0]; i++) {
        if (pool_text_is(pool, name, TABLES[i].name)) {
            put_number(shift->out, name, 2);
            size_t length_at = shift->out->length;
            put_number(shift->out, 0, 4);
            TABLES[i].put(shift);
            put_number_at(shift->out, length_at, shift->out->length - length_at - 4, 4);
            shift->is_broken |= shift->at != end;
            return true;
        }
    }
    shift->at = end;
    return false;
}

static void put_method(Shift *shift, const Pool *pool, const Method *method, const bool *marks,
                       const uint8_t *insert) {
    uint32_t stack_slots = take(shift, 2) + 1;
    put_number(shift->out, stack_slots, 2);
    copy(shift, 2);
    uint32_t code_length = place_of(shift, take(shift, 4));
    put_number(shift->out, code_length, 4);
    shift->is_broken |= stack_slots > UINT16_MAX || code_length > UINT16_MAX;
    put_code(shift, method->code, marks, insert);
    for (uint32_t count = copy(shift, 2); count > 0; count--) {
        move_offset(shift);
        move_offset(shift);
        move_offset(shift);
        copy(shift, 2);
    }
    size_t count_at = shift->out->length;
    size_t kept = 0;
    for (uint32_t count = copy(shift, 2); count > 0 && !shift->is_broken; count--) {
        kept += put_table(shift, pool);
    }
    put_number_at(shift->out, count_at, kept, 2);
}

bool method_put_shifted(Output *out, const Pool *pool, const Method *method, const bool *marks,
                        const uint8_t insert[INSERT_BYTES]) {
    Shift shift = {.out = out,
                   .from = method->attribute,
                   .code_length = method->code.length,
                   .moved = calloc(method->code.length + 1, sizeof *shift.moved)};
    if (shift.moved == NULL) {
        return false;
    }
    for (size_t at = 0; at < shift.code_length; at++) {
        shift.moved[at + 1] = shift.moved[at] + 1 + (marks[at] ? INSERT_BYTES : 0);
    }
    size_t length_at = out->length;
    put_number(out, 0, 4);
    put_method(&shift, pool, method, marks, insert);
    put_number_at(out, length_at, out->length - length_at - 4, 4);
    free(shift.moved);
    return !shift.is_broken && shift.at == shift.from.length;
}
