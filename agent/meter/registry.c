#include "internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

const MeterHooks *meter_hooks;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static MeterThread *by_tid;
static MeterThread *notices; /* threads that have started or ended since the last collection */
static _Atomic int64_t overflow_ns;
static pthread_key_t current_key;
static bool attached;
static atomic_int is_listing; /* the threads that are older than the agent */

static MeterThread *find(pid_t tid) {
    MeterThread *thread = NULL;
    HASH_FIND_INT(by_tid, &tid, thread);
    return thread;
}

static void give_notice(MeterThread *thread) {
    if (!thread->has_notice) {
        thread->has_notice = true;
        DL_APPEND2(notices, thread, notice_prev, notice_next);
    }
}

static bool insert(MeterThread *thread) {
    HASH_ADD_INT(by_tid, tid, thread);
    if (thread->hh.tbl != NULL) {
        give_notice(thread);
    }
    return thread->hh.tbl != NULL;
}

static MeterThread *thread_new(pid_t tid) {
    MeterThread *thread = calloc(1, sizeof *thread);
    if (thread != NULL) {
        thread->tid = tid;
        thread->java_id = UNKNOWN;
    }
    return thread;
}

static void start_from(MeterThread *thread, Usage base) {
    thread->base_cpu_ns = thread->runqueue_read_at_cpu_ns = base.cpu_ns;
    thread->last = thread->billed = thread->reported = base;
    if (base.cpu_ns > 0) {
        thread->reported_split = os_thread_split(thread->tid);
        thread->reported_runqueue_ns = os_thread_runqueue_ns(thread->tid);
    }
}

void name_replace(Name *name, char *heap_text) {
    if (name->text != name->room) {
        free(name->text);
    }
    name->text = heap_text;
}

static void name_read(JNIEnv *jni, Name *name, jstring string) {
    name->text = jvm_string_in(jni, string, name->room, sizeof name->room);
}

static void thread_free(JNIEnv *jni, MeterThread *thread) {
    if (thread->object != NULL) {
        (*jni)->DeleteWeakGlobalRef(jni, thread->object);
    }
    if (thread->name_object != NULL) {
        (*jni)->DeleteWeakGlobalRef(jni, thread->name_object);
    }
    counts_free(thread);
    ledger_free(thread->slices);
    name_replace(&thread->name, NULL);
    name_replace(&thread->final_name, NULL);
    name_replace(&thread->group, NULL);
    free(thread);
}

bool registry_knows(pid_t tid) {
    pthread_mutex_lock(&registry_lock);
    bool known = find(tid) != NULL;
    pthread_mutex_unlock(&registry_lock);
    return known;
}

static void add_native_locked(pid_t tid, int64_t base_cpu_ns, bool is_detached) {
    MeterThread *thread = find(tid) == NULL ? thread_new(tid) : NULL;
    if (thread != NULL) {
        thread->provisional = thread->unnamed = true;
        thread->is_detached = is_detached;
        start_from(thread, (Usage){base_cpu_ns, 0});
        if (!insert(thread)) {
            free(thread);
        }
    }
}

void registry_add_native(pid_t tid, int64_t base_cpu_ns) {
    pthread_mutex_lock(&registry_lock);
    add_native_locked(tid, base_cpu_ns, false);
    pthread_mutex_unlock(&registry_lock);
}

void registry_collect(void) {
    pthread_mutex_lock(&registry_lock);
    while (notices != NULL) {
        MeterThread *thread = notices;
        DL_DELETE2(notices, thread, notice_prev, notice_next);
        thread->has_notice = false;
        roster_wake(thread);
    }
    pthread_mutex_unlock(&registry_lock);
}

void registry_retire(JNIEnv *jni, MeterThread *thread) {
    if (thread->java_id != UNKNOWN && thread->final_name.text == NULL) {
        meter_hooks->ending(jni, thread, thread->last); /* it had no end event */
    }
    /* A detached thread runs on, and must not be found later and billed from zero. */
    bool runs_on =
        thread->java_id != UNKNOWN && os_thread_cpu_ns(thread->tid) >= thread->last.cpu_ns;
    pthread_mutex_lock(&registry_lock);
    if (find(thread->tid) == thread) {
        HASH_DEL(by_tid, thread);
        if (runs_on) {
            add_native_locked(thread->tid, thread->billed.cpu_ns, true);
        }
    }
    pthread_mutex_unlock(&registry_lock);
    thread_free(jni, thread);
}

int64_t registry_take_overflow_ns(void) {
    return atomic_exchange(&overflow_ns, 0);
}

/* One OS thread can be several Java threads in turn, as `main` becomes `DestroyJavaVM`. Returns the
 * CPU that the earlier record answers for. */
