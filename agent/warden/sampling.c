/* Stack samples, taken by CPU used, so that a thread that waits is never sampled. */
#include "internal.h"

#include <fnmatch.h>

enum { SAMPLE_DEPTH = 256 };
#define CASUAL_PERIOD_NS (10 * NS_PER_MS)
#define HOT_PERIOD_NS NS_PER_MS

static _Atomic SampleReach reach;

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
        covers |= fnmatch(SHARED[i], thread_name, 0) == 0;
    }
    return covers;
}

/* A sample decides who pays until the next. The period must not depend on that decision, or guests
 * would be under- or overcharged, and it varies so that no loop can keep in step with it. */
void sampling_plan(Task *task) {
    static uint64_t noise;
    int64_t period_ns = task->cpu_ns < task->hot_until_cpu_ns ? HOT_PERIOD_NS : CASUAL_PERIOD_NS;
    noise = noise * UINT64_C(6364136223846793005) + 1;
    task->sampled_at_cpu_ns = task->cpu_ns;
    task->sample_at_cpu_ns =
        task->cpu_ns + period_ns / 2 + (int64_t)((noise >> 33) % (uint64_t)period_ns);
}

void sampling_take(JNIEnv *jni, Task *task) {
    jvmtiFrameInfo frames[SAMPLE_DEPTH];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, task->victim.thread, 0, SAMPLE_DEPTH, frames, &count);
    guests_visit(jni, task, frames, count);
    warden_lock();
    sampling_plan(task);
    warden_unlock();
}
