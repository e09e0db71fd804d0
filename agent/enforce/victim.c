/* One thread's pursuit from order to stand-down, and the JVM's levers that it pulls. */
#include "internal.h"

#include "hotspot.h"

#include <stdlib.h>

const EnforceHooks *enforce_hooks;

void set_stepping(Victim *victim, bool on) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit->stepping != on && jvm_has(POWER_STEP)) {
        jvmtiError error = (*jvmti)->SetEventNotificationMode(
            jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_SINGLE_STEP, victim->thread);
        pursuit->stepping = on && error == JVMTI_ERROR_NONE;
        pursuit->steps_at_start = pursuit->steps;
        pursuit->outside_initialisers = false;
        pursuit->last_guest_step.method = NULL;
    }
}

bool suspend_victim(Victim *victim) {
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    if (!jvm_has(POWER_SUSPEND)) {
        return false;
    }
    pthread_once(&prepared, hotspot_prepare_for_suspends);
    /* A thread that someone else has suspended gives an error, and is not ours to resume. */
    victim->pursuit->suspended = (*jvmti)->SuspendThread(jvmti, victim->thread) == JVMTI_ERROR_NONE;
    if (victim->pursuit->suspended) {
        enforce_hooks->reached(victim);
    }
    return victim->pursuit->suspended;
}

void resume_victim(Victim *victim) {
    if (victim->pursuit->suspended) {
        (*jvmti)->ResumeThread(jvmti, victim->thread);
        victim->pursuit->suspended = false;
    }
}

jint victim_state(const Victim *victim) {
    jint state = 0;
    (*jvmti)->GetThreadState(jvmti, victim->thread, &state);
    /* JDK 21 calls every suspended virtual thread runnable, besides its true state. */
    bool is_blocked =
        state & (JVMTI_THREAD_STATE_WAITING | JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER);
    return is_blocked ? state & ~JVMTI_THREAD_STATE_RUNNABLE : state;
}

void withdraw_interrupt(JNIEnv *jni, Victim *victim) {
    if (victim->pursuit->interrupted) {
        jvm_clear_interrupt(jni, victim->thread);
        victim->pursuit->interrupted = false;
    }
}

static char *describe(JNIEnv *jni, const char *sentence, const jvmtiFrameInfo *frames, int count) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out != NULL) {
        if (sentence != NULL) {
            fprintf(out, "%s\n", sentence);
        }
        method_print_frames(jni, frames, count, out);
        fclose(out);
    }
    return text;
}

char *victim_stack(JNIEnv *jni, const Victim *victim) {
    jvmtiFrameInfo frames[NEWS_DEPTH];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, victim->thread, 0, NEWS_DEPTH, frames, &count);
    return describe(jni, NULL, frames, count);
}

static void tell_news(JNIEnv *jni, Victim *victim) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit->has_news) {
        char *detail =
            describe(jni, pursuit->news_sentence, pursuit->news_frames, pursuit->news_frame_count);
        enforce_hooks->report(jni, victim, pursuit->news, detail);
        pursuit->has_news = false;
        free(detail);
    }
}

/* Under a tall pile of foreign frames, some of those give way to the guest's. */
static void keep_frames(Pursuit *pursuit, const Survey *survey) {
    enum { GAP_AT = NEWS_DEPTH - NEWS_GUEST_DEPTH - 1 };
    int skipped = survey->guest_at > GAP_AT + 1 ? survey->guest_at - GAP_AT - 1 : 0;
    pursuit->news_frame_count = (int)min_int64(survey->count - skipped, NEWS_DEPTH);
    for (int i = 0; i < pursuit->news_frame_count; i++) {
        pursuit->news_frames[i] = survey->frames[i > GAP_AT ? i + skipped : i];
    }
    if (skipped > 0) {
        pursuit->news_frames[GAP_AT].method = NULL;
    }
}

/* Putting a stack into words takes longer than a stop, so it waits until the thread is let go. */
void keep_news(JNIEnv *jni, Victim *victim, EventType type, const char *sentence,
               const Survey *survey) {
    Pursuit *pursuit = victim->pursuit;
    tell_news(jni, victim);
    pursuit->has_news = true;
    pursuit->news = type;
    pursuit->news_sentence = sentence;
    if (survey != NULL) {
        keep_frames(pursuit, survey);
    }
}

void begin_phase(Pursuit *pursuit, Phase phase, Progress progress) {
    pursuit->phase = phase;
    pursuit->phase_start = pursuit->last_look = pursuit->stuck_since = progress;
    pursuit->restart_clock = false;
    pursuit->waited_ns = 0;
    pursuit->stalls = 0;
}

bool worth_a_survey(Pursuit *pursuit, jmethodID method) {
    for (int i = 0; i < pursuit->rejected_count; i++) {
        if (pursuit->rejected[i] == method) {
            return false;
        }
    }
    if (pursuit->rejected_count == REJECTED_METHODS) {
        return false;
    }
    pursuit->rejected[pursuit->rejected_count++] = method;
    return true;
}

