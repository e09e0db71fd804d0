/* Reads a method's instructions. */
#include "class_parts.h"

#include <stdlib.h>

static size_t switch_operands_at(size_t at) {
    return (at + 4) & ~(size_t)3;
}

size_t instruction_length(Bytes code, size_t at) {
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

static Jump jump_at(Bytes code, size_t at, size_t operand_at, size_t width) {
    uint32_t distance = number_at(code, operand_at, width);
    return (Jump){operand_at, operand_at + width <= code.length ? width : 0,
                  (int64_t)at + (width == 2 ? (int16_t)distance : (int32_t)distance)};
}

static bool is_switch(uint8_t opcode) {
    return opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH;
}

Jump jump_first(Bytes code, size_t at) {
    uint8_t opcode = code.data[at];
    if ((opcode >= OP_IFEQ && opcode <= OP_JSR) || opcode == OP_IFNULL || opcode == OP_IFNONNULL) {
        return jump_at(code, at, at + 1, 2);
    }
    if (opcode == OP_GOTO_W || opcode == OP_JSR_W) {
        return jump_at(code, at, at + 1, 4);
    }
    return is_switch(opcode) ? jump_at(code, at, switch_operands_at(at), 4) : (Jump){0};
}

Jump jump_next(Bytes code, size_t at, Jump former) {
    size_t stride = code.data[at] == OP_TABLESWITCH ? 4 : 8;
    /* In both kinds of switch, the first case comes 12 bytes after the default. */
    size_t next = former.operand_at + (former.operand_at == switch_operands_at(at) ? 12 : stride);
    return is_switch(code.data[at]) && next < at + instruction_length(code, at)
               ? jump_at(code, at, next, 4)
               : (Jump){0};
}

void bytecode_find_sites(Bytes code, uint8_t *sites) {
    for (size_t at = 0; at < code.length; at += instruction_length(code, at)) {
        uint8_t opcode = code.data[at];
        sites[at] |= (at == 0 ? SITE_ENTRY : 0) | (is_call(opcode) ? SITE_CALL : 0) |
                     (opcode >= OP_IRETURN && opcode <= OP_RETURN ? SITE_RETURN : 0) |
                     (opcode == OP_ATHROW ? SITE_THROW : 0);
        for (Jump jump = jump_first(code, at); jump.width != 0; jump = jump_next(code, at, jump)) {
            if (jump.target >= 0 && jump.target <= (int64_t)at && opcode != OP_JSR &&
                opcode != OP_JSR_W) {
                sites[at] |= SITE_BACK_EDGE;
                sites[jump.target] |= SITE_LOOP_HEAD;
            }
        }
    }
}

/* The ways into one instruction, other than from the one before. */
typedef struct {
    uint16_t first_end; /* one past the offset of the earliest jump; 0 when there is none */
    uint16_t last_end;
    bool is_handler;
} Ways;

static void find_ways(Bytes code, Bytes handlers, Ways *ways) {
    enum { TARGET_AT = 4 };
    for (size_t at = 0; at < code.length; at += instruction_length(code, at)) {
        for (Jump jump = jump_first(code, at); jump.width != 0; jump = jump_next(code, at, jump)) {
            if ((uint64_t)jump.target < code.length) {
                Ways *known = &ways[jump.target];
                known->first_end = known->first_end != 0 ? known->first_end : (uint16_t)(at + 1);
                known->last_end = (uint16_t)(at + 1);
            }
        }
    }
    for (size_t at = TARGET_AT; at < handlers.length; at += HANDLER_BYTES) {
        if (number_at(handlers, at, 2) < code.length) {
            ways[number_at(handlers, at, 2)].is_handler = true;
        }
    }
}

/* A stretch that has no call, and is entered only from the instruction before it, is a loop of its
 * own. Any other may be part of a wider one, whose calls count. */
static bool is_plain_loop(Bytes code, const Ways *ways, size_t head) {
    size_t end = ways[head].last_end;
    for (size_t at = head; at < end; at += instruction_length(code, at)) {
        bool has_side_door =
            ways[at].last_end != 0 && (ways[at].first_end <= head || ways[at].last_end > end);
        if (has_side_door || ways[at].is_handler || is_call(code.data[at])) {
            return false;
        }
    }
    return true;
}

Shape bytecode_shape(Bytes code) {
    Shape shape = {0};
    for (size_t at = 0; at < code.length; at += instruction_length(code, at)) {
        shape.calls |= is_call(code.data[at]);
        for (Jump jump = jump_first(code, at); jump.width != 0; jump = jump_next(code, at, jump)) {
            shape.loops |= jump.target <= (int64_t)at;
        }
    }
    return shape;
}

bool bytecode_mark_calling_loops(Bytes code, Bytes handlers, bool *marks) {
    Ways *ways = calloc(code.length + 1, sizeof *ways);
    if (ways == NULL) {
        return false;
    }
    find_ways(code, handlers, ways);
    for (size_t at = 0; at < code.length; at += instruction_length(code, at)) {
        marks[at] |= ways[at].last_end > at && !is_plain_loop(code, ways, at);
    }
    free(ways);
    return true;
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
