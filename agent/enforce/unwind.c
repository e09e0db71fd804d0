#include "unwind.h"

#include <stddef.h>

enum { FIRST_TURNS = 256, MOST_HALVINGS = 3, CALLS_A_TURN = 2, REPEAT_CALLS = 8 };
enum { FIRST_DEPTH_CHECK = 8 };

static Catcher *find_catcher(Unwind *unwind, const void *method) {
    for (int i = unwind->catcher_count - 1; i >= 0; i--) {
        if (unwind->catchers[i].method == method) {
            return &unwind->catchers[i];
        }
    }
    return NULL;
}

bool unwind_reached(Unwind *unwind, const void *method) {
    if (unwind->catcher_count == UNWIND_CATCHERS || find_catcher(unwind, method) != NULL) {
        return false;
    }
    int halvings = unwind->resister_count / 2;
    unwind->turns_left = FIRST_TURNS >> (halvings < MOST_HALVINGS ? halvings : MOST_HALVINGS);
    unwind->calls_left = CALLS_A_TURN * unwind->turns_left;
    unwind->catchers[unwind->catcher_count++] = (Catcher){.method = method};
    unwind->catcher = method;
    unwind->is_cleaning_up = true;
    unwind->turns_taken = unwind->repeats = unwind->depth_at_check = 0;
    return true;
}

void unwind_end_clean_up(Unwind *unwind) {
    unwind->resister_count += unwind->is_cleaning_up;
    unwind->is_cleaning_up = false;
    unwind->turns_left = unwind->calls_left = 0;
}

CatchKind unwind_caught(Unwind *unwind, const void *method) {
    unwind_end_clean_up(unwind);
    if (unwind_reached(unwind, method)) {
        return CATCH_FIRST;
    }
    unwind->catcher = method;
    unwind->calls_left = REPEAT_CALLS;
    const Catcher *known = find_catcher(unwind, method);
    if (known != NULL && known->is_stuck) {
        return CATCH_STUCK;
    }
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
        Catcher *known = find_catcher(unwind, unwind->catcher);
        if (known != NULL) {
            known->is_stuck = true;
        }
    }
    return stuck;
}

static bool spend(Unwind *unwind, int *left) {
    if (*left > 0) {
        --*left;
        return false;
    }
    unwind_end_clean_up(unwind);
    return true;
}

bool unwind_passes_turn(Unwind *unwind) {
    unwind->turns_taken += unwind->turns_left > 0;
    return spend(unwind, &unwind->turns_left);
}

bool unwind_passes_call(Unwind *unwind) {
    return spend(unwind, &unwind->calls_left);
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
    return unwind->banned_count == UNWIND_BANS;
}