static void end_pursuit(JNIEnv *jni, Victim *victim) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit == NULL) {
        return;
    }
    set_stepping(victim, false);
    withdraw_interrupt(jni, victim);
    if (pursuit->order.want == WANT_PAUSE) {
        enforce_hooks->rest(victim, false, false);
    }
    resume_victim(victim);
    if (atomic_exchange(&victim->gate, 0)) {
        os_wake_all(&victim->gate);
    }
    if (pursuit->carrier_loan != 0) {
        jvm_return_carrier(jni, victim->thread, pursuit->carrier_loan);
    }
    stop_finish(jni, victim);
    tell_news(jni, victim);
    guest_set_release(pursuit->order.guest);
    (*jni)->DeleteGlobalRef(jni, pursuit->error);
    free(pursuit->frames);
    free(pursuit);
    victim->pursuit = NULL;
}

static NextLook look(JNIEnv *jni, Victim *victim, Progress progress) {
    Pursuit *pursuit = victim->pursuit;
    NextLook next = {NEVER, NEVER};
    if (pursuit->order.want == WANT_PAUSE) {
        next = pause_look(jni, victim, progress);
    } else if (pursuit->order.want == WANT_STOP) {
        next = stop_look(jni, victim, progress);
    } else {
        error_run_hook(jni, pursuit->order.hook);
        (*jvmti)->InterruptThread(jvmti, victim->thread);
    }
    pursuit->last_look = progress;
    pursuit->steps_at_look = pursuit->steps;
    pursuit->rejected_count = 0;
    tell_news(jni, victim);
    return next;
}

bool victim_claim(Victim *victim) {
    return pthread_mutex_trylock(&victim->control) == 0;
}

NextLook victim_obey(JNIEnv *jni, Victim *victim, const Order *order, Progress progress) {
    NextLook next = {NEVER, NEVER};
    if (victim->pursuit != NULL && victim->pursuit->order.want != order->want) {
        end_pursuit(jni, victim);
    }
    if (order->want != WANT_RUN && victim->pursuit == NULL) {
        victim->pursuit = calloc(1, sizeof *victim->pursuit);
        next = (NextLook){LOOK_CPU_NS, LOOK_WALL_NS};
    }
    if (victim->pursuit != NULL) {
        guest_set_release(victim->pursuit->order.guest);
        victim->pursuit->order = *order;
        victim->pursuit->step_method = NULL;
        next = look(jni, victim, progress);
    } else {
        guest_set_release(order->guest);
    }
    pthread_mutex_unlock(&victim->control);
    return next;
}

void victim_stand_down(JNIEnv *jni, Victim *victim) {
    pthread_mutex_lock(&victim->control);
    end_pursuit(jni, victim);
    pthread_mutex_unlock(&victim->control);
}

static bool step(JNIEnv *jni, Victim *victim, jvmtiFrameInfo at) {
    Pursuit *pursuit = victim->pursuit;
    if (pursuit == NULL || !pursuit->stepping) {
        return false;
    }
    pursuit->steps++;
    if (at.method != pursuit->step_method) {
        pursuit->step_method = at.method;
        pursuit->step_traits = traits_for(jni, at.method, pursuit);
    }
    return pursuit->order.want == WANT_PAUSE ? pause_on_step(jni, victim, at, pursuit->step_traits)
                                             : stop_on_step(jni, victim, at, pursuit->step_traits);
}

static void JNICALL on_step(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method,
                            jlocation location) {
    (void)env, (void)thread;
    Victim *victim = enforce_hooks->current();
    if (victim == NULL || atomic_exchange(&victim->in_callback, true)) {
        return;
    }
    pthread_mutex_lock(&victim->control);
    bool landed = step(jni, victim, (jvmtiFrameInfo){method, location});
    pthread_mutex_unlock(&victim->control);
    if (landed) {
        enforce_hooks->landed(victim);
    }
    while (atomic_load(&victim->gate)) {
        jvm_rest_if_exiting();
        os_wait(&victim->gate, 1, NEVER);
    }
    atomic_store(&victim->in_callback, false);
}

bool victim_init(JNIEnv *jni, Victim *victim, jthread thread) {
    *victim = (Victim){.control = PTHREAD_MUTEX_INITIALIZER,
                       .thread = (*jni)->NewGlobalRef(jni, thread),
                       .is_virtual = jvm_is_virtual(jni, thread)};
    return victim->thread != NULL;
}

void victim_notice_exit(Victim *victim) {
    int closed = 1;
    if (atomic_compare_exchange_strong(&victim->gate, &closed, 2)) {
        os_wake_all(&victim->gate);
    }
}

void victim_destroy(JNIEnv *jni, Victim *victim) {
    (*jni)->DeleteGlobalRef(jni, victim->thread);
}

bool enforce_start(JNIEnv *jni, const EnforceHooks *hooks) {
    enforce_hooks = hooks;
    jvm_acquire(POWER_SUSPEND);
    return jvm_acquire(POWER_STOP) && error_define_classes(jni) &&
           jvm_set_callback(JVMTI_EVENT_SINGLE_STEP, (JvmCallback)on_step);
}
