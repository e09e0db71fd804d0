/* A stop's phases (gentle, seeking, grace, forcing), and what it says about them. */
#include "internal.h"

enum { FOREIGN_THROWS_FORGIVEN = 2 };

static const char IN_JDK[] = "Thrown inside JDK code, which did not return to the guest in time.";
static const char IN_HOST[] = "Thrown inside host code, which did not return to the guest in time.";
static const char IN_INITIALISER[] =
    "Thrown inside a class initialiser, which did not end in time.";

int64_t stop_patience_ns(const Pursuit *pursuit) {
    /* A guest that keeps going back into foreign code is not waited for afresh each time. */
    if (pursuit->foreign_throws > FOREIGN_THROWS_FORGIVEN &&
        pursuit->waited_ns >= PATIENCE_SHORT_NS) {
        return max_int64(pursuit->waited_ns, pursuit->overdue_ns);
    }
    /* A handler that has just caught the stop may be the host's, cleaning up. */
    bool cleaning_up = pursuit->phase == PHASE_FORCING && pursuit->unwind.is_cleaning_up;
    return cleaning_up && pursuit->waited_ns < PATIENCE_LONG_NS ? 0 : pursuit->waited_ns;
}

static const char *place_sentence(const Pursuit *pursuit, const Survey *survey) {
    if (survey->initialiser_bound_ns > 0) {
        return IN_INITIALISER;
    }
    if (survey->guest_at == 0 || pursuit->was_blocked) {
        return NULL;
    }
    return survey->top & METHOD_JDK ? IN_JDK : IN_HOST;
}

void stop_note_throw(JNIEnv *jni, Victim *victim, const Survey *survey) {
    Pursuit *pursuit = victim->pursuit;
    const char *sentence = place_sentence(pursuit, survey);
    if (pursuit->phase == PHASE_SEEKING) {
        keep_news(jni, victim, EVENT_STOPPED, sentence, survey);
        pursuit->phase = PHASE_GRACE;
        pursuit->restart_clock = true;
    } else if (!pursuit->said_forced || (sentence != NULL && !pursuit->said_forced_outside)) {
        keep_news(jni, victim, EVENT_FORCED, sentence, survey);
        pursuit->said_forced = true;
        pursuit->said_forced_outside = sentence != NULL;
    }
    if (sentence != NULL && survey->initialiser_bound_ns == 0) {
        pursuit->foreign_throws++;
        pursuit->overdue_ns = max_int64(pursuit->overdue_ns, pursuit->waited_ns);
    }
    pursuit->after_throw = pursuit->has_thrown = true;
    pursuit->was_blocked = pursuit->was_woken = false;
    pursuit->said_unstoppable = false;
}

/* Grace is CPU time, except that a thread which is blocked after as much wall time has had it. */
static bool grace_is_over(Victim *victim, Progress progress, NextLook *next) {
    const Pursuit *pursuit = victim->pursuit;
    int64_t grace_ns = pursuit->order.grace_ns;
    next->cpu_ns = grace_ns - (progress.cpu_ns - pursuit->phase_start.cpu_ns);
    next->wall_ns = grace_ns - (progress.wall_ns - pursuit->phase_start.wall_ns);
    if (next->cpu_ns <= 0) {
        return true;
    }
    if (next->wall_ns > 0) {
        return false;
    }
    next->wall_ns = LOOK_WALL_NS;
    bool runnable = victim_state(victim) & JVMTI_THREAD_STATE_RUNNABLE;
    bool was_idle = progress.cpu_ns == pursuit->last_look.cpu_ns;
    /* A sleeper that the stop has woken still reads as asleep until it gets a core. */
    return progress.tid == 0 ? !runnable
                             : (!runnable || was_idle) && os_thread_is_asleep(progress.tid);
}

NextLook stop_look(JNIEnv *jni, Victim *victim, Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit->phase == PHASE_IDLE && pursuit->order.gentle && !pursuit->was_gentle) {
        pursuit->was_gentle = pursuit->restart_clock = true;
        pursuit->phase = PHASE_GENTLE;
        error_run_hook(jni, pursuit->order.hook);
        return (NextLook){0, 0};
    }
    if (pursuit->restart_clock) {
        set_stepping(victim, false);
        begin_phase(pursuit, pursuit->phase, progress);
    }
    NextLook next;
    bool in_grace = pursuit->phase == PHASE_GENTLE || pursuit->phase == PHASE_GRACE;
    if (in_grace && !grace_is_over(victim, progress, &next)) {
        return next;
    }
    if (in_grace || pursuit->phase == PHASE_IDLE) {
        begin_phase(pursuit, pursuit->phase == PHASE_GRACE ? PHASE_FORCING : PHASE_SEEKING,
                    progress);
        pursuit->unwind = (Unwind){0};
        pursuit->after_throw = pursuit->after_exit = pursuit->was_woken = false;
        pursuit->said_forced = pursuit->said_forced_outside = false;
        withdraw_interrupt(jni, victim);
    }
    /* Asked before the suspension, which would make it so. */
    pursuit->seen_asleep = progress.wall_ns > pursuit->last_look.wall_ns &&
                           progress.cpu_ns - pursuit->last_look.cpu_ns < LOOK_CPU_NS / 8 &&
                           progress.tid != 0 && os_thread_is_asleep(progress.tid);
    /* First, since it allocates: a victim suspended in a JNI critical region holds up GC. */
    error_for(jni, pursuit);
    suspend_victim(victim);
    next = stop_from_outside(jni, victim, progress);
    enforce_hooks->resuming(victim, next);
    resume_victim(victim);
    return next;
}
