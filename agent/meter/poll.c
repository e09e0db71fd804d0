/* Reads the clocks. Among thousands of threads, the idle ones are read in turns, unless the
 * process's own clock shows CPU that the busy ones do not explain. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_THREADS = 512, POLLS_UNTIL_IDLE = 3 };
#define UNEXPLAINED_TOLERANCE_NS NS_PER_MS
/* A starting Java thread announces itself long before it has used this much. */
#define PROVISIONAL_CPU_NS NS_PER_MS

static int64_t process_base_ns;
static _Atomic int64_t explained_ns; /* by threads that have been read, alive or not */
static int64_t written_off_ns;       /* as `other` */
static int64_t untaken_ns;

static void note_native(pid_t tid, void *from_now) {
    if (!registry_knows(tid)) {
        registry_add_native(tid, from_now != NULL ? max_int64(os_thread_cpu_ns(tid), 0) : 0);
    }
}

void poll_set_base(void) {
    os_each_thread(note_native, &process_base_ns);
    process_base_ns = os_process_cpu_ns();
}

int64_t poll_take_unexplained_ns(void) {
    int64_t taken_ns = untaken_ns;
    untaken_ns = 0;
    return taken_ns;
}

void poll_explain(int64_t cpu_ns) {
    explained_ns += cpu_ns;
}

static void refresh_name(JNIEnv *jni, MeterThread *thread) {
    jthread object = (*jni)->NewLocalRef(jni, thread->object);
    jstring current = object != NULL ? jvm_thread_name_object(jni, object) : NULL;
    bool changed = current != NULL && !(*jni)->IsSameObject(jni, current, thread->name_object);
    char *name = changed ? jvm_string(jni, current) : NULL;
    if (name != NULL) {
        if (thread->name_object != NULL) {
            (*jni)->DeleteWeakGlobalRef(jni, thread->name_object);
        }
        thread->name_object = (*jni)->NewWeakGlobalRef(jni, current);
        jvm_failed(jni);
        bool renamed = thread->name.text == NULL || strcmp(name, thread->name.text) != 0;
        name_replace(&thread->name, name);
        if (renamed) {
            meter_hooks->renamed(jni, thread, object);
        }
    }
    (*jni)->DeleteLocalRef(jni, current);
    (*jni)->DeleteLocalRef(jni, object);
}

static void read_thread(MeterThread *thread, bool is_final) {
    int64_t cpu_ns = thread->ended ? OS_UNKNOWN : os_thread_cpu_ns(thread->tid);
    thread_lock(thread);
    bool is_live_java = thread->record != NULL;
    if (!thread->ended && (is_live_java || thread->java_id == UNKNOWN)) {
        if (cpu_ns < thread->last.cpu_ns) {
            thread->ended = true;
            thread->record = NULL;
        } else if (cpu_ns > thread->last.cpu_ns) {
            thread->last.cpu_ns = cpu_ns;
            thread->last.alloc_bytes = is_live_java ? hotspot_allocated_bytes(thread->record) : 0;
        }
    }
    int64_t total_ns = thread->last.cpu_ns - thread->base_cpu_ns;
    if (!thread->ended && (thread->was_polled || total_ns >= PROVISIONAL_CPU_NS || is_final)) {
        thread->provisional = false;
    }
    thread_unlock(thread);
    thread->was_polled = true;
    thread->idle_polls = total_ns != thread->explained_ns ? 0 : thread->idle_polls + 1;
    if (total_ns != thread->explained_ns) {
        poll_explain(total_ns - thread->explained_ns);
        thread->explained_ns = total_ns;
    }
}

static void read_awake(unsigned turn, bool is_final) {
    registry_collect();
    /* Backwards, so that the busy ones are read last, just before the process's own clock. */
    MeterThread *first = roster_awake();
    for (MeterThread *thread = first != NULL ? first->prev : NULL; thread != NULL;
         thread = thread != first ? thread->prev : NULL) {
        if (thread->polled_in_turn != turn) {
            thread->polled_in_turn = turn;
            read_thread(thread, is_final);
        }
    }
}

void meter_poll(JNIEnv *jni, bool is_final) {
    static unsigned turn;
    roster_wake_turn(++turn);
    read_awake(turn, is_final);
    int64_t process_ns = os_process_cpu_ns() - process_base_ns;
    int64_t tolerance_ns =
        is_final || roster_size() <= FEW_THREADS ? INT64_MIN : UNEXPLAINED_TOLERANCE_NS;
    if (process_ns - explained_ns - written_off_ns > tolerance_ns) {
        roster_wake_all();
        read_awake(turn, is_final);
    }
    if (process_ns - explained_ns - written_off_ns > tolerance_ns) {
        os_each_thread(note_native, NULL);
        read_awake(turn, is_final);
        int64_t unexplained_ns = max_int64(process_ns - explained_ns - written_off_ns, 0);
        written_off_ns += unexplained_ns;
        untaken_ns += unexplained_ns;
    }
    native_names_resolve(jni, roster_awake());
    for (MeterThread *thread = roster_awake(), *next = NULL; thread != NULL; thread = next) {
        next = thread->next;
        if (thread->idle_polls == 0 && !thread->ended && thread->object != NULL) {
            refresh_name(jni, thread);
        } else if (thread->idle_polls >= POLLS_UNTIL_IDLE && !roster_has_news(thread)) {
            roster_rest(thread);
        }
    }
}