static int64_t supersede(MeterThread *earlier) {
    int64_t cpu_ns = os_thread_cpu_ns(earlier->tid);
    HASH_DEL(by_tid, earlier);
    if (!earlier->ended) {
        give_notice(earlier);
    }
    thread_lock(earlier);
    earlier->ended = true;
    if (earlier->java_id == UNKNOWN && earlier->provisional) {
        earlier->last = earlier->billed;
    }
    int64_t answered_ns = max_int64(earlier->last.cpu_ns, earlier->billed.cpu_ns);
    thread_unlock(earlier);
    /* A clock that went back belongs to a new thread with a reused id. */
    return answered_ns <= cpu_ns ? answered_ns : 0;
}

static void describe(JNIEnv *jni, MeterThread *thread, jthread object) {
    jstring name = jvm_thread_name_object(jni, object);
    jthreadGroup group = jvm_thread_group(jni, object);
    thread->java_id = jvm_thread_id(jni, object);
    thread->object = (*jni)->NewWeakGlobalRef(jni, object);
    jvm_failed(jni);
    name_read(jni, &thread->name, name);
    name_read(jni, &thread->group, group != NULL ? jvm_group_name_object(jni, group) : NULL);
    if (thread->name.text == NULL || thread->group.text == NULL) {
        return;
    }
    bool in_jdk_group = strcmp(thread->group.text, "system") == 0 ||
                        strcmp(thread->group.text, "InnocuousThreadGroup") == 0;
    if (in_jdk_group && jvm_tag(object) == JVM_TAG_AGENT_THREAD) {
        thread->kind = KIND_AGENT;
    } else if (in_jdk_group && hotspot_is_service_name(thread->name.text)) {
        thread->kind = KIND_VM;
    }
}

static MeterThread *add_java_thread(JNIEnv *jni, jthread object, const void *record, pid_t tid,
                                    bool is_new) {
    MeterThread *thread = thread_new(tid);
    if (thread == NULL) {
        return NULL;
    }
    describe(jni, thread, object);
    counts_start(thread);
    thread->record = record;
    pthread_mutex_lock(&registry_lock);
    MeterThread *earlier = find(tid);
    bool added = earlier == NULL || earlier->java_id != thread->java_id;
    if (added) {
        Usage base = {earlier != NULL ? supersede(earlier) : 0, 0};
        if (attached && !is_new) {
            base = (Usage){os_thread_cpu_ns(tid), hotspot_allocated_bytes(thread->record)};
        }
        if (earlier != NULL && earlier->java_id != UNKNOWN && base.cpu_ns > 0 &&
            thread->name.text != NULL && strcmp(thread->name.text, "DestroyJavaVM") == 0) {
            thread->kind = KIND_VM;
        }
        start_from(thread, base);
        added = insert(thread);
    }
    pthread_mutex_unlock(&registry_lock);
    if (!added) {
        thread_free(jni, thread);
        return NULL;
    }
    return thread;
}

MeterThread *meter_current(void) {
    MeterThread *thread = pthread_getspecific(current_key);
    if (thread == NULL) {
        pid_t tid = os_own_tid();
        pthread_mutex_lock(&registry_lock);
        thread = find(tid);
        thread = thread != NULL && thread->java_id != UNKNOWN && !thread->ended ? thread : NULL;
        pthread_mutex_unlock(&registry_lock);
        pthread_setspecific(current_key, thread);
    }
    return thread;
}

static void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread object) {
    (void)env;
    const void *record = jvm_thread_record(jni, object);
    MeterThread *thread = add_java_thread(jni, object, record, hotspot_thread_tid(record), true);
    if (thread != NULL) {
        pthread_setspecific(current_key, thread);
        meter_hooks->started(jni, thread, object);
    }
}

/* While the disk hangs, a thread that no dump has seen gives up its row, but not its CPU. */
static bool fold_into_overflow(MeterThread *thread) {
    pthread_mutex_lock(&registry_lock);
    bool folded = !thread->is_listed;
    if (folded) {
        DL_DELETE2(notices, thread, notice_prev, notice_next);
        HASH_DEL(by_tid, thread);
        overflow_ns += thread->last.cpu_ns - thread->base_cpu_ns;
        poll_explain(thread->last.cpu_ns - thread->base_cpu_ns);
    }
    pthread_mutex_unlock(&registry_lock);
    return folded;
}

