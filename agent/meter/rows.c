/* The last poll's readings to rows of threads.csv and jvm.csv. */
#include "internal.h"

#include "vector.h"

#include <stdlib.h>

/* The run queue takes a read of /proc, which is worth it only for a thread that did some work. */
#define RUNQUEUE_MIN_CPU_NS NS_PER_MS

/* Virtual threads of one pool and account, over all carriers. */
typedef struct {
    Payer payer;
    Usage interval;
    const int64_t *counters;
    int64_t cpu_total_ns;
    UT_hash_handle hh;
} VirtualSum;

static VirtualSum *virtual_sums;
/* A pause can run on after the poll has read the VM thread's clock. */
static int64_t untaken_pause_cpu_ns;

/* What the rows point into, until meter_release_rows. */
static Vector rows;
static Vector taken_slices;
static MeterThread *ended_threads;

void meter_release_rows(JNIEnv *jni) {
    for (size_t i = 0; i < taken_slices.count; i++) {
        ledger_free(((Slice **)taken_slices.items)[i]);
    }
    vector_free(&taken_slices);
    vector_free(&rows);
    counts_release_cells();
    registry_collect(); /* so that no notice of their end outlives them */
    while (ended_threads != NULL) {
        MeterThread *thread = ended_threads;
        ended_threads = thread->next;
        registry_retire(jni, thread);
    }
}

static void add_row(JvmRow *jvm, const ThreadRow *row) {
    int64_t *const parts[KIND_COUNT] = {
        [KIND_APP] = &jvm->app_cpu_ns, [KIND_VIRTUAL] = &jvm->app_cpu_ns,
        [KIND_GC] = &jvm->gc_cpu_ns,   [KIND_JIT] = &jvm->jit_cpu_ns,
        [KIND_VM] = &jvm->vm_cpu_ns,   [KIND_AGENT] = &jvm->agent_cpu_ns};
    *parts[row->kind] += row->cpu_ns;
    jvm->process_cpu_ns += row->cpu_ns;
    ThreadRow *slot = vector_push(&rows, sizeof *slot);
    if (slot != NULL) {
        *slot = *row;
    }
}

int64_t share_by_cpu(int64_t value, int64_t part, int64_t whole) {
    return value == UNKNOWN || part >= whole ? value
                                             : (int64_t)((double)value * part / (double)whole);
}

/* Moves some of `rest` to a row of its own. */
static ThreadRow split_off(ThreadRow *rest, Usage usage) {
    ThreadRow part = *rest;
    part.cpu_ns = min_int64(usage.cpu_ns, rest->cpu_ns);
    part.user_ns = share_by_cpu(rest->user_ns, part.cpu_ns, rest->cpu_ns);
    part.runqueue_ns = share_by_cpu(rest->runqueue_ns, part.cpu_ns, rest->cpu_ns);
    part.alloc_bytes = min_int64(usage.alloc_bytes, rest->alloc_bytes);
    part.counters = counts_split(rest->counters, part.cpu_ns, rest->cpu_ns);
    rest->cpu_ns -= part.cpu_ns;
    if (part.user_ns != UNKNOWN) {
        part.system_ns = part.cpu_ns - part.user_ns;
        rest->user_ns -= part.user_ns;
        rest->system_ns -= part.system_ns;
    }
    rest->runqueue_ns -= part.runqueue_ns != UNKNOWN ? part.runqueue_ns : 0;
    rest->alloc_bytes -= part.alloc_bytes != UNKNOWN ? part.alloc_bytes : 0;
    rest->throttled_ns = 0;
    return part;
}

static VirtualSum *virtual_sum(Payer payer) {
    VirtualSum *sum = NULL;
    HASH_FIND(hh, virtual_sums, &payer, sizeof payer, sum);
    if (sum == NULL && (sum = calloc(1, sizeof *sum)) != NULL) {
        sum->payer = payer;
        HASH_ADD(hh, virtual_sums, payer, sizeof payer, sum);
        if (sum->hh.tbl == NULL) {
            free(sum);
            return NULL;
        }
        label_retain(payer.label);
    }
    return sum;
}

static ThreadRow summed_row(const char *name, Kind kind, int64_t cpu_ns) {
    return (ThreadRow){.thread_id = UNKNOWN,
                       .os_tid = UNKNOWN,
                       .name = name,
                       .kind = kind,
                       .cpu_ns = cpu_ns,
                       .cpu_total_ns = cpu_ns,
                       .user_ns = UNKNOWN,
                       .system_ns = UNKNOWN,
                       .runqueue_ns = UNKNOWN,
                       .throttled_ns = UNKNOWN,
                       .alloc_bytes = UNKNOWN};
}

