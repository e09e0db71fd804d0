/* What the meter's files share. meter.h states the locks and threads. */
#ifndef CPUWARDEN_METER_INTERNAL_H
#define CPUWARDEN_METER_INTERNAL_H

#include "budget.h"
#include "hotspot.h"
#include "meter.h"

extern const MeterHooks *meter_hooks;

/* ledger.c: one OS thread's use, split by who pays. */
struct Slice {
    Payer payer;
    Usage usage;
    UT_hash_handle hh;
};

void thread_lock(MeterThread *thread);
void thread_unlock(MeterThread *thread);
void ledger_switch(MeterThread *thread, Usage reading, Payer payer);

/* Under the thread's lock: bills up to `last`, and hands over the slices. */
Slice *ledger_take(MeterThread *thread);
void ledger_free(Slice *slices);

/* Counts one more row that waits for a dump. */
void backlog_add(void);
bool backlog_is_full(void);
void backlog_clear(void);

/* registry.c */
void name_replace(Name *name, char *heap_text);
bool registry_knows(pid_t tid);
void registry_add_native(pid_t tid, int64_t base_cpu_ns);

/* Wakes in the roster the threads that have started or ended. */
void registry_collect(void);

/* Frees a record that is off the roster. */
void registry_retire(JNIEnv *jni, MeterThread *thread);

/* Use and rows of ended threads that did not fit in the backlog. */
int64_t registry_take_overflow_ns(void);

/* roster.c. Awake threads are linked by `next`. */
enum { ROSTER_TURNS = 16 };
void roster_wake(MeterThread *thread);
void roster_wake_turn(unsigned turn);
void roster_wake_all(void);
void roster_rest(MeterThread *thread);
void roster_remove(MeterThread *thread);
MeterThread *roster_awake(void);
size_t roster_size(void);
int64_t roster_java_threads(void);
bool roster_has_news(const MeterThread *thread);

/* poll.c: process CPU that no thread explains, since the last call. */
int64_t poll_take_unexplained_ns(void);
void poll_set_base(void);

/* Corrects the CPU that threads explain. Any thread. */
void poll_explain(int64_t cpu_ns);

/* native_names.c: names and kinds for the native threads in the list that lack them. */
void native_names_resolve(JNIEnv *jni, MeterThread *threads);

/* rows.c: the part of `value`, which may be UNKNOWN, that goes with `part` of the `whole`. */
int64_t share_by_cpu(int64_t value, int64_t part, int64_t whole);

/* counts.c. A Java thread stops its own counters. */
void counts_start(MeterThread *thread);
void counts_stop(MeterThread *thread);
void counts_free(MeterThread *thread);

/* For the reporting thread: a row's cells, or NULL for unknown. They last until they are released.
 * counts_split takes its part off `whole`. */
const int64_t *counts_take(MeterThread *thread, bool ended, int64_t cpu_ns);
const int64_t *counts_split(const int64_t *whole, int64_t part_ns, int64_t whole_ns);
const int64_t *counts_sum(const int64_t *some, const int64_t *more);
void counts_release_cells(void);

/* gc.c */
typedef struct {
    int64_t count, total_ns, longest_ns;
    pid_t vm_tid;      /* the thread that runs the pauses, or 0 */
    int64_t vm_cpu_ns; /* its CPU inside them */
} Pauses;

bool gc_listen(void);
Pauses gc_take_pauses(void);

/* virtual.c */
bool virtual_listen(void);
const char *virtual_pool_name(const VirtualPool *pool);

#endif
