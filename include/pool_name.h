/* A thread's pool is its name without the trailing number. Pure; any thread may call it. */
#ifndef CPUWARDEN_POOL_NAME_H
#define CPUWARDEN_POOL_NAME_H

#include <stddef.h>

/* How many leading bytes of `name` are its pool: "pool-1-thread-7" gives "pool-1-thread", and
 * "GC Thread#0" gives "GC Thread". A name that is only a number is its own pool. */
size_t pool_name_length(const char *name);

#endif
