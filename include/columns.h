/* The CSV files and their columns, for the agent that writes them and the command that reads them.
 * Constant data and pure functions: any thread may use them. Add columns only at the end. */
#ifndef CPUWARDEN_COLUMNS_H
#define CPUWARDEN_COLUMNS_H

#include "snapshot.h"

#define FORMAT_VERSION "1"

/* clang-format off */
#define JVM_COLUMNS(X) \
    X(JVM_TIME, "time", CELL_TIME) \
    X(JVM_UPTIME_MS, "uptime_ms", CELL_INTEGER) \
    X(JVM_INTERVAL_NS, "interval_ns", CELL_INTEGER) \
    X(JVM_PROCESS_CPU_NS, "process_cpu_ns", CELL_INTEGER) \
    X(JVM_APP_CPU_NS, "app_cpu_ns", CELL_INTEGER) \
    X(JVM_GC_CPU_NS, "gc_cpu_ns", CELL_INTEGER) \
    X(JVM_JIT_CPU_NS, "jit_cpu_ns", CELL_INTEGER) \
    X(JVM_VM_CPU_NS, "vm_cpu_ns", CELL_INTEGER) \
    X(JVM_AGENT_CPU_NS, "agent_cpu_ns", CELL_INTEGER) \
    X(JVM_OTHER_CPU_NS, "other_cpu_ns", CELL_INTEGER) \
    X(JVM_APP_WALL_NS, "app_wall_ns", CELL_INTEGER) \
    X(JVM_GC_PAUSE_NS, "gc_pause_ns", CELL_INTEGER) \
    X(JVM_GC_PAUSES, "gc_pauses", CELL_INTEGER) \
    X(JVM_GC_PAUSE_MAX_NS, "gc_pause_max_ns", CELL_INTEGER) \
    X(JVM_THREADS, "threads", CELL_INTEGER) \
    X(JVM_GC_CPU_PCT, "gc_cpu_pct", CELL_PERCENT) \
    X(JVM_GC_PAUSE_PCT, "gc_pause_pct", CELL_PERCENT) \
    X(JVM_CONTAINER_THROTTLED_NS, "container_throttled_ns", CELL_INTEGER)

#define THREADS_COLUMNS(X) \
    X(THREADS_TIME, "time", CELL_TIME) \
    X(THREADS_UPTIME_MS, "uptime_ms", CELL_INTEGER) \
    X(THREADS_INTERVAL_NS, "interval_ns", CELL_INTEGER) \
    X(THREADS_THREAD_ID, "thread_id", CELL_INTEGER) \
    X(THREADS_OS_TID, "os_tid", CELL_INTEGER) \
    X(THREADS_NAME, "name", CELL_TEXT) \
    X(THREADS_POOL, "pool", CELL_TEXT) \
    X(THREADS_GROUP, "group", CELL_TEXT) \
    X(THREADS_KIND, "kind", CELL_TEXT) \
    X(THREADS_ACCOUNT, "account", CELL_TEXT) \
    X(THREADS_STATE, "state", CELL_TEXT) \
    X(THREADS_CPU_NS, "cpu_ns", CELL_INTEGER) \
    X(THREADS_CPU_TOTAL_NS, "cpu_total_ns", CELL_INTEGER) \
    X(THREADS_CPU_PCT, "cpu_pct", CELL_PERCENT) \
    X(THREADS_USER_NS, "user_ns", CELL_INTEGER) \
    X(THREADS_SYSTEM_NS, "system_ns", CELL_INTEGER) \
    X(THREADS_RUNQUEUE_NS, "runqueue_ns", CELL_INTEGER) \
    X(THREADS_THROTTLED_NS, "throttled_ns", CELL_INTEGER) \
    X(THREADS_ALLOC_BYTES, "alloc_bytes", CELL_INTEGER)

#define BUDGETS_COLUMNS(X) \
    X(BUDGETS_TIME, "time", CELL_TIME) \
    X(BUDGETS_UPTIME_MS, "uptime_ms", CELL_INTEGER) \
    X(BUDGETS_INTERVAL_NS, "interval_ns", CELL_INTEGER) \
    X(BUDGETS_ACCOUNT_ID, "account_id", CELL_INTEGER) \
    X(BUDGETS_ACCOUNT, "account", CELL_TEXT) \
    X(BUDGETS_STATE, "state", CELL_TEXT) \
    X(BUDGETS_THREADS, "threads", CELL_INTEGER) \
    X(BUDGETS_CPU_NS, "cpu_ns", CELL_INTEGER) \
    X(BUDGETS_CPU_TOTAL_NS, "cpu_total_ns", CELL_INTEGER) \
    X(BUDGETS_CPU_LIMIT_NS, "cpu_limit_ns", CELL_INTEGER) \
    X(BUDGETS_CPU_PCT, "cpu_pct", CELL_PERCENT) \
    X(BUDGETS_THROTTLED_NS, "throttled_ns", CELL_INTEGER) \
    X(BUDGETS_ALLOC_BYTES, "alloc_bytes", CELL_INTEGER) \
    X(BUDGETS_RATE_LIMIT_PCT, "rate_limit_pct", CELL_PERCENT) \
    X(BUDGETS_REFILL_NS, "refill_ns", CELL_INTEGER)

