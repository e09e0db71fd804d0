/* Which method a machine instruction belongs to. The JVM gives a stack only at its next safepoint
 * poll, which a short method or a counted loop may not have.
 *
 * Locks: a private one, never held across a call into the JVM. Failure: code that finds no memory,
 * or no room, is not known. */
#ifndef CPUWARDEN_PROFILE_CODE_MAP_H
#define CPUWARDEN_PROFILE_CODE_MAP_H

#include "jvm.h"

enum { INLINE_DEPTH = 32 };

bool code_map_start(void);

/* The methods at an address: the innermost inlined one first, and the compiled one last. Returns
 * their number, which is 0 outside compiled Java code. */
int code_map_find(uintptr_t address, jmethodID methods[INLINE_DEPTH]);

#endif
