/* The CPU of each distinct stack and account over the whole run, in bounded memory.
 *
 * Ownership: it copies its arguments. Locks: a private one; any thread may call these. */
#ifndef CPUWARDEN_PROFILE_STACKS_H
#define CPUWARDEN_PROFILE_STACKS_H

#include "snapshot.h"

enum { STACK_DEPTH = 256 };

/* Stands for the callers that a stack has lost. */
#define STACK_CUT "(callers left out)"

/* From 1 to STACK_DEPTH frames. */
void stacks_add(const StackRow *sample);

/* A copy in one block, which the caller frees. NULL if nothing was added since the last copy, or
 * when out of memory. */
StackRow *stacks_copy_if_changed(size_t *count);

#endif
