#include "internal.h"

#include "vector.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LIST_TRIES = 8 };

static void give_name(MeterThread *thread, const char *name, Kind kind) {
    char *copy = strdup(name);
    if (copy != NULL) {
        name_replace(&thread->name, copy);
        thread->kind = kind;
    }
}

static bool needs_name(const MeterThread *thread) {
    return thread->unnamed && !thread->ended;
}

/* A thread is the one in HotSpot's list whose clock lies between two readings of its own. */
typedef struct {
    MeterThread *thread;
    int64_t before_ns;
    int fits;
    char name[64];
} Candidate;

static void match_internal_thread(const char *name, int64_t cpu_ns, void *context) {
    const Vector *candidates = context;
    for (size_t i = 0; i < candidates->count; i++) {
        Candidate *candidate = (Candidate *)candidates->items + i;
        if (candidate->before_ns <= cpu_ns && cpu_ns <= os_thread_cpu_ns(candidate->thread->tid)) {
            candidate->fits++;
            snprintf(candidate->name, sizeof candidate->name, "%s", name);
        }
    }
}

/* False if a thread fitted several names, as when a collection held up the list while it worked. */
static bool name_from_list(JNIEnv *jni, MeterThread *threads, bool must_choose) {
    Vector candidates = {0};
    for (MeterThread *thread = threads; thread != NULL; thread = thread->next) {
        Candidate *slot = needs_name(thread) ? vector_push(&candidates, sizeof *slot) : NULL;
        if (slot != NULL) {
            *slot = (Candidate){.thread = thread, .before_ns = os_thread_cpu_ns(thread->tid)};
        }
    }
    hotspot_each_internal_thread(jni, match_internal_thread, &candidates);
    bool is_clear = true;
    for (size_t i = 0; i < candidates.count; i++) {
        Candidate *candidate = (Candidate *)candidates.items + i;
        is_clear &= candidate->fits <= 1;
        if (candidate->fits == 1 || (candidate->fits > 1 && must_choose)) {
            Kind kind = hotspot_thread_kind(candidate->name);
            give_name(candidate->thread, candidate->name, kind == KIND_APP ? KIND_VM : kind);
            candidate->thread->unnamed = false;
        }
    }
    vector_free(&candidates);
    return is_clear;
}

void native_names_resolve(JNIEnv *jni, MeterThread *threads) {
    bool any = false;
    for (MeterThread *thread = threads; thread != NULL && !any; thread = thread->next) {
        any = needs_name(thread);
    }
    for (int left = any && jvm_feature_version() == 8 ? LIST_TRIES : 0; left > 0; left--) {
        if (name_from_list(jni, threads, left == 1)) {
            break;
        }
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
