/* Reading and patching class-file structures. Pure functions, safe on malformed input. */
#ifndef CPUWARDEN_CLASSFILE_H
#define CPUWARDEN_CLASSFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t length;
} Bytes;

/* What an instruction means to a stop. */
enum {
    SITE_BACK_EDGE = 1,
    SITE_LOOP_HEAD = 2,
    SITE_ENTRY = 4,
    SITE_CALL = 8,
    SITE_THROW = 16,
    SITE_RETURN = 32
};

/* Fills `sites`, which has code.length zeroed entries, with SITE_ bits. */
void bytecode_find_sites(Bytes code, uint8_t *sites);

/* Whether the code enters a monitor, or calls a method that takes or releases a lock. `pool` is the
 * constant pool without its count. True when that cannot be told. */
bool bytecode_uses_locks(Bytes code, Bytes pool, unsigned pool_count);

/* A copy of the class in which each constructor ends by passing `this` to the static method
 * `void hook_class.hook_name(Object)`. The caller frees it. NULL when it cannot be made. */
uint8_t *classfile_hook_constructors(Bytes class, const char *hook_class, const char *hook_name,
                                     size_t *length);

#endif
