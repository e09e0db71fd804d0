/* A stop as an enforcer drives it from outside: gentle, seeking, grace, forcing. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

/* How long a blocked or native thread is given to come back by itself. */
#define STUCK_NS (20 * NS_PER_MS)
#define SLOWEST_LOOK_NS (250 * NS_PER_MS)
/* How often a spent thread that runs only the host's code is checked for the guest's return. */
#define WATCH_CPU_NS (2 * NS_PER_MS)
#define GIVE_UP_NS (2 * NS_PER_S)
enum { STALLS_BEFORE_RETURN = 3, STALLS_BEFORE_GIVING_UP = 200 };

static const char IN_JDK[] = "Thrown inside JDK code, which did not return to the guest in time.";
static const char IN_HOST[] = "Thrown inside host code, which did not return to the guest in time.";
static const char IN_INITIALISER[] =
    "Thrown inside a class initialiser, which did not end in time.";
static const char IN_NATIVE[] = "In native code or blocking I/O; it is stopped when that returns.";
static const char IN_LOCK[] = "Waiting for a lock or a signal; it is stopped when that comes.";
static const char NO_PLACE[] = "No place to stop it was found; the search goes on.";

int64_t stop_patience_ns(const Pursuit *pursuit) {
    /* A handler that has just caught the stop may be the host's, cleaning up. */
    bool cleaning_up =
        pursuit->phase == PHASE_FORCING && pursuit->unwind.sites_passed < pursuit->unwind.allowance;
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
        keep_news(jni, victim, EVENT_STOPPED, sentence, survey->frames, survey->count);
        pursuit->phase = PHASE_GRACE;
        pursuit->restart_clock = true;
    } else if (!pursuit->said_forced || (sentence != NULL && !pursuit->said_forced_outside)) {
        keep_news(jni, victim, EVENT_FORCED, sentence, survey->frames, survey->count);
        pursuit->said_forced = true;
        pursuit->said_forced_outside = sentence != NULL;
    }
    pursuit->after_throw = true;
    pursuit->was_blocked = false;
    pursuit->said_unstoppable = false;
}

static void say_unstoppable(JNIEnv *jni, Victim *victim, const Survey *survey, const char *why) {
    if (!victim->pursuit->said_unstoppable) {
        keep_news(jni, victim, EVENT_UNSTOPPABLE, why, survey->frames, survey->count);
        victim->pursuit->said_unstoppable = true;
    }
}

/* StopThread also interrupts. Unless that must wake the thread, it is taken back, or it would close
 * the next channel that a handler writes to. */
static bool send_stop(JNIEnv *jni, Victim *victim, jint state) {
    Pursuit *pursuit = victim->pursuit;
    if (!jvm_stop_thread(victim->thread, error_for(jni, pursuit))) {
        return false;
    }
    pursuit->interrupted |= !(state & JVMTI_THREAD_STATE_INTERRUPTED);
    if (state & JVMTI_THREAD_STATE_RUNNABLE) {
        withdraw_interrupt(jni, victim);
    }
    return true;
}

