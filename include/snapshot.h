/* What one dump found, as plain data. The producer owns every array and string, and they last for
 * the call that they are passed to. Strings are valid UTF-8 and may hold anything but NUL. */
#ifndef CPUWARDEN_SNAPSHOT_H
#define CPUWARDEN_SNAPSHOT_H

#include "config.h"

/* A figure that is not known: an empty cell, never 0. */
#define UNKNOWN INT64_C(-1)

typedef enum { KIND_APP, KIND_VIRTUAL, KIND_GC, KIND_JIT, KIND_VM, KIND_AGENT, KIND_COUNT } Kind;

typedef struct {
    int64_t unix_ms;
    int64_t uptime_ms;
} Moment;

typedef struct {
    int64_t process_cpu_ns; /* the sum of the next six */
    int64_t app_cpu_ns;     /* kinds app and virtual */
    int64_t gc_cpu_ns;
    int64_t jit_cpu_ns;
    int64_t vm_cpu_ns;
    int64_t agent_cpu_ns;
    int64_t other_cpu_ns;
    int64_t gc_pause_ns;
    int64_t gc_pauses;
    int64_t gc_pause_max_ns;
    int64_t threads;                /* live Java platform threads, less the agent's */
    int64_t container_throttled_ns; /* or UNKNOWN */
} JvmRow;

/* A thread that served several accounts has a row for each, with the same cpu_total_ns. A row of
 * kind virtual sums a pool and account, and has no ids. Any number may be UNKNOWN but the CPU. */
typedef struct {
    int64_t thread_id;
    int64_t os_tid;
    const char *name;
    const char *group;   /* or NULL */
    const char *account; /* or NULL */
    const char *state;   /* runnable, blocked, waiting, timed_waiting, paused, ended; or NULL */
    Kind kind;
    int64_t cpu_ns;
    int64_t cpu_total_ns;
    int64_t user_ns;
    int64_t system_ns;
    int64_t runqueue_ns;
    int64_t throttled_ns;
    int64_t alloc_bytes;
    const int64_t *counters; /* one for each of Config.counters, or NULL when all are unknown */
} ThreadRow;

typedef struct {
    int64_t account_id;
    const char *account;
    const char *state; /* waiting, active, throttled, spent, or closed in its last row */
    int64_t threads;
    int64_t cpu_ns;
    int64_t cpu_total_ns;
    int64_t cpu_limit_ns; /* or UNKNOWN */
    int64_t throttled_ns;
    int64_t alloc_bytes; /* or UNKNOWN */
    int64_t rate_ppm;    /* the rate limit; 0 or NO_LIMIT for none */
    int64_t refill_ns;   /* the span that cpu_limit_ns is for; 0 or NO_LIMIT for life */
} BudgetRow;

typedef enum {
    EVENT_EXCEEDED,
    EVENT_STOPPED,
    EVENT_FORCED,
    EVENT_UNSTOPPABLE,
    EVENT_ROTATED,
    EVENT_ERROR
} EventType;

/* Any string may be NULL, and any number UNKNOWN. */
typedef struct {
    Moment at;
    EventType type;
    const char *action; /* stop, interrupt, log, exit, refuse or dry-run */
    int64_t account_id;
    const char *account;
    int64_t thread_id;
    const char *name;
    const char *limit; /* cpu, wall, alloc, rate, max-threads or request */
    int64_t allowed;
    int64_t used;
    const char *detail; /* an optional sentence, then one "at Class.method(File:line)" a line */
} EventRow;

typedef struct {
    Moment at;
    int64_t interval_ns;
    JvmRow jvm;
    const ThreadRow *threads;
    size_t thread_count;
    const BudgetRow *budgets;
    size_t budget_count;
    const EventRow *events;
    size_t event_count;
} Snapshot;

/* One distinct stack of one account, over the whole run. */
typedef struct {
    const char *account;       /* or NULL */
    const char *const *frames; /* "package.Class.method", the running one first */
    size_t frame_count;
    int64_t cpu_ns;
    int64_t samples;
} StackRow;

#endif