static void add_virtual_rows(JvmRow *jvm) {
    VirtualSum *sum = NULL;
    VirtualSum *next = NULL;
    HASH_ITER(hh, virtual_sums, sum, next) {
        AccountLabel *label = sum->payer.label;
        if (sum->interval.cpu_ns > 0) {
            ThreadRow row =
                summed_row(virtual_pool_name(sum->payer.pool), KIND_VIRTUAL, sum->interval.cpu_ns);
            row.account = label != NULL ? label->text : NULL;
            row.cpu_total_ns = sum->cpu_total_ns += sum->interval.cpu_ns;
            row.counters = sum->counters;
            row.alloc_bytes = sum->interval.alloc_bytes;
            add_row(jvm, &row);
            sum->interval = (Usage){0};
        } else if (label != NULL && label->is_closed) {
            HASH_DEL(virtual_sums, sum); // NOLINT(clang-analyzer-unix.Malloc): uthash's own links
            label_release(label);
            free(sum);
        }
    }
}

static const char *state_of(JNIEnv *jni, const MeterThread *thread) {
    if (thread->paused_since_ns != 0) {
        return "paused";
    }
    jthread object = thread->object != NULL ? (*jni)->NewLocalRef(jni, thread->object) : NULL;
    if (object == NULL) {
        return NULL;
    }
    jint status = jvm_thread_status(jni, object);
    (*jni)->DeleteLocalRef(jni, object);
    return status & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER ? "blocked"
           : status & JVMTI_THREAD_STATE_WAITING_INDEFINITELY   ? "waiting"
           : status & JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT   ? "timed_waiting"
                                                                : "runnable";
}

/* The kernel knows the split only from its ticks, so it is applied to the exact total. */
static void fill_split(MeterThread *thread, bool ended, ThreadRow *row) {
    CpuSplit split = ended ? thread->final_split : os_thread_split(thread->tid);
    CpuSplit ticks = {split.user_ns - thread->reported_split.user_ns,
                      split.all_ns - thread->reported_split.all_ns};
    if (ticks.all_ns > 0 && ticks.user_ns >= 0) {
        thread->reported_split = split;
    } else {
        ticks = thread->reported_split;
    }
    if (ticks.all_ns > 0 || row->cpu_ns == 0) {
        row->user_ns = share_by_cpu(row->cpu_ns, ticks.user_ns, ticks.all_ns);
        row->system_ns = row->cpu_ns - row->user_ns;
    }
}

static void fill_runqueue(MeterThread *thread, bool ended, ThreadRow *row) {
    if (thread->reported.cpu_ns - thread->runqueue_read_at_cpu_ns < RUNQUEUE_MIN_CPU_NS ||
        (ended && thread->java_id == UNKNOWN)) {
        return;
    }
    int64_t total_ns = ended ? thread->final_runqueue_ns : os_thread_runqueue_ns(thread->tid);
    if (total_ns >= thread->reported_runqueue_ns && total_ns != OS_UNKNOWN) {
        row->runqueue_ns = total_ns - thread->reported_runqueue_ns;
        thread->reported_runqueue_ns = total_ns;
        thread->runqueue_read_at_cpu_ns = thread->reported.cpu_ns;
    }
}

static int64_t take_paused_ns(MeterThread *thread) {
    int64_t total_ns = thread->paused_total_ns;
    int64_t since_ns = thread->paused_since_ns;
    total_ns += since_ns != 0 ? os_now_ns() - since_ns : 0;
    int64_t paused_ns = max_int64(total_ns - thread->reported_paused_ns, 0);
    thread->reported_paused_ns += paused_ns;
    return paused_ns;
}

static ThreadRow whole_row(JNIEnv *jni, MeterThread *thread, bool ended, Usage billed) {
    const char *name =
        ended && thread->final_name.text != NULL ? thread->final_name.text : thread->name.text;
    ThreadRow row =
        summed_row(name != NULL ? name : "", thread->kind, billed.cpu_ns - thread->reported.cpu_ns);
    row.thread_id = thread->java_id;
    row.os_tid = thread->tid;
    row.group = thread->group.text;
    row.state = ended ? "ended" : state_of(jni, thread);
    row.cpu_total_ns = billed.cpu_ns - thread->base_cpu_ns - thread->carried_ns;
    row.throttled_ns = take_paused_ns(thread);
    if (thread->java_id != UNKNOWN) {
        row.alloc_bytes = billed.alloc_bytes - thread->reported.alloc_bytes;
    }
    thread->reported = billed;
    row.counters = counts_take(thread, ended, row.cpu_ns);
    fill_split(thread, ended, &row);
    fill_runqueue(thread, ended, &row);
    return row;
}

