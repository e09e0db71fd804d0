/* Which frames resist a forced stop. Pure; methods are opaque identities.
 *
 * A method that catches the stop for the first time gets an allowance of loop turns for its
 * clean-up. One that catches it again gets none. */
#ifndef CPUWARDEN_UNWIND_H
#define CPUWARDEN_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

enum { UNWIND_MEMORY = 64 };

typedef struct {
    const void *method;
    int64_t location;
} CallSite;

typedef struct {
    const void *catchers[UNWIND_MEMORY];
    int catcher_count;
    CallSite banned[UNWIND_MEMORY];
    int banned_count;
    const void *catcher;
    int allowance;
    int sites_passed; /* under the present allowance */
    int repeats;      /* catches since the last new catcher */
    int depth_at_check;
} Unwind;

typedef enum {
    CATCH_FIRST,
    CATCH_AGAIN,
    CATCH_CHECK_DEPTH /* it keeps catching: call unwind_is_stuck */
} CatchKind;

/* Our throw has reached a handler in `method`. */
CatchKind unwind_caught(Unwind *unwind, const void *method);

/* The guest's own throw or return has reached `method`. True if that is new. */
bool unwind_reached(Unwind *unwind, const void *method);

/* Whether the stack has failed to shrink since the last check. */
bool unwind_is_stuck(Unwind *unwind, int depth);

/* Counts one loop turn or recursive call. True when it is time to throw. */
bool unwind_passes_site(Unwind *unwind);

/* A throw on entry can be caught by the callee itself, so a recursive call that resisted is cut off
 * at its call site from then on. */
void unwind_ban(Unwind *unwind, CallSite site);
bool unwind_is_banned(const Unwind *unwind, CallSite site);

#endif
