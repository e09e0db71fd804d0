/* Which frames resist a forced stop. Pure; methods are opaque identities.
 *
 * A method that catches the stop for the first time gets an allowance of loop turns and calls for
 * its clean-up. One that catches it again gets no turns and a few calls. Each allowance that is
 * used up makes the later ones smaller, so a tower of different handlers cannot add up to much. */
#ifndef CPUWARDEN_UNWIND_H
#define CPUWARDEN_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

enum { UNWIND_CATCHERS = 256, UNWIND_BANS = 64 };

typedef struct {
    const void *method;
    int64_t location;
} CallSite;

typedef struct {
    const void *method;
    bool is_stuck;
} Catcher;

typedef struct {
    Catcher catchers[UNWIND_CATCHERS];
    int catcher_count;
    CallSite banned[UNWIND_BANS];
    int banned_count;
    const void *catcher;
    int turns_left;
    int calls_left;
    int turns_taken;     /* since the last catch */
    bool is_cleaning_up; /* under a first catch's allowance */
    int resister_count;  /* allowances used up */
    int repeats;         /* catches since the last new catcher */
    int depth_at_check;
} Unwind;

typedef enum {
    CATCH_FIRST,
    CATCH_AGAIN,
    CATCH_CHECK_DEPTH, /* it keeps catching: call unwind_is_stuck */
    CATCH_STUCK        /* no throw has ever left this method */
} CatchKind;

/* Our throw has reached a handler in `method`. */
CatchKind unwind_caught(Unwind *unwind, const void *method);

/* The guest's own throw or return has reached `method`. True if that is new. */
bool unwind_reached(Unwind *unwind, const void *method);

/* Whether the stack has failed to shrink since the last check. */
bool unwind_is_stuck(Unwind *unwind, int depth);

/* These count a loop turn or recursive call, and any other call. True when it is time to throw. */
bool unwind_passes_turn(Unwind *unwind);
bool unwind_passes_call(Unwind *unwind);

/* Takes away what is left of the allowance. */
void unwind_end_clean_up(Unwind *unwind);

/* A throw on entry can be caught by the callee itself, so a call that resisted is cut off at its
 * call site from then on. Once there are too many to remember, every call is. */
void unwind_ban(Unwind *unwind, CallSite site);
bool unwind_is_banned(const Unwind *unwind, CallSite site);

#endif
