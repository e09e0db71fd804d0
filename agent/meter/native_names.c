#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void give_name(MeterThread *thread, const char *name, Kind kind) {
    char *copy = strdup(name);
    if (copy != NULL) {
        name_replace(&thread->name, copy);
        thread->kind = kind;
    }
}

/* A listed thread is the one whose clock read the same. An idle thread's matches exactly, and a
 * busy one's lies between our last reading and a new one. */
static void match_internal_thread(const char *name, int64_t cpu_ns, void *threads) {
    MeterThread *match = NULL;
    for (MeterThread *thread = threads; thread != NULL; thread = thread->next) {
        if (thread->java_id != UNKNOWN || thread->ended || thread->last.cpu_ns > cpu_ns) {
            continue;
        }
        if (thread->last.cpu_ns == cpu_ns) {
            match = thread;
            break;
        }
        if (thread->unnamed && cpu_ns <= os_thread_cpu_ns(thread->tid) &&
            (match == NULL || thread->last.cpu_ns > match->last.cpu_ns)) {
            match = thread;
        }
    }
    if (match != NULL && match->unnamed) {
        Kind kind = hotspot_thread_kind(name);
        give_name(match, name, kind == KIND_APP ? KIND_VM : kind);
        match->unnamed = false;
    }
}

static bool needs_name(const MeterThread *thread) {
    return thread->unnamed && !thread->ended;
}

void native_names_resolve(JNIEnv *jni, MeterThread *threads) {
    bool any = false;
    for (MeterThread *thread = threads; thread != NULL && !any; thread = thread->next) {
        any = needs_name(thread);
    }
    if (any && jvm_feature_version() == 8) {
        hotspot_each_internal_thread(jni, match_internal_thread, threads);
    }
    for (MeterThread *thread = threads; any && thread != NULL; thread = thread->next) {
        char name[OS_NAME_BYTES];
        if (needs_name(thread) && os_thread_name(thread->tid, name)) {
            Kind kind = thread->tid == getpid() ? KIND_VM : hotspot_thread_kind(name);
            give_name(thread, name, thread->is_detached ? KIND_APP : kind);
            /* A new thread has its creator's name until it takes its own. */
            thread->unnamed = thread->provisional;
        }
    }
}