static NextLook throw_now(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                          Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    set_stepping(victim, pursuit->phase == PHASE_FORCING);
    if (send_stop(jni, victim, state)) {
        stop_note_throw(jni, victim, survey);
    }
    if (pursuit->phase != PHASE_GRACE) {
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    begin_phase(pursuit, PHASE_GRACE, progress);
    return (NextLook){pursuit->order.grace_ns, pursuit->order.grace_ns};
}

static NextLook wait_for_return(const Pursuit *pursuit, Progress progress) {
    int64_t stuck_ns = progress.wall_ns - pursuit->stuck_since.wall_ns;
    return (NextLook){pursuit->pending_in_native ? WATCH_CPU_NS : LOOK_CPU_NS / 8,
                      min_int64(max_int64(stuck_ns, LOOK_WALL_NS), SLOWEST_LOOK_NS)};
}

static NextLook look_at_blocked(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                                Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    bool waits = state & JVMTI_THREAD_STATE_WAITING;
    bool can_wake = waits && !victim->is_virtual;
    bool was_blocked = pursuit->was_blocked;
    pursuit->was_blocked = true;
    if (can_wake && survey->guest_at > 0 && (survey->all_above & METHOD_PLAIN_WAIT)) {
        return throw_now(jni, victim, survey, state, progress);
    }
    if (!was_blocked) {
        /* It may only be passing through a lock. */
        pursuit->stuck_since = progress;
        set_stepping(victim, true);
        return (NextLook){LOOK_CPU_NS, NS_PER_MS};
    }
    if (waits && !pursuit->interrupted && !pursuit->said_unstoppable) {
        /* The JDK knows how to leave its own waits: the step callback takes it from there. */
        set_stepping(victim, true);
        pursuit->stuck_since = progress;
        pursuit->interrupted = (*jvmti)->InterruptThread(jvmti, victim->thread) == JVMTI_ERROR_NONE;
    }
    bool asleep = progress.tid == 0 || pursuit->seen_asleep;
    if (progress.wall_ns - pursuit->stuck_since.wall_ns < STUCK_NS || !asleep) {
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    if (can_wake && survey_allows_foreign_throw(jni, survey, PATIENCE_LOCKS_NS)) {
        pursuit->was_blocked = false;
        return throw_now(jni, victim, survey, state, progress);
    }
    say_unstoppable(jni, victim, survey, IN_LOCK);
    set_stepping(victim, false);
    return wait_for_return(pursuit, progress);
}

/* The stop is left with the thread, and comes out of the native method as an I/O error would. */
static NextLook look_at_native(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                               Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    bool is_stuck =
        progress.cpu_ns - pursuit->stuck_since.cpu_ns >= STUCK_NS ||
        (progress.wall_ns - pursuit->stuck_since.wall_ns >= STUCK_NS && pursuit->seen_asleep);
    if (!is_stuck) {
        set_stepping(victim, true);
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    set_stepping(victim, false);
    say_unstoppable(jni, victim, survey, IN_NATIVE);
    if (survey_allows_foreign_throw(jni, survey, PATIENCE_LOCKS_NS)) {
        pursuit->pending_in_native = send_stop(jni, victim, state);
        pursuit->native_method = survey->frames[0].method;
    }
    return wait_for_return(pursuit, progress);
}

void stop_finish(JNIEnv *jni, Victim *victim) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit->pending_in_native) {
        keep_news(jni, victim, EVENT_STOPPED, NULL, pursuit->news_frames,
                  pursuit->news_frame_count);
        pursuit->pending_in_native = false;
        pursuit->said_unstoppable = false;
    }
}

bool force_return(jthread thread, jmethodID method) {
    char *signature = NULL;
    if ((*jvmti)->GetMethodName(jvmti, method, NULL, &signature, NULL) != JVMTI_ERROR_NONE) {
        return false;
    }
    char type = strrchr(signature, ')')[1];
    jvm_free(signature);
    jvmtiError error = type == 'V'   ? (*jvmti)->ForceEarlyReturnVoid(jvmti, thread)
                       : type == 'J' ? (*jvmti)->ForceEarlyReturnLong(jvmti, thread, 0)
                       : type == 'F' ? (*jvmti)->ForceEarlyReturnFloat(jvmti, thread, 0)
                       : type == 'D' ? (*jvmti)->ForceEarlyReturnDouble(jvmti, thread, 0)
                       : type == 'L' || type == '['
                           ? (*jvmti)->ForceEarlyReturnObject(jvmti, thread, NULL)
                           : (*jvmti)->ForceEarlyReturnInt(jvmti, thread, 0);
    return error == JVMTI_ERROR_NONE;
}

/* The JVM reports no steps in a loop of one instruction, nor in an initialiser that it calls while
 * it links, nor at all after an attach. */
static NextLook look_without_steps(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                                   Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    bool in_guest = survey->guest_at == 0;
    if (++pursuit->stalls == STALLS_BEFORE_GIVING_UP && in_guest) {
        say_unstoppable(jni, victim, survey, NO_PLACE);
    }
    if (in_guest && pursuit->phase == PHASE_FORCING && pursuit->stalls >= STALLS_BEFORE_RETURN &&
        force_return(victim->thread, survey->frames[0].method)) {
        pursuit->after_throw = true;
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    bool at_turn = survey->site & (SITE_BACK_EDGE | SITE_LOOP_HEAD | SITE_THROW);
    if (in_guest ? at_turn || pursuit->waited_ns >= PATIENCE_SHORT_NS
                 : survey_allows_foreign_throw(jni, survey, stop_patience_ns(pursuit))) {
        bool had_given_up = pursuit->said_unstoppable;
        NextLook next = throw_now(jni, victim, survey, state, progress);
        pursuit->said_unstoppable = had_given_up;
        return next;
    }
    /* JDK 8 loses a few step requests in compiled loops. */
    set_stepping(victim, false);
    set_stepping(victim, true);
    return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
}

static NextLook look_at_running(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                                Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    bool at_guest_turn =
        survey->guest_at == 0 && (survey->site & (SITE_BACK_EDGE | SITE_LOOP_HEAD));
    if (!victim->in_callback) {
        if (at_guest_turn && pursuit->suspended && !pursuit->stepping &&
            pursuit->phase == PHASE_SEEKING) {
            return throw_now(jni, victim, survey, state, progress);
        }
        bool stalled = pursuit->stepping && pursuit->steps == pursuit->steps_at_look &&
                       progress.cpu_ns - pursuit->last_look.cpu_ns >= LOOK_CPU_NS / 2;
        if (stalled || !jvm_has(POWER_STEP)) {
            return look_without_steps(jni, victim, survey, state, progress);
        }
    }
    if (pursuit->waited_ns >= GIVE_UP_NS) {
        say_unstoppable(jni, victim, survey, NO_PLACE);
    }
    /* A clean-up that has looped for this long is not one. */
    if (pursuit->waited_ns >= PATIENCE_SHORT_NS && pursuit->unwind.sites_passed >= 16) {
        pursuit->unwind.allowance = 0;
    }
    set_stepping(victim, true);
    return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
}

static NextLook look_at_stack(JNIEnv *jni, Victim *victim, Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    Survey survey;
    bool has_frames = survey_take(jni, victim->thread, &pursuit->order, &survey);
    jint state = victim_state(victim);
    bool runnable = state & JVMTI_THREAD_STATE_RUNNABLE;
    if (pursuit->pending_in_native) {
        if (has_frames && survey.frames[0].method == pursuit->native_method) {
            return wait_for_return(pursuit, progress);
        }
        stop_finish(jni, victim);
        begin_phase(pursuit, pursuit->phase == PHASE_SEEKING ? PHASE_GRACE : PHASE_FORCING,
                    progress);
        return (NextLook){0, 0};
    }
    if (!has_frames && (pursuit->order.is_helper || pursuit->order.guest == NULL)) {
        /* It is only just starting. */
        set_stepping(victim, state & JVMTI_THREAD_STATE_ALIVE);
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    if (!has_frames || !survey_has_target(&survey, &pursuit->order)) {
        set_stepping(victim, false);
        withdraw_interrupt(jni, victim);
        pursuit->phase = PHASE_IDLE;
        return (NextLook){WATCH_CPU_NS, NEVER};
    }
    int64_t used_ns = progress.cpu_ns - pursuit->last_look.cpu_ns;
    if (pursuit->initialiser_ns < survey.initialiser_bound_ns) {
        set_stepping(victim, false);
        pursuit->initialiser_ns += runnable && !pursuit->seen_asleep
                                       ? used_ns
                                       : progress.wall_ns - pursuit->last_look.wall_ns;
        pursuit->stuck_since = progress;
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    pursuit->waited_ns += used_ns;
    if (pursuit->steps != pursuit->steps_at_look) {
        pursuit->stuck_since = progress;
        pursuit->stalls = 0;
    }
    if (!runnable) {
        return look_at_blocked(jni, victim, &survey, state, progress);
    }
    pursuit->was_blocked &= pursuit->interrupted;
    if (survey.top & METHOD_NATIVE) {
        return look_at_native(jni, victim, &survey, state, progress);
    }
    pursuit->stuck_since = progress;
    return look_at_running(jni, victim, &survey, state, progress);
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
    return !runnable || (was_idle && progress.tid != 0 && os_thread_is_asleep(progress.tid));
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
        pursuit->after_throw = pursuit->after_exit = false;
        pursuit->said_forced = pursuit->said_forced_outside = false;
        withdraw_interrupt(jni, victim);
    }
    /* Asked before the suspension, which would make it so. */
    pursuit->seen_asleep = progress.wall_ns > pursuit->last_look.wall_ns &&
                           progress.cpu_ns - pursuit->last_look.cpu_ns < LOOK_CPU_NS / 8 &&
                           progress.tid != 0 && os_thread_is_asleep(progress.tid);
    suspend_victim(victim);
    error_for(jni, pursuit);
    next = look_at_stack(jni, victim, progress);
    resume_victim(victim);
    return next;
}
