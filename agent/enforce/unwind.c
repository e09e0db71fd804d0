#include "unwind.h"

enum { FIRST_ALLOWANCE = 256, LEAST_ALLOWANCE = 32, FIRST_DEPTH_CHECK = 8 };

bool unwind_reached(Unwind *unwind, const void *method) {
    for (int i = 0; i < unwind->catcher_count; i++) {
        if (unwind->catchers[i] == method) {
            return false;
        }
    }
    if (unwind->catcher_count == UNWIND_MEMORY) {
        return false;
    }
    /* Shrinking, so that a tower of different handlers cannot add up to much. */
    int halvings = unwind->catcher_count / 4;
    int allowance = FIRST_ALLOWANCE >> halvings;
    unwind->allowance = allowance > LEAST_ALLOWANCE ? allowance : LEAST_ALLOWANCE;
    unwind->catchers[unwind->catcher_count++] = unwind->catcher = method;
    unwind->sites_passed = 0;
    unwind->repeats = 0;
    unwind->depth_at_check = 0;
    return true;
}

CatchKind unwind_caught(Unwind *unwind, const void *method) {
    if (unwind_reached(unwind, method)) {
        return CATCH_FIRST;
    }
    unwind->catcher = method;
    unwind->allowance = 0;
    unwind->repeats++;
    /* Counting frames takes as long as the stack is deep, so it is done ever more rarely. */
    bool is_power_of_two = (unwind->repeats & (unwind->repeats - 1)) == 0;
    return is_power_of_two && unwind->repeats >= FIRST_DEPTH_CHECK ? CATCH_CHECK_DEPTH
                                                                   : CATCH_AGAIN;
}

bool unwind_is_stuck(Unwind *unwind, int depth) {
    bool stuck = unwind->depth_at_check != 0 && depth >= unwind->depth_at_check;
    unwind->depth_at_check = depth;
    if (stuck) {
        /* The frame below may be as stubborn: check it after two catches. */
        unwind->repeats = FIRST_DEPTH_CHECK - 2;
        unwind->depth_at_check = depth - 1;
    }
    return stuck;
}

bool unwind_passes_site(Unwind *unwind) {
    return ++unwind->sites_passed > unwind->allowance;
}

void unwind_ban(Unwind *unwind, CallSite site) {
    if (!unwind_is_banned(unwind, site)) {
        unwind->banned[unwind->banned_count++] = site;
    }
}

bool unwind_is_banned(const Unwind *unwind, CallSite site) {
    for (int i = 0; i < unwind->banned_count; i++) {
        if (unwind->banned[i].method == site.method &&
            unwind->banned[i].location == site.location) {
            return true;
        }
    }
    return unwind->banned_count == UNWIND_MEMORY;
}
