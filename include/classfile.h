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

typedef enum {
    /* Each constructor ends by passing `this` to a static method. */
    PATCH_CONSTRUCTORS,
    /* A static field is read at the head of each loop, and the entry of each lambda, that makes
     * calls. No method grows past the size that HotSpot compiles. */
    PATCH_LOOPS,
    /* The same at the entry of every method that makes calls, and whatever the size becomes. */
    PATCH_GUEST
} PatchKind;

typedef struct {
    PatchKind kind;
    const char *owner; /* of the method or field, with slashes */
    const char *member;
    const char *descriptor;
} Patch;

/* The caller frees the result of either. NULL when there is nothing to patch, or no way to. */
uint8_t *classfile_patch(Bytes class, const Patch *patch, size_t *length);
char *classfile_name(Bytes class);

#endif