/* Takes what virtual threads used off their carrier's row. */
static void move_to_virtual_sums(MeterThread *thread, ThreadRow *row, Slice *slices) {
    for (Slice *slice = slices; slice != NULL; slice = slice->hh.next) {
        VirtualSum *sum = slice->payer.pool != NULL ? virtual_sum(slice->payer) : NULL;
        if (sum != NULL) {
            ThreadRow part = split_off(row, slice->usage);
            sum->counters =
                sum->interval.cpu_ns > 0 ? counts_sum(sum->counters, part.counters) : part.counters;
            sum->interval.cpu_ns += part.cpu_ns;
            sum->interval.alloc_bytes += part.alloc_bytes;
            thread->carried_ns += part.cpu_ns;
            row->cpu_total_ns -= part.cpu_ns;
        }
    }
}

static void add_thread_rows(JNIEnv *jni, MeterThread *thread, JvmRow *jvm, const Pauses *pauses) {
    thread_lock(thread);
    bool ended = thread->ended;
    Slice *slices = ledger_take(thread);
    Usage billed = thread->billed;
    thread_unlock(thread);
    Slice **kept = slices != NULL ? vector_push(&taken_slices, sizeof slices) : NULL;
    if (kept != NULL) {
        *kept = slices;
    } else {
        ledger_free(slices);
        slices = NULL;
    }
    thread->announced = true;
    thread->reported_ended = ended;
    ThreadRow row = whole_row(jni, thread, ended, billed);
    size_t first_row = rows.count;
    move_to_virtual_sums(thread, &row, slices);
    for (Slice *slice = slices; slice != NULL; slice = slice->hh.next) {
        if (slice->payer.pool == NULL) {
            ThreadRow part = split_off(&row, slice->usage);
            part.account = slice->payer.label->text;
            add_row(jvm, &part);
        }
    }
    /* Under Serial, the VM thread is the collector. */
    if (thread->tid == pauses->vm_tid && untaken_pause_cpu_ns > 0) {
        ThreadRow part = split_off(&row, (Usage){untaken_pause_cpu_ns, 0});
        untaken_pause_cpu_ns -= part.cpu_ns;
        part.kind = KIND_GC;
        add_row(jvm, &part);
    }
    if (row.cpu_ns > 0 || rows.count == first_row) {
        add_row(jvm, &row);
    }
}

void meter_take_rows(JNIEnv *jni, Snapshot *snapshot) {
    JvmRow *jvm = &snapshot->jvm;
    Pauses pauses = gc_take_pauses();
    *jvm = (JvmRow){.gc_pause_ns = pauses.total_ns,
                    .gc_pauses = pauses.count,
                    .gc_pause_max_ns = pauses.longest_ns};
    untaken_pause_cpu_ns += pauses.vm_cpu_ns;
    backlog_clear();
    registry_collect();
    for (MeterThread *thread = roster_awake(), *next = NULL; thread != NULL; thread = next) {
        next = thread->next;
        if (thread->provisional) {
            thread->reported_ended = thread->ended;
        } else if (roster_has_news(thread)) {
            add_thread_rows(jni, thread, jvm, &pauses);
        }
        if (thread->reported_ended) {
            int64_t reported_ns = thread->reported.cpu_ns - thread->base_cpu_ns;
            poll_explain(reported_ns - thread->explained_ns);
            roster_remove(thread);
            thread->next = ended_threads;
            ended_threads = thread;
        }
    }
    jvm->threads = roster_java_threads();
    add_virtual_rows(jvm);
    ThreadRow overflow = summed_row("(ended threads)", KIND_APP, registry_take_overflow_ns());
    if (overflow.cpu_ns > 0) {
        add_row(jvm, &overflow);
    }
    jvm->other_cpu_ns = poll_take_unexplained_ns();
    jvm->process_cpu_ns += jvm->other_cpu_ns;
    snapshot->threads = rows.items;
    snapshot->thread_count = rows.count;
}
