#include "internal.h"

#include <pthread.h>

/* The events come on the VM thread, inside the pause, where JNI is forbidden. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Pauses pauses;
static int64_t counted_to_ns; /* of the pause under way; 0 between pauses */
static int64_t counted_to_cpu_ns;

/* For readers that cannot afford the lock: the total, or during a pause minus one less the time
 * that was not pause before it. */
static _Atomic int64_t running_total;

static void JNICALL on_pause_start(jvmtiEnv *env) {
    (void)env;
    pthread_mutex_lock(&lock);
    if (counted_to_ns == 0) {
        pauses.vm_tid = os_own_tid();
        counted_to_cpu_ns = os_own_cpu_ns();
        counted_to_ns = os_now_ns();
        running_total = -1 - (counted_to_ns - running_total);
    }
    pthread_mutex_unlock(&lock);
}

static void count_open_pause(int64_t now_ns) {
    int64_t cpu_ns = os_thread_cpu_ns(pauses.vm_tid);
    pauses.total_ns += now_ns - counted_to_ns;
    pauses.longest_ns = max_int64(pauses.longest_ns, now_ns - counted_to_ns);
    pauses.vm_cpu_ns += cpu_ns - counted_to_cpu_ns;
    counted_to_cpu_ns = cpu_ns;
    counted_to_ns = now_ns;
}

static void JNICALL on_pause_end(jvmtiEnv *env) {
    (void)env;
    pthread_mutex_lock(&lock);
    if (counted_to_ns != 0) {
        int64_t now_ns = os_now_ns();
        count_open_pause(now_ns);
        pauses.count++;
        counted_to_ns = 0;
        running_total = meter_gc_pause_ns(now_ns);
    }
    pthread_mutex_unlock(&lock);
}

bool gc_listen(void) {
    return jvm_listen(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, (JvmCallback)on_pause_end) &&
           jvm_listen(JVMTI_EVENT_GARBAGE_COLLECTION_START, (JvmCallback)on_pause_start);
}

int64_t meter_gc_pause_ns(int64_t now_ns) {
    int64_t total = atomic_load_explicit(&running_total, memory_order_relaxed);
    return total >= 0 ? total : now_ns - (-1 - total);
}

Pauses gc_take_pauses(void) {
    pthread_mutex_lock(&lock);
    if (counted_to_ns != 0) {
        count_open_pause(os_now_ns());
    }
    Pauses taken = pauses;
    pauses = (Pauses){.vm_tid = taken.vm_tid};
    pthread_mutex_unlock(&lock);
    return taken;
}