static void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread object) {
    (void)env;
    /* The JVM's record of this thread may be being read, and is freed once this returns. */
    while (is_listing) {
        os_wait(&is_listing, 1, NEVER);
    }
    MeterThread *thread = meter_current();
    if (thread == NULL) {
        return;
    }
    /* The reporting thread reads it only once `ended` is set. */
    name_read(jni, &thread->final_name, jvm_thread_name_object(jni, object));
    Usage reading = meter_read(thread);
    meter_hooks->ending(jni, thread, reading);
    pthread_setspecific(current_key, NULL);
    counts_stop(thread);
    /* Each of these costs more than a very short thread did. */
    bool ran_long = reading.cpu_ns - thread->base_cpu_ns >= NS_PER_MS;
    CpuSplit split = ran_long ? os_thread_split(thread->tid) : (CpuSplit){0, 0};
    int64_t runqueue_ns = ran_long ? os_thread_runqueue_ns(thread->tid) : UNKNOWN;
    bool is_full = backlog_is_full();
    thread_lock(thread);
    thread->final_split = split;
    thread->final_runqueue_ns = runqueue_ns;
    thread->last = reading;
    thread->record = NULL;
    thread_unlock(thread);
    if (is_full && fold_into_overflow(thread)) {
        thread_free(jni, thread);
        return;
    }
    pthread_mutex_lock(&registry_lock);
    give_notice(thread);
    thread->ended = true;
    pthread_mutex_unlock(&registry_lock);
    backlog_add();
}

Usage meter_read(MeterThread *thread) {
    int64_t cpu_ns = os_thread_cpu_ns(thread->tid);
    thread_lock(thread);
    Usage reading = thread->last;
    if (thread->record != NULL && cpu_ns != OS_UNKNOWN) {
        reading =
            (Usage){max_int64(cpu_ns, reading.cpu_ns), hotspot_allocated_bytes(thread->record)};
    }
    thread_unlock(thread);
    return reading;
}

Usage meter_last_poll(MeterThread *thread) {
    thread_lock(thread);
    Usage reading = thread->last;
    thread_unlock(thread);
    return reading;
}

Usage meter_read_own(MeterThread *thread, int64_t now_ns) {
    return (Usage){quick_clock_cpu_ns(&thread->clock, now_ns),
                   hotspot_allocated_bytes(thread->record)};
}

void meter_each_java_thread(JNIEnv *jni, void (*visit)(JNIEnv *, MeterThread *, jthread)) {
    registry_collect();
    roster_wake_all();
    for (MeterThread *thread = roster_awake(); thread != NULL; thread = thread->next) {
        jthread object = thread->object != NULL ? (*jni)->NewLocalRef(jni, thread->object) : NULL;
        if (object != NULL) {
            visit(jni, thread, object);
            (*jni)->DeleteLocalRef(jni, object);
        }
    }
}

bool meter_prepare(bool attaching) {
    attached = attaching;
    jvm_acquire(POWER_VIRTUAL_THREADS);
    return pthread_key_create(&current_key, NULL) == 0 && jvm_acquire(POWER_ACCOUNT) && gc_listen();
}

/* A thread that is caught past its end event is retired when its clock stops answering. */
static void add_older_thread(JNIEnv *jni, jthread object) {
    const void *record = jvm_thread_record(jni, object);
    if (record == NULL || !(jvm_thread_status(jni, object) & JVMTI_THREAD_STATE_ALIVE)) {
        return;
    }
    pid_t tid = hotspot_thread_tid(record);
    if (tid > 0) {
        add_java_thread(jni, object, record, tid, false);
    }
}

static bool follow_threads(JNIEnv *jni) {
    jint count = 0;
    jthread *objects = NULL;
    /* Events first, so that no thread falls between the list and them. */
    if (!jvm_listen(JVMTI_EVENT_THREAD_END, (JvmCallback)on_thread_end) ||
        !jvm_listen(JVMTI_EVENT_THREAD_START, (JvmCallback)on_thread_start) ||
        (*jvmti)->GetAllThreads(jvmti, &count, &objects) != JVMTI_ERROR_NONE) {
        return false;
    }
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    jvm_failed(jni);
    for (jint i = 0; i < count; i++) {
        if ((*jni)->PushLocalFrame(jni, 16) == JNI_OK) {
            add_older_thread(jni, objects[i]);
            (*jni)->PopLocalFrame(jni, NULL);
        }
        (*jni)->DeleteLocalRef(jni, objects[i]);
    }
    jvm_free(objects);
    return true;
}

bool meter_start(JNIEnv *jni, const MeterHooks *hooks) {
    meter_hooks = hooks;
    if (attached) {
        poll_set_base();
    }
    is_listing = 1;
    bool follows = follow_threads(jni);
    is_listing = 0;
    os_wake_all(&is_listing);
    return follows && (!jvm_has(POWER_VIRTUAL_THREADS) || virtual_listen());
}
