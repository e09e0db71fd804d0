/* A stop from inside: the victim is stepped, and throws at itself at the first safe place. */
#include "internal.h"

enum { RECURSION_DEPTH = 16, STEPS_TO_RETURN = 256 };

/* Entering a method is as good as a loop's turn when the call is how the guest loops: by recursion,
 * or as the callback of a loop that is not its own. `caller` is set only if it is the guest's. */
static bool is_loop_entry(JNIEnv *jni, const Pursuit *pursuit, CallSite *caller) {
    jvmtiFrameInfo frames[RECURSION_DEPTH];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, NULL, 0, RECURSION_DEPTH, frames, &count);
    if (count < 2 || !(traits_for(jni, frames[1].method, pursuit) & METHOD_GUEST)) {
        return true;
    }
    *caller = (CallSite){frames[1].method, frames[1].location};
    for (jint i = 1; i < count; i++) {
        if (frames[i].method == frames[0].method) {
            return true;
        }
    }
    return false;
}

static bool seeking_should_throw(JNIEnv *jni, const Pursuit *pursuit, unsigned site) {
    CallSite caller;
    /* A tree of calls can run for years with neither a loop nor recursion. */
    return (site & (SITE_BACK_EDGE | SITE_LOOP_HEAD)) ||
           ((site & SITE_ENTRY) &&
            (pursuit->waited_ns >= PATIENCE_SHORT_NS || is_loop_entry(jni, pursuit, &caller)));
}

static bool forcing_should_throw(JNIEnv *jni, Pursuit *pursuit, jvmtiFrameInfo at, unsigned site) {
    Unwind *unwind = &pursuit->unwind;
    if ((site & SITE_CALL) && !unwind->is_cleaning_up &&
        unwind_is_banned(unwind, (CallSite){at.method, at.location})) {
        return true;
    }
    if (site & (SITE_BACK_EDGE | SITE_THROW)) {
        return unwind_passes_turn(unwind);
    }
    if (!(site & SITE_ENTRY)) {
        return false;
    }
    CallSite caller = {0};
    bool throws = is_loop_entry(jni, pursuit, &caller) ? unwind_passes_turn(unwind)
                                                       : unwind_passes_call(unwind);
    if (throws && caller.method != NULL) {
        unwind_ban(unwind, caller);
    }
    return throws;
}

/* Hand-made bytecode can loop through a handler that lies before the instruction that throws. */
static unsigned implicit_site(Pursuit *pursuit, jvmtiFrameInfo at, unsigned site) {
    jvmtiFrameInfo last = pursuit->last_guest_step;
    bool explains_next = site & (SITE_BACK_EDGE | SITE_RETURN | SITE_THROW);
    pursuit->last_guest_step = explains_next ? (jvmtiFrameInfo){0} : at;
    return at.method == last.method && at.location < last.location && !(site & SITE_ENTRY)
               ? SITE_BACK_EDGE
               : 0;
}

static bool guest_should_throw(JNIEnv *jni, Pursuit *pursuit, jvmtiFrameInfo at, unsigned site) {
    site |= implicit_site(pursuit, at, site);
    if (pursuit->waited_ns >= PATIENCE_LONG_NS && !pursuit->unwinds_deep_stack) {
        return true;
    }
    if (pursuit->phase == PHASE_FORCING && pursuit->unwind.catcher != NULL) {
        return forcing_should_throw(jni, pursuit, at, site);
    }
    return seeking_should_throw(jni, pursuit, site);
}

