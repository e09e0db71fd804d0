/* Suspends the thread where it stands if that holds nobody up, and otherwise steps it to such a
 * place and keeps it waiting in the callback. */
#include "internal.h"

/* Any running at all, as the fuse sees it. */
#define WAKING_CPU_NS (50 * NS_PER_US)

static bool may_pause(JNIEnv *jni, Victim *victim, const Survey *survey) {
    const Pursuit *pursuit = victim->pursuit;
    if (survey_allows_pause(jni, survey, pursuit,
                            min_int64(pursuit->waited_ns, PATIENCE_SHORT_NS))) {
        victim->lives_in_locks = false;
        return true;
    }
    /* A thread that never leaves its locks is not waited for at length in every period. */
    bool gives_up =
        pursuit->waited_ns >= (victim->lives_in_locks ? PATIENCE_SHORT_NS : PATIENCE_LONG_NS);
    if (gives_up && survey_allows_pause(jni, survey, pursuit,
                                        max_int64(pursuit->waited_ns, PATIENCE_LONG_NS))) {
        victim->lives_in_locks = true;
        return true;
    }
    return false;
}

bool pause_on_step(JNIEnv *jni, Victim *victim, jvmtiFrameInfo at, unsigned traits) {
    Pursuit *pursuit = victim->pursuit;
    bool is_candidate = (traits & METHOD_GUEST) || pursuit->waited_ns >= PATIENCE_SHORT_NS;
    unsigned wanted = pursuit->waited_ns >= PATIENCE_SHORT_NS || pursuit->was_blocked
                          ? ~0U
                          : SITE_BACK_EDGE | SITE_LOOP_HEAD | SITE_ENTRY;
    Survey survey;
    if (pursuit->phase != PHASE_PAUSING || !is_candidate ||
        !(method_site(jni, at.method, at.location) & wanted) ||
        !worth_a_survey(pursuit, at.method) || !survey_take(jni, NULL, pursuit, &survey) ||
        !may_pause(jni, victim, &survey)) {
        return false;
    }
    pursuit->phase = PHASE_PAUSED;
    atomic_store(&victim->gate, 1);
    return true;
}

static NextLook stay_paused(JNIEnv *jni, Victim *victim, bool holds_carrier) {
    Pursuit *pursuit = victim->pursuit;
    pursuit->phase = PHASE_PAUSED;
    set_stepping(victim, false);
    enforce_hooks->rest(victim, true, true);
    if (victim->is_virtual && holds_carrier && pursuit->carrier_loan == 0) {
        pursuit->carrier_loan = jvm_lend_carrier(jni, victim->thread);
    }
    return (NextLook){NEVER, NEVER};
}

/* Stepping slows every thread's interpreted code, so a blocked thread is only watched, unless it
 * has run since it was last seen blocked: it may be asleep at every look. */
static NextLook watch_blocked(Victim *victim, int64_t used_ns) {
    bool runs_unseen = victim->pursuit->was_blocked && used_ns >= WAKING_CPU_NS;
    set_stepping(victim, runs_unseen);
    resume_victim(victim);
    victim->pursuit->was_blocked = true;
    enforce_hooks->rest(victim, true, false);
    return (NextLook){WAKING_CPU_NS, runs_unseen ? LOOK_WALL_NS : NEVER};
}

/* A thread that is only just starting is not at rest: it would run on after the turn. */
static NextLook await_first_frame(Victim *victim) {
    set_stepping(victim, true);
    resume_victim(victim);
    return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
}

NextLook pause_look(JNIEnv *jni, Victim *victim, Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit->phase == PHASE_PAUSED) {
        return stay_paused(jni, victim, progress.tid != 0);
    }
    if (pursuit->phase == PHASE_IDLE) {
        begin_phase(pursuit, PHASE_PAUSING, progress);
    }
    int64_t used_ns = progress.cpu_ns - pursuit->last_look.cpu_ns;
    pursuit->waited_ns += used_ns;
    bool runnable = victim_state(victim) & JVMTI_THREAD_STATE_RUNNABLE;
    bool in_native_wait = pursuit->stepping && used_ns < WAKING_CPU_NS && progress.tid != 0 &&
                          os_thread_is_asleep(progress.tid) && !victim->in_callback;
    if (!runnable && !pursuit->order.between_turns) {
        return watch_blocked(victim, used_ns);
    }
    Survey survey;
    bool held = suspend_victim(victim) && !victim->in_callback;
    if (!survey_take(jni, victim->thread, pursuit, &survey)) {
        return pursuit->order.between_turns && runnable && progress.tid != 0
                   ? await_first_frame(victim)
                   : watch_blocked(victim, used_ns);
    }
    if (!runnable || (in_native_wait && (survey.top & METHOD_NATIVE))) {
        bool just_sleeps = survey.guest_at > 0 && (survey.all_above & METHOD_PLAIN_WAIT) &&
                           survey.initialiser_bound_ns == 0;
        return held && just_sleeps ? stay_paused(jni, victim, false)
                                   : watch_blocked(victim, used_ns);
    }
    if (held && may_pause(jni, victim, &survey)) {
        return stay_paused(jni, victim, progress.tid != 0);
    }
    /* An initialiser or the host's own code would crawl under stepping, and for nothing. */
    set_stepping(victim, pursuit->waited_ns >= survey.initialiser_bound_ns &&
                             (pursuit->order.guest == NULL || survey.guest_at >= 0 ||
                              pursuit->waited_ns >= PATIENCE_LONG_NS));
    resume_victim(victim);
    if (pursuit->was_blocked) {
        enforce_hooks->rest(victim, false, false);
    }
    return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
}
