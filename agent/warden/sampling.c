/* When to look for a guest on a shared thread's stack: by CPU used, so never while it waits. */
#include "internal.h"

#include "glob_match.h"

enum { SAMPLE_DEPTH = 256, MAX_BATONS = 256 };
#define CASUAL_PERIOD_NS (10 * NS_PER_MS)
#define HOT_PERIOD_NS NS_PER_MS

/* A thread is sampled closely until it has run this long without meeting a guest. */
#define HOT_NS (500 * NS_PER_MS)

/* The rest of an ended thread's last period, for the next new thread to run. Without it, threads
 * that last a period or less would mostly go unsampled and uncharged. */
typedef struct {
    int64_t left_ns;
    Account *visited; /* or NULL; no reference */
} Baton;

static _Atomic SampleReach reach;
static Baton batons[MAX_BATONS];
static int baton_count;
static int64_t hot_until_ns; /* for new threads */

bool sampling_widen(SampleReach wanted) {
    SampleReach former = reach;
    while (former < wanted && !atomic_compare_exchange_weak(&reach, &former, wanted)) {
    }
    return former < wanted;
}

SampleReach sampling_reach(void) {
    return reach;
}

bool sampling_covers(const char *thread_name) {
    static const char *const SHARED[] = {"ForkJoinPool.commonPool-*", "Finalizer", "Common-Cleaner",
                                         "Cleaner-*", "CompletableFutureDelayScheduler"};
    bool covers = reach == SAMPLE_ALL;
    for (size_t i = 0; reach == SAMPLE_SHARED_POOLS && i < sizeof SHARED / sizeof SHARED[0]; i++) {
        covers |= glob_matches(SHARED[i], thread_name);
    }
    return covers;
}

static int64_t random_below(int64_t bound_ns) {
    static uint64_t noise;
    noise = noise * UINT64_C(6364136223846793005) + 1;
    return (int64_t)((noise >> 33) % (uint64_t)bound_ns);
}

/* A sample decides who pays until the next. The period must not depend on that decision, or guests
 * would be under- or overcharged, and it varies so that no loop can keep in step with it. */
static void plan(Task *task) {
    int64_t period_ns = task->cpu_ns < task->hot_until_cpu_ns ? HOT_PERIOD_NS : CASUAL_PERIOD_NS;
    task->sample_at_cpu_ns = task->cpu_ns + period_ns / 2 + random_below(period_ns);
}

void sampling_note_guest(Task *task, Instant at) {
    task->hot_until_cpu_ns = task->cpu_ns + HOT_NS;
    hot_until_ns = at.now_ns + HOT_NS;
}

void sampling_begin(Task *task, bool is_new, Instant at) {
    task->hot_until_cpu_ns = is_new && at.now_ns < hot_until_ns ? task->cpu_ns + HOT_NS : 0;
    plan(task);
    if (is_new && task->account == NULL && baton_count > 0) {
        Baton baton = batons[--baton_count];
        /* An overdue sample would always find the thread at its start. */
        task->sample_at_cpu_ns =
            task->cpu_ns + (baton.left_ns > 0 ? baton.left_ns : random_below(HOT_PERIOD_NS));
        if (baton.visited != NULL) {
            guests_begin_visit(task, baton.visited, at);
        }
    }
}

void sampling_end(const Task *task) {
    const Account *own = task->visiting ? task->account->outer : task->account;
    if (task->sample_at_cpu_ns != NEVER && own == NULL && baton_count < MAX_BATONS) {
        Account *visited = task->visiting ? task->account->named : NULL;
        batons[baton_count++] = (Baton){task->acting ? 0 : task->sample_at_cpu_ns - task->cpu_ns,
                                        visited != NULL && !visited->is_closed ? visited : NULL};
    }
}

void sampling_forget(const Account *account) {
    for (int i = 0; i < baton_count; i++) {
        batons[i].visited = batons[i].visited != account ? batons[i].visited : NULL;
    }
}

static void look(JNIEnv *jni, Task *task) {
    jvmtiFrameInfo frames[SAMPLE_DEPTH];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, task->victim.thread, 0, SAMPLE_DEPTH, frames, &count);
    guests_visit(jni, task, frames, count);
}

void sampling_take(JNIEnv *jni, Task *task) {
    /* Left overdue, a change of payer would set the fuse off again, and so alter the period. */
    warden_lock();
    task->sample_at_cpu_ns = task->cpu_ns + CASUAL_PERIOD_NS;
    warden_unlock();
    look(jni, task);
    warden_lock();
    if (task->runner != NULL) {
        task_settle(task, meter_read(task->runner->meter));
    }
    plan(task);
    if (task->runner != NULL) {
        task_review(task, instant_at(os_now_ns()), true);
    }
    warden_unlock();
}

/* Twice, if an enforcer's older sample may land after the first look. */
void sampling_confirm_visit(JNIEnv *jni, Task *task) {
    for (int looks = task->acting ? 2 : 1; looks > 0 && task->visiting; looks--) {
        warden_unlock();
        look(jni, task);
        warden_lock();
    }
}