/* Returns true if the catching frame was made to return. */
static bool follow_unwinding(Victim *victim, jvmtiFrameInfo at, unsigned traits) {
    Pursuit *pursuit = victim->pursuit;
    bool advanced = false;
    bool returned = false;
    if (pursuit->after_throw) {
        CatchKind kind = unwind_caught(&pursuit->unwind, at.method);
        jint depth = 0;
        bool is_stuck = kind == CATCH_STUCK;
        advanced = kind == CATCH_FIRST;
        if (kind == CATCH_CHECK_DEPTH &&
            (*jvmti)->GetFrameCount(jvmti, NULL, &depth) == JVMTI_ERROR_NONE) {
            pursuit->unwinds_deep_stack = advanced = depth < pursuit->unwind.depth_at_check;
            is_stuck = unwind_is_stuck(&pursuit->unwind, depth);
        }
        /* Only hand-made bytecode has a handler that covers every way out of its frame. */
        returned = is_stuck && (traits & METHOD_GUEST) && force_return(NULL, at.method);
        pursuit->last_guest_step.method = NULL;
    } else if (pursuit->after_exit) {
        advanced = unwind_reached(&pursuit->unwind, at.method);
    }
    if (advanced || returned) {
        pursuit->waited_ns = 0;
    }
    pursuit->unwinds_deep_stack &= pursuit->waited_ns < PATIENCE_INITIALISER_NS;
    pursuit->after_throw = false;
    pursuit->after_exit = returned;
    return returned;
}

/* Throws at a guest's place need a survey only to rule out initialisers, and for the event. */
static bool needs_no_survey(const Pursuit *pursuit, unsigned traits) {
    return (traits & METHOD_GUEST) && pursuit->outside_initialisers && pursuit->said_forced;
}

static bool place_holds(JNIEnv *jni, Pursuit *pursuit, jvmtiFrameInfo at, Survey *survey,
                        bool replaces_interrupt) {
    if (!worth_a_survey(pursuit, at.method) || !survey_take(jni, NULL, pursuit, survey) ||
        pursuit->initialiser_ns < survey->initialiser_bound_ns ||
        !survey_has_target(survey, &pursuit->order)) {
        return false;
    }
    pursuit->outside_initialisers = true;
    bool holds =
        survey->guest_at == 0 ||
        (replaces_interrupt ? !(survey->any_above & METHOD_OURS)
                            : survey_allows_foreign_throw(jni, survey, stop_patience_ns(pursuit)));
    pursuit->rejected_count -= holds;
    return holds;
}

bool stop_on_step(JNIEnv *jni, Victim *victim, jvmtiFrameInfo at, unsigned traits) {
    Pursuit *pursuit = victim->pursuit;
    bool forcing = pursuit->phase == PHASE_FORCING;
    if ((!forcing && pursuit->phase != PHASE_SEEKING) ||
        (forcing && follow_unwinding(victim, at, traits))) {
        return false;
    }
    pursuit->outside_initialisers &= !(traits & METHOD_INITIALISER);
    unsigned site = method_site(jni, at.method, at.location);
    pursuit->after_exit =
        (site & SITE_THROW) || ((site & SITE_RETURN) && at.method == pursuit->unwind.catcher);
    /* Code that is about to throw for our interrupt may as well throw the stop. */
    bool replaces_interrupt = pursuit->interrupted && (site & SITE_THROW);
    /* Steps that have only just begun, as after a lost request, first get to reach the guest. */
    bool is_overdue = stop_patience_ns(pursuit) >= PATIENCE_SHORT_NS &&
                      pursuit->steps - pursuit->steps_at_start >= STEPS_TO_RETURN;
    bool wanted =
        traits & METHOD_GUEST
            ? guest_should_throw(jni, pursuit, at, site)
            : replaces_interrupt || ((site & (SITE_BACK_EDGE | SITE_ENTRY)) && is_overdue);
    Survey survey;
    if (!wanted) {
        return false;
    }
    if (needs_no_survey(pursuit, traits)) {
        pursuit->after_throw = true;
    } else if (place_holds(jni, pursuit, at, &survey, replaces_interrupt)) {
        pursuit->was_blocked |= replaces_interrupt;
        stop_note_throw(jni, victim, &survey);
    } else {
        return false;
    }
    withdraw_interrupt(jni, victim);
    (*jni)->Throw(jni, error_for(jni, pursuit));
    return !forcing;
}
