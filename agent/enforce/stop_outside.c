/* One look at a thread that is to stop: throws at it if this is a safe place, and otherwise sets it
 * stepping, wakes it or waits for it. */
#include "internal.h"

#include <string.h>

/* How long a blocked or native thread is given to come back by itself. */
#define STUCK_NS (20 * NS_PER_MS)
#define SLOWEST_LOOK_NS (250 * NS_PER_MS)
/* How often a spent thread that runs only the host's code is checked for the guest's return. */
#define WATCH_CPU_NS (2 * NS_PER_MS)
#define INFERRED_HOST_NS (250 * NS_PER_MS)
#define LONGEST_WATCH_NS (20 * NS_PER_MS)
#define GIVE_UP_NS (2 * NS_PER_S)
enum { STALLS_BEFORE_THROW = 4, STALLS_BEFORE_RETURN = 6, STALLS_BEFORE_GIVING_UP = 200 };
enum { TURNS_OF_A_LOOP = 16, SETTLING_TRIES = 20 };

static const char IN_NATIVE[] = "In native code or blocking I/O; it is stopped when that returns.";
static const char IN_LOCK[] = "Waiting for a lock or a signal; it is stopped when that comes.";
static const char NO_PLACE[] = "No place to stop it was found; the search goes on.";

static void say_unstoppable(JNIEnv *jni, Victim *victim, const Survey *survey, const char *why) {
    if (!victim->pursuit->said_unstoppable) {
        keep_news(jni, victim, EVENT_UNSTOPPABLE, why, survey);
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
    return (NextLook){pursuit->pending_in_native || pursuit->stepping ? WATCH_CPU_NS
                                                                      : LOOK_CPU_NS / 8,
                      min_int64(max_int64(stuck_ns, LOOK_WALL_NS), SLOWEST_LOOK_NS)};
}

/* Between two looks the thread may have left one wait, unstepped, and entered another. */
static void notice_new_wait(Pursuit *pursuit, const Survey *survey) {
    uintptr_t print = 0;
    for (int i = 0; i < survey->end; i++) {
        print = print * 31 + (uintptr_t)survey->frames[i].method +
                (i >= survey->guest_at ? (uintptr_t)survey->frames[i].location : 0);
    }
    if (print != pursuit->wait_print) {
        pursuit->wait_print = print;
        pursuit->was_blocked = pursuit->was_woken = pursuit->said_unstoppable = false;
    }
}

static NextLook look_at_blocked(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                                Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    bool waits = state & JVMTI_THREAD_STATE_WAITING;
    bool can_wake = waits && !victim->is_virtual;
    notice_new_wait(pursuit, survey);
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
    if (waits && !pursuit->was_woken) {
        /* The JDK knows how to leave its own waits: the step callback takes it from there. */
        set_stepping(victim, true);
        pursuit->stuck_since = progress;
        pursuit->was_woken = true;
        pursuit->interrupted |=
            (*jvmti)->InterruptThread(jvmti, victim->thread) == JVMTI_ERROR_NONE;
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

/* For a blocked thread the stop is left pending, and comes out of the native method as an I/O error
 * would. One that computes there, or has swallowed such a stop, is stepped from its return. */
static NextLook look_at_native(JNIEnv *jni, Victim *victim, const Survey *survey, jint state,
                               Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    bool computes = progress.cpu_ns - pursuit->stuck_since.cpu_ns >= STUCK_NS;
    bool is_stuck = computes || (progress.wall_ns - pursuit->stuck_since.wall_ns >= STUCK_NS &&
                                 pursuit->seen_asleep);
    /* On JDK 8 this may be a compiled loop of short calls that has lost its step request. */
    if (jvm_feature_version() == 8 && pursuit->steps == pursuit->steps_at_look &&
        progress.cpu_ns - pursuit->last_look.cpu_ns >= LOOK_CPU_NS / 2) {
        set_stepping(victim, false);
    }
    if (!is_stuck) {
        set_stepping(victim, true);
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    set_stepping(victim, computes || pursuit->returns_to_native);
    say_unstoppable(jni, victim, survey, IN_NATIVE);
    if (!pursuit->stepping && survey_allows_foreign_throw(jni, survey, PATIENCE_LOCKS_NS)) {
        pursuit->pending_in_native = send_stop(jni, victim, state);
        pursuit->native_method = survey->frames[0].method;
        pursuit->native_since_cpu_ns = progress.cpu_ns;
    }
    return wait_for_return(pursuit, progress);
}

void stop_finish(JNIEnv *jni, Victim *victim) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit->pending_in_native) {
        keep_news(jni, victim, EVENT_STOPPED, NULL, NULL);
        pursuit->pending_in_native = false;
        pursuit->said_unstoppable = false;
    }
}

static jvmtiError return_zero(jthread thread, char type) {
    return type == 'V'                  ? (*jvmti)->ForceEarlyReturnVoid(jvmti, thread)
           : type == 'J'                ? (*jvmti)->ForceEarlyReturnLong(jvmti, thread, 0)
           : type == 'F'                ? (*jvmti)->ForceEarlyReturnFloat(jvmti, thread, 0)
           : type == 'D'                ? (*jvmti)->ForceEarlyReturnDouble(jvmti, thread, 0)
           : type == 'L' || type == '[' ? (*jvmti)->ForceEarlyReturnObject(jvmti, thread, NULL)
                                        : (*jvmti)->ForceEarlyReturnInt(jvmti, thread, 0);
}

bool force_return(jthread thread, jmethodID method) {
    char *signature = NULL;
    if ((*jvmti)->GetMethodName(jvmti, method, NULL, &signature, NULL) != JVMTI_ERROR_NONE) {
        return false;
    }
    char type = strrchr(signature, ')')[1];
    jvm_free(signature);
    jvmtiError error = return_zero(thread, type);
    /* Before JDK 17 a suspension settles only once the thread has had a core. */
    for (int left = jvm_has(POWER_SUSPEND) ? SETTLING_TRIES : 0;
         left > 0 && error == JVMTI_ERROR_THREAD_NOT_SUSPENDED; left--) {
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
        error = return_zero(thread, type);
    }
    return error == JVMTI_ERROR_NONE;
}

/* StopThread does not land where compiled code stands, but at its next call into the JVM, which may
 * be inside a lock. Only a loop of one instruction has nowhere else to go. */
static bool jumps_to_itself(const Survey *survey) {
    return survey->guest_at == 0 && (survey->site & SITE_BACK_EDGE) &&
           (survey->site & SITE_LOOP_HEAD);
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
    bool steps_may_come = jvm_has(POWER_STEP) && pursuit->stalls < STALLS_BEFORE_THROW &&
                          !jumps_to_itself(survey) && !(survey->site & SITE_THROW);
    bool will_do = in_guest ? at_turn || pursuit->waited_ns >= PATIENCE_SHORT_NS
                            : survey_allows_foreign_throw(jni, survey, stop_patience_ns(pursuit));
    if (will_do && !steps_may_come) {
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
    if (!victim->in_callback) {
        if (jumps_to_itself(survey) && pursuit->suspended && !pursuit->stepping &&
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
    if (pursuit->waited_ns >= PATIENCE_SHORT_NS && pursuit->unwind.turns_taken >= TURNS_OF_A_LOOP) {
        unwind_end_clean_up(&pursuit->unwind);
    }
    bool may_lose_steps = !pursuit->stepping && jvm_feature_version() == 8;
    set_stepping(victim, true);
    if (may_lose_steps) {
        return (NextLook){LOOK_CPU_NS / 2, LOOK_WALL_NS};
    }
    /* Each look holds up a thread that is busy unwinding. */
    int spacing = pursuit->unwinds_deep_stack ? 10 : 1;
    return (NextLook){spacing * LOOK_CPU_NS, spacing * LOOK_WALL_NS};
}

/* True if the frames that count as the host's have changed. A guest could pose as a host by making
 * a class loader, so the inference holds only for so much CPU. */
static bool review_host(JNIEnv *jni, Pursuit *pursuit, const Survey *survey, Progress progress) {
    const Order *order = &pursuit->order;
    /* If the other loader's code returned before any throw, its caller is the one that loops. */
    bool was_wrong = survey != NULL && survey->guest_at < 0 && pursuit->phase == PHASE_SEEKING &&
                     !pursuit->has_thrown;
    if (pursuit->host.ids[0] != 0 && (was_wrong || progress.cpu_ns >= pursuit->host_until_cpu_ns)) {
        pursuit->host = (LoaderChain){0};
        return true;
    }
    if (survey == NULL || pursuit->host_until_cpu_ns != 0 || order->guest != NULL ||
        order->is_helper || order->in_task) {
        return false;
    }
    pursuit->host = survey_infer_host(jni, survey);
    if (pursuit->host.ids[0] != 0) {
        pursuit->host_until_cpu_ns = progress.cpu_ns + order->grace_ns + INFERRED_HOST_NS;
    }
    return pursuit->host.ids[0] != 0;
}

NextLook stop_from_outside(JNIEnv *jni, Victim *victim, Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    Survey survey;
    bool has_frames = survey_take(jni, victim->thread, pursuit, &survey);
    if (review_host(jni, pursuit, has_frames ? &survey : NULL, progress)) {
        has_frames = survey_take(jni, victim->thread, pursuit, &survey);
    }
    jint state = victim_state(victim);
    bool runnable = state & JVMTI_THREAD_STATE_RUNNABLE;
    if (pursuit->pending_in_native) {
        bool is_same = has_frames && survey.frames[0].method == pursuit->native_method;
        bool has_run = jvm_has(POWER_STEP) &&
                       progress.cpu_ns - pursuit->native_since_cpu_ns >= LOOK_CPU_NS / 2;
        if (is_same && !has_run) {
            return wait_for_return(pursuit, progress);
        }
        pursuit->returns_to_native |= is_same || pursuit->phase == PHASE_FORCING;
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
    if (has_frames && survey.guest_at < 0 && pursuit->unwinds_deep_stack) {
        pursuit->unwinds_deep_stack = false; /* so that the next look reads all of it */
        return (NextLook){0, 0};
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
        pursuit->was_woken = false; /* unstepped, it may swallow the interrupt */
        return (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    /* If this look was held up, the thread ran unwatched, and may have passed many safe places. */
    pursuit->waited_ns += min_int64(used_ns, LONGEST_WATCH_NS);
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
