/* Each OS thread has a fuse that blows after a period of its CPU, and one thread then reads its
 * stack. A carrier is sampled for whichever virtual thread it runs, so a switch costs nothing. */
#include "profile.h"

#include "budget.h"
#include "code_map.h"
#include "fuse.h"
#include "methods.h"
#include "trace.h"

#include <pthread.h>
#include <stdlib.h>

/* Letting a thread run on until its stack is read is cheap, but by then it may be waiting or gone.
 * So one that is new, or has lately been missed, is held for this many samples. */
enum { HELD_WHEN_NEW = 8, HELD_AFTER_MISS = 64 };
enum { MISSES_BEFORE_GIVING_UP = 4, ENDED_BEFORE_SWEEP = 256 };
/* Rewriting the files may take one part in this many of a core. */
enum { WRITE_SHARE = 500 };

typedef struct Probe {
    Fuse fuse; /* first, so that a blown fuse leads here */
    jweak object;
    bool is_carrier;

    /* Under the lock. */
    MeterThread *thread; /* NULL once it has ended */
    int64_t sampled_cpu_ns;
    int64_t due_cpu_ns;
    int held_samples;
    int misses;
    int64_t owed_ns; /* what its last sample stands for, if it ended before that was taken */
    AccountLabel *last_account;
    struct Probe *next_ended;

    /* The sampler's own. */
    struct Probe *next_due;
} Probe;

static void ring(void);

static FuseBoard board = {.ring = ring};
static atomic_int bell;
static _Atomic int64_t period_ns;
static atomic_bool shutting_down;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Probe *ended_probes; /* only the sampler frees one, since it may be among the blown */
static int ended_count;

/* In MeterThread.probe once the thread is ending, so that nobody gives it a new one. */
static Probe retired;

static void ring(void) {
    bell = 1;
    os_wake_all(&bell);
}

/* Steps of the golden ratio: spread more evenly than chance, and in step with no loop. */
static int64_t spread(uint32_t *state, int64_t range_ns) {
    *state += UINT32_C(2654435769);
    return (int64_t)((double)*state / UINT32_MAX * (double)range_ns);
}

static void arm(Probe *probe, int64_t cpu_ns, FuseMode mode) {
    fuse_set(&probe->fuse, probe->due_cpu_ns, cpu_ns, os_now_ns(), mode);
}

/* A thread starts part-way through a period. So one that lives for a tenth of a period has one
 * chance in ten of a sample, which then stands for ten such threads. */
static void follow(JNIEnv *jni, MeterThread *thread, jthread object, FuseMode mode) {
    static uint32_t phases;
    Probe *probe = period_ns != 0 && thread->kind != KIND_AGENT ? calloc(1, sizeof *probe) : NULL;
    if (probe == NULL) {
        return;
    }
    fuse_init(&probe->fuse, thread->tid, &board);
    probe->object = (*jni)->NewWeakGlobalRef(jni, object);
    probe->is_carrier = !jvm_failed(jni) && jvm_is_carrier(jni, object);
    int64_t cpu_ns = os_thread_cpu_ns(thread->tid);
    Probe *none = NULL;
    pthread_mutex_lock(&lock);
    bool is_first = atomic_compare_exchange_strong(&thread->probe, &none, probe);
    if (is_first) {
        probe->thread = thread;
        probe->held_samples = HELD_WHEN_NEW;
        probe->sampled_cpu_ns = cpu_ns - spread(&phases, period_ns);
        probe->due_cpu_ns = probe->sampled_cpu_ns + period_ns;
        arm(probe, cpu_ns, mode);
    }
    pthread_mutex_unlock(&lock);
    if (!is_first) {
        (*jni)->DeleteWeakGlobalRef(jni, probe->object);
        free(probe);
    }
}

void profile_on_started(JNIEnv *jni, MeterThread *thread, jthread object) {
    follow(jni, thread, object, FUSE_RUNNING);
}

void profile_follow_older(JNIEnv *jni, MeterThread *thread, jthread object) {
    follow(jni, thread, object, FUSE_DORMANT);
}

static void add_unsampled(const AccountLabel *account, int64_t cpu_ns) {
    static const char *const FRAMES[] = {"(not sampled)"};
    stacks_add(&(StackRow){account != NULL ? account->text : NULL, FRAMES, 1, cpu_ns, 0});
}

void profile_on_ending(MeterThread *thread, int64_t cpu_ns) {
    Probe *probe = atomic_exchange(&thread->probe, &retired);
    if (probe == NULL || probe == &retired) {
        return;
    }
    pthread_mutex_lock(&lock);
    fuse_close(&probe->fuse);
    AccountLabel *account = meter_account(thread);
    if (probe->fuse.blown_at != 0) {
        probe->owed_ns = cpu_ns - probe->sampled_cpu_ns;
    } else if (cpu_ns >= probe->due_cpu_ns || probe->misses > 0) {
        add_unsampled(account, cpu_ns - probe->sampled_cpu_ns);
    }
    probe->last_account = account;
    probe->thread = NULL;
    probe->next_ended = ended_probes;
    ended_probes = probe;
    bool is_crowded = ++ended_count % ENDED_BEFORE_SWEEP == 0;
    pthread_mutex_unlock(&lock);
    if (is_crowded) {
        ring();
    }
}

/* Sets the fuse again, and returns the CPU that this sample stands for. After a miss that is 0, and
 * the CPU waits for another try. */
