/* Virtual threads have no clock. Each is billed its carrier's while it is mounted. */
#include "internal.h"

#include "pool_name.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Pools last for the whole run, so threads with ever new names share the last one. */
enum { MAX_POOLS = 256 };

struct VirtualPool {
    char *name;
    UT_hash_handle hh;
};

static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
static VirtualPool *pools;
static VirtualPool unnamed_pool = {.name = "(unnamed)"};
static VirtualPool overflow_pool = {.name = "(others)"};

const char *virtual_pool_name(const VirtualPool *pool) {
    return pool->name;
}

static VirtualPool *add_pool(const char *name, size_t length) {
    VirtualPool *pool = HASH_COUNT(pools) < MAX_POOLS ? calloc(1, sizeof *pool) : NULL;
    if (pool != NULL && (pool->name = strndup(name, length)) != NULL) {
        HASH_ADD_KEYPTR(hh, pools, pool->name, length, pool);
        if (pool->hh.tbl != NULL) {
            return pool;
        }
        free(pool->name);
    }
    free(pool);
    return &overflow_pool;
}

static VirtualPool *pool_of(const char *name) {
    size_t length = pool_name_length(name);
    VirtualPool *pool = NULL;
    if (length == 0) {
        return &unnamed_pool;
    }
    pthread_mutex_lock(&pools_lock);
    HASH_FIND(hh, pools, name, length, pool);
    pool = pool != NULL ? pool : add_pool(name, length);
    pthread_mutex_unlock(&pools_lock);
    return pool;
}

static void mount(MeterThread *carrier, MeterVirtual *thread) {
    int64_t now_ns = os_now_ns();
    Usage reading = meter_read_own(carrier, now_ns);
    thread->at_mount = reading;
    carrier->mounted = thread;
    ledger_switch(carrier, reading, (Payer){.pool = thread->pool});
    if (thread->task != NULL) {
        meter_hooks->mounted(carrier, reading, now_ns);
    }
}

static void unmount(MeterThread *carrier) {
    MeterVirtual *thread = carrier->mounted;
    int64_t now_ns = os_now_ns();
    Usage reading = meter_read_own(carrier, now_ns);
    ledger_switch(carrier, reading, (Payer){0});
    if (thread->task != NULL) {
        meter_hooks->unmounting(carrier, reading, now_ns);
    }
    thread->earlier = meter_own_total(carrier, reading);
    carrier->mounted = NULL;
}

Usage meter_own_total(const MeterThread *thread, Usage reading) {
    const MeterVirtual *mounted = thread->mounted;
    if (mounted != NULL) {
        reading.cpu_ns =
            mounted->earlier.cpu_ns + max_int64(reading.cpu_ns - mounted->at_mount.cpu_ns, 0);
        reading.alloc_bytes += mounted->earlier.alloc_bytes - mounted->at_mount.alloc_bytes;
    }
    return reading;
}

static MeterVirtual *current_virtual(void) {
    void *thread = NULL;
    (*jvmti)->GetThreadLocalStorage(jvmti, NULL, &thread);
    return thread;
}

/* The storage is set by naming the thread: given NULL, JDK 21 holds up every carrier's switches. */
static void start(JNIEnv *jni, MeterThread *carrier, jthread object) {
    MeterVirtual *thread = calloc(1, sizeof *thread);
    char *name = jvm_thread_name(jni, object);
    if (thread != NULL && name != NULL &&
        (*jvmti)->SetThreadLocalStorage(jvmti, object, thread) == JVMTI_ERROR_NONE) {
        thread->pool = pool_of(name);
        mount(carrier, thread);
        meter_hooks->virtual_started(jni, carrier, object, name);
    } else {
        free(thread);
    }
    free(name);
}

/* Also the start event, which is followed by a mount event of its own. A thread that is older than
 * the agent starts at its first mount. */
static void JNICALL on_mount(jvmtiEnv *env, JNIEnv *jni, jthread object) {
    (void)env;
    MeterThread *carrier = meter_current();
    MeterVirtual *thread = current_virtual();
    if (carrier == NULL || (thread != NULL && carrier->mounted == thread)) {
        return;
    }
    if (carrier->mounted != NULL) {
        unmount(carrier);
    }
    if (thread != NULL) {
        mount(carrier, thread);
    } else {
        start(jni, carrier, object);
    }
}

static void JNICALL on_unmount(jvmtiEnv *env, JNIEnv *jni, jthread object) {
    (void)env, (void)jni, (void)object;
    MeterThread *carrier = meter_current();
    if (carrier != NULL && carrier->mounted != NULL) {
        unmount(carrier);
    }
}

static void JNICALL on_end(jvmtiEnv *env, JNIEnv *jni, jthread object) {
    on_unmount(env, jni, object);
    MeterVirtual *thread = current_virtual();
    if (thread != NULL) {
        if (thread->task != NULL) {
            meter_hooks->virtual_ending(jni, thread);
        }
        (*jvmti)->SetThreadLocalStorage(jvmti, object, NULL);
        free(thread);
    }
}

bool virtual_listen(void) {
    return jvm_listen(JVM_EVENT_VIRTUAL_THREAD_END, (JvmCallback)on_end) &&
           jvm_listen_to_extension("com.sun.hotspot.events.VirtualThreadUnmount",
                                   (JvmCallback)on_unmount) &&
           jvm_listen_to_extension("com.sun.hotspot.events.VirtualThreadMount",
                                   (JvmCallback)on_mount) &&
           jvm_listen(JVM_EVENT_VIRTUAL_THREAD_START, (JvmCallback)on_mount);
}