#define EVENTS_COLUMNS(X) \
    X(EVENTS_TIME, "time", CELL_TIME) \
    X(EVENTS_UPTIME_MS, "uptime_ms", CELL_INTEGER) \
    X(EVENTS_EVENT, "event", CELL_TEXT) \
    X(EVENTS_ACTION, "action", CELL_TEXT) \
    X(EVENTS_ACCOUNT_ID, "account_id", CELL_INTEGER) \
    X(EVENTS_ACCOUNT, "account", CELL_TEXT) \
    X(EVENTS_THREAD_ID, "thread_id", CELL_INTEGER) \
    X(EVENTS_NAME, "name", CELL_TEXT) \
    X(EVENTS_LIMIT, "limit", CELL_TEXT) \
    X(EVENTS_ALLOWED, "allowed", CELL_INTEGER) \
    X(EVENTS_USED, "used", CELL_INTEGER) \
    X(EVENTS_DETAIL, "detail", CELL_TEXT)

#define METHODS_COLUMNS(X) \
    X(METHODS_RANK, "rank", CELL_INTEGER) \
    X(METHODS_SELF_PCT, "self_pct", CELL_PERCENT) \
    X(METHODS_ACCUM_PCT, "accum_pct", CELL_PERCENT) \
    X(METHODS_SELF_CPU_NS, "self_cpu_ns", CELL_INTEGER) \
    X(METHODS_TOTAL_CPU_NS, "total_cpu_ns", CELL_INTEGER) \
    X(METHODS_SAMPLES, "samples", CELL_INTEGER) \
    X(METHODS_ACCOUNT, "account", CELL_TEXT) \
    X(METHODS_METHOD, "method", CELL_TEXT)

#define RUN_COLUMNS(X) \
    X(RUN_KEY, "key", CELL_TEXT) \
    X(RUN_VALUE, "value", CELL_TEXT)
/* clang-format on */

#define COLUMN_INDEX(index, name, type) index,
enum { JVM_COLUMNS(COLUMN_INDEX) JVM_COLUMN_COUNT };
enum { THREADS_COLUMNS(COLUMN_INDEX) THREADS_COLUMN_COUNT };
enum { BUDGETS_COLUMNS(COLUMN_INDEX) BUDGETS_COLUMN_COUNT };
enum { EVENTS_COLUMNS(COLUMN_INDEX) EVENTS_COLUMN_COUNT };
enum { METHODS_COLUMNS(COLUMN_INDEX) METHODS_COLUMN_COUNT };
enum { RUN_COLUMNS(COLUMN_INDEX) RUN_COLUMN_COUNT };
enum { MAX_COLUMNS = THREADS_COLUMN_COUNT + CONFIG_MAX_COUNTERS };

typedef enum { CELL_INTEGER, CELL_PERCENT, CELL_TEXT, CELL_TIME } CellType;

typedef struct {
    const char *name;
    CellType type;
} Column;

/* One value of a row. The column's type says which members count. */
typedef struct {
    int64_t number; /* hundredths for CELL_PERCENT; negative when unknown */
    const char *text;
    size_t length;
} Cell;

typedef struct {
    const char *stem; /* the file's name without ".csv" */
    const Column *columns;
    size_t column_count;
} Table;

/* The first LOG_COUNT tables grow and rotate, and `keep` removes their parts in this order. */
typedef enum {
    TABLE_THREADS,
    TABLE_BUDGETS,
    TABLE_JVM,
    TABLE_EVENTS,
    TABLE_METHODS,
    TABLE_RUN,
    TABLE_COUNT
} TableId;
enum { LOG_COUNT = TABLE_EVENTS + 1, EVENT_TYPE_COUNT = EVENT_ERROR + 1 };

/* The parts of the process's CPU, in the order of their columns from JVM_APP_CPU_NS. */
enum { PART_APP, PART_GC, PART_JIT, PART_VM, PART_AGENT, PART_OTHER, PART_COUNT };

extern const Table TABLES[TABLE_COUNT];
extern const char *const KIND_NAMES[KIND_COUNT];
extern const char *const EVENT_NAMES[EVENT_TYPE_COUNT];
extern const char *const PART_NAMES[PART_COUNT];
extern const char *const PART_TITLES[PART_COUNT];

typedef struct {
    char text[40];
} FileName;

/* "threads.3.csv", or "threads.csv" for part 0. */
FileName table_file_name(TableId table, int64_t part);

/* Whether a spreadsheet would compute the text, leading apostrophes and spaces aside. The writer
 * puts one more apostrophe before such a text, and the reader takes it off. */
bool cell_looks_like_formula(const char *text, size_t length);

/* `part` of `whole` in hundredths of a percent, or UNKNOWN. */
int64_t percent_hundredths(int64_t part, int64_t whole);

#endif