static int64_t plan_next(Probe *probe, const Trace *trace, int64_t read_at_cpu_ns) {
    static uint32_t jitter;
    pthread_mutex_lock(&lock);
    int64_t weight_ns = probe->owed_ns;
    probe->owed_ns = 0;
    probe->fuse.blown_at = 0;
    if (probe->thread != NULL) {
        int64_t cpu_ns = os_thread_cpu_ns(probe->fuse.tid);
        bool was_kept_waiting = false;
        int64_t extra_ns = spread(&jitter, period_ns);
        probe->held_samples =
            trace->came_late ? HELD_AFTER_MISS : max_int64(probe->held_samples - 1, 0);
        if (trace->count == 0 && ++probe->misses < MISSES_BEFORE_GIVING_UP) {
            probe->due_cpu_ns = cpu_ns + extra_ns / 4;
        } else {
            /* A loop with no poll keeps the sampler waiting to its end, and so gets all its CPU.
             * What follows it needs a sample at once, or it would often get none. */
            was_kept_waiting = cpu_ns - read_at_cpu_ns > period_ns / 2;
            weight_ns = cpu_ns - probe->sampled_cpu_ns;
            probe->sampled_cpu_ns = cpu_ns;
            probe->misses = 0;
            /* From when it was due, so that late ticks do not stretch the period. */
            probe->due_cpu_ns =
                was_kept_waiting ? cpu_ns + extra_ns / 8
                                 : max_int64(probe->due_cpu_ns + period_ns / 2, cpu_ns) + extra_ns;
        }
        arm(probe, cpu_ns,
            probe->held_samples > 0 || was_kept_waiting ? FUSE_RUNNING : FUSE_COARSE);
    }
    pthread_mutex_unlock(&lock);
    return weight_ns;
}

static void take_sample(JNIEnv *jni, Probe *probe) {
    pthread_mutex_lock(&lock);
    AccountLabel *account =
        probe->thread != NULL ? meter_account(probe->thread) : label_retain(probe->last_account);
    pthread_mutex_unlock(&lock);
    jthread platform = (*jni)->NewLocalRef(jni, probe->object);
    jthread mounted = platform != NULL && probe->is_carrier ? jvm_mounted_thread(platform) : NULL;
    int64_t cpu_before_ns = os_thread_cpu_ns(probe->fuse.tid);
    Trace trace;
    trace_take(jni, mounted != NULL ? mounted : platform, probe->fuse.tid, probe->fuse.blown_at,
               &trace);
    int64_t cpu_ns = plan_next(probe, &trace, cpu_before_ns);
    if (cpu_ns > 0 && trace.count > 0) {
        trace_record(jni, &trace, account != NULL ? account->text : NULL, cpu_ns);
    } else if (cpu_ns > 0) {
        add_unsampled(account, cpu_ns);
    }
    label_release(account);
    (*jni)->DeleteLocalRef(jni, mounted);
    (*jni)->DeleteLocalRef(jni, platform);
}

/* Reading one stack can need every thread to move, so none may be held meanwhile. A held thread may
 * have any lock, so this takes none. */
static Probe *release_blown(void) {
    Probe *due = NULL;
    for (Fuse *fuse = fuse_take_blown(&board); fuse != NULL;) {
        Probe *probe = (Probe *)fuse;
        fuse = fuse_next_blown(fuse);
        probe->next_due = due;
        due = probe;
    }
    for (Probe *probe = due; probe != NULL; probe = probe->next_due) {
        fuse_release(&probe->fuse);
    }
    return due;
}

static void free_probes(JNIEnv *jni, Probe *probe) {
    while (probe != NULL) {
        Probe *next = probe->next_ended;
        (*jni)->DeleteWeakGlobalRef(jni, probe->object);
        label_release(probe->last_account);
        free(probe);
        probe = next;
    }
}

static void run_sampler(JNIEnv *jni) {
    Probe *ended = NULL; /* a round ago, so this round sees the last of their fuses */
    os_prefer_low_latency();
    while (!shutting_down) {
        board.is_busy = false;
        os_wait(&bell, 0, NEVER);
        bell = 0;
        board.is_busy = true;
        for (Probe *probe = release_blown(); probe != NULL; probe = probe->next_due) {
            take_sample(jni, probe);
        }
        free_probes(jni, ended);
        pthread_mutex_lock(&lock);
        ended = ended_probes;
        ended_probes = NULL;
        pthread_mutex_unlock(&lock);
    }
    jvm_rest_if_exiting();
}

bool profile_start(JNIEnv *jni, int64_t wanted_ns) {
    bool is_running =
        period_ns != 0 || (fuse_install() && loader_bind_fields(jni) && code_map_start() &&
                           jvm_spawn(jni, "cpuwarden-sampler", run_sampler));
    period_ns = is_running ? wanted_ns : 0;
    return is_running;
}

int64_t profile_period_ns(void) {
    return period_ns;
}

void profile_write(Report *report, bool is_urgent) {
    static int64_t due_ns;
    if (period_ns == 0 || report == NULL || (!is_urgent && os_now_ns() < due_ns)) {
        return;
    }
    int64_t start_cpu_ns = os_own_cpu_ns();
    size_t count = 0;
    StackRow *rows = stacks_copy_if_changed(&count);
    if (rows != NULL) {
        report_write_stacks(report, rows, count);
    }
    free(rows);
    due_ns = os_now_ns() + (os_own_cpu_ns() - start_cpu_ns) * WRITE_SHARE;
}

void profile_shut_down(void) {
    shutting_down = true;
    ring();
}
