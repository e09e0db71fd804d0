/* Every thread of the process and the CPU that it used.
 *
 * Ownership: the meter owns its records. A MeterThread lasts until its thread's end event returns,
 * and a MeterVirtual likewise. Locks: a registry lock, and a short one in each record; neither is
 * held across a call into the JVM, and both may be taken under the warden's lock.
 * Threads: meter_poll, meter_take_rows and meter_each_java_thread are for one thread at a
 * time, called the reporting thread below. */
#ifndef CPUWARDEN_METER_H
#define CPUWARDEN_METER_H

#include "counters.h"
#include "jvm.h"
#include "os.h"
#include "snapshot.h"

#include <uthash.h>

/* An account's name, which rows may need after the account has gone. It counts references. */
typedef struct {
    atomic_int references;
    atomic_bool is_closed;
    char text[];
} AccountLabel;

AccountLabel *label_new(const char *prefix, const char *name); /* "prefix/name", or "prefix" */
AccountLabel *label_retain(AccountLabel *label);
void label_release(AccountLabel *label);

typedef struct {
    int64_t cpu_ns;
    int64_t alloc_bytes;
} Usage;

/* Most names fit in the record, which spares a short thread three allocations. */
typedef struct {
    char *text; /* `room`, on the heap, or NULL */
    char room[32];
} Name;

typedef struct VirtualPool VirtualPool;
typedef struct Slice Slice;

typedef struct {
    AccountLabel *label; /* or NULL */
    VirtualPool *pool;   /* NULL for the platform thread's own work */
} Payer;

typedef struct {
    VirtualPool *pool;
    Usage earlier;  /* before this mount */
    Usage at_mount; /* the carrier's readings */
    struct Task *task;
} MeterVirtual;

typedef struct MeterThread {
    pid_t tid;
    Kind kind;
    int64_t java_id; /* UNKNOWN for a native thread */
    jweak object;
    struct Runner *_Atomic runner; /* the warden's, or NULL */
    struct Probe *_Atomic probe;   /* the profile's, or NULL */
    struct ThreadCounts *_Atomic counts;
    _Atomic int64_t paused_since_ns; /* 0 while it may run */
    _Atomic int64_t paused_total_ns;

    /* The thread's own. */
    QuickClock clock;
    MeterVirtual *mounted;

    /* Under `lock`. */
    atomic_flag lock;
    atomic_bool ended;
    const void *record;
    Usage last; /* the newest reading; the final one once it has ended */
    Usage billed;
    Payer payer;
    Slice *slices;
    Slice *recent_slice;
    Name final_name;
    CpuSplit final_split;
    int64_t final_runqueue_ns;

    /* The reporting thread's. */
    Name name;
    Name group;
    jweak name_object;
    int64_t base_cpu_ns; /* not this thread's to answer for */
    Usage reported;
    CpuSplit reported_split;
    int64_t reported_runqueue_ns;
    int64_t runqueue_read_at_cpu_ns;
    int64_t reported_paused_ns;
    int idle_polls;
    unsigned polled_in_turn;
    int64_t explained_ns; /* of the process's CPU, as of the last poll */
    int64_t carried_ns;   /* for virtual threads */
    bool was_polled;
    bool announced;
    bool reported_ended;
    bool is_detached;
    bool provisional; /* found in /proc, and perhaps a Java thread that has yet to say so */
    bool unnamed;
    bool is_listed;
    bool is_awake;
    struct MeterThread *prev, *next, *turn_prev, *turn_next;

    /* Under the registry lock. */
    bool has_notice;
    struct MeterThread *notice_prev, *notice_next;
    UT_hash_handle hh; /* by tid */
} MeterThread;

/* Called on the thread concerned, except `renamed`. Threads older than the agent get no `started`.
 * `mounted` and `unmounting` are called only for a virtual thread that has a task. */
typedef struct {
    void (*started)(JNIEnv *jni, MeterThread *thread, jthread object);
    void (*renamed)(JNIEnv *jni, MeterThread *thread, jthread object);
    void (*ending)(JNIEnv *jni, MeterThread *thread, Usage final_reading);
    void (*virtual_started)(JNIEnv *jni, MeterThread *carrier, jthread object, const char *name);
    void (*mounted)(MeterThread *carrier, Usage reading, int64_t now_ns);
    void (*unmounting)(MeterThread *carrier, Usage reading, int64_t now_ns);
    void (*virtual_ending)(JNIEnv *jni, MeterVirtual *thread);
    void (*crowded)(void); /* many rows are waiting: a dump would free their memory */
} MeterHooks;

/* In Agent_OnLoad or Agent_OnAttach. Use before an attach is left out. */
bool meter_prepare(bool attaching);
bool meter_start(JNIEnv *jni, const MeterHooks *hooks);

/* The calling OS thread's record, or NULL when it has none. */
MeterThread *meter_current(void);

/* A thread may end during its visit, but its record lasts. */
void meter_each_java_thread(JNIEnv *jni, void (*visit)(JNIEnv *, MeterThread *, jthread));

/* meter_read suits any thread; meter_read_own is the calling thread's quicker way. */
Usage meter_read(MeterThread *thread);
Usage meter_last_poll(MeterThread *thread);
Usage meter_read_own(MeterThread *thread, int64_t now_ns);

/* The use of the calling Java thread, platform or virtual, given its OS thread's reading. */
Usage meter_own_total(const MeterThread *thread, Usage reading);

/* What the thread uses from `reading` on goes in rows of that account. The caller keeps `label`
 * alive until it names another. */
void meter_bill_to(MeterThread *thread, Usage reading, AccountLabel *label);
void meter_mark_paused(MeterThread *thread, bool paused);

/* A new reference to the account that the thread is billed to now, or NULL. */
AccountLabel *meter_account(MeterThread *thread);

/* The calling thread's counters at one moment, and their counts since. Those are UNKNOWN for a
 * virtual thread that has left its carrier in between. */
typedef struct {
    int64_t tid;
    int64_t mounted_at_cpu_ns;
    CounterReading readings[CONFIG_MAX_COUNTERS];
} CounterMark;
void meter_mark_counters(CounterMark *mark);
void meter_count_since(const CounterMark *mark, int64_t counts[CONFIG_MAX_COUNTERS]);

/* All GC pauses so far, one that is under way included. Any thread. */
int64_t meter_gc_pause_ns(int64_t now_ns);

/* Reads the clocks, so that threads that come and go between dumps are seen. */
void meter_poll(JNIEnv *jni, bool is_final);

/* Fills the snapshot's `jvm` and thread rows from the last poll. */
void meter_take_rows(JNIEnv *jni, Snapshot *snapshot);
void meter_release_rows(JNIEnv *jni);

#endif
