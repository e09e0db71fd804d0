/* What `top` and `report` both take from the rows of a run. */
#ifndef CPUWARDEN_VIEW_RUN_ROWS_H
#define CPUWARDEN_VIEW_RUN_ROWS_H

#include "run_reader.h"
#include "tally.h"

#include <string.h>

/* Room for a kind, state or event. */
enum { WORD_BYTES = 16 };

#define NO_DUMP_YET "jvm.csv has no rows yet; the first comes after one interval"

#define TIMING (COLUMN_BIT(JVM_UPTIME_MS) | COLUMN_BIT(JVM_INTERVAL_NS))
_Static_assert((int)JVM_INTERVAL_NS == (int)THREADS_INTERVAL_NS &&
                   (int)JVM_INTERVAL_NS == (int)BUDGETS_INTERVAL_NS,
               "the tables with rows for each dump start with the same columns");

#define BREAKDOWN_NEEDED                                                                           \
    (TIMING | COLUMN_BIT(JVM_PROCESS_CPU_NS) | (COLUMN_BIT(PART_COUNT) - 1) << JVM_APP_CPU_NS |    \
     COLUMN_BIT(JVM_GC_PAUSE_NS) | COLUMN_BIT(JVM_GC_PAUSES) | COLUMN_BIT(JVM_GC_PAUSE_MAX_NS))
#define BREAKDOWN_OPTIONAL (COLUMN_BIT(JVM_THREADS) | COLUMN_BIT(JVM_CONTAINER_THROTTLED_NS))
#define THREADS_NEEDED                                                                             \
    (TIMING | COLUMN_BIT(THREADS_THREAD_ID) | COLUMN_BIT(THREADS_OS_TID) |                         \
     COLUMN_BIT(THREADS_NAME) | COLUMN_BIT(THREADS_POOL) | COLUMN_BIT(THREADS_KIND) |              \
     COLUMN_BIT(THREADS_ACCOUNT) | COLUMN_BIT(THREADS_CPU_NS))
#define BUDGETS_NEEDED                                                                             \
    (TIMING | COLUMN_BIT(BUDGETS_ACCOUNT) | COLUMN_BIT(BUDGETS_STATE) |                            \
     COLUMN_BIT(BUDGETS_CPU_NS) | COLUMN_BIT(BUDGETS_CPU_TOTAL_NS) |                               \
     COLUMN_BIT(BUDGETS_CPU_LIMIT_NS) | COLUMN_BIT(BUDGETS_THROTTLED_NS))
#define BUDGETS_OPTIONAL                                                                           \
    (COLUMN_BIT(BUDGETS_ALLOC_BYTES) | COLUMN_BIT(BUDGETS_RATE_LIMIT_PCT) |                        \
     COLUMN_BIT(BUDGETS_REFILL_NS))

typedef struct {
    char bytes[NAME_BYTES];
    size_t length;
} ThreadKey;

/* What stays the same over a thread's rows: its Java id, or else its kernel id. Virtual threads
 * have neither, and go by pool and account. */
static inline ThreadKey thread_key(const Cell *row) {
    ThreadKey key;
    int64_t id = row[THREADS_THREAD_ID].number;
    if (id == UNKNOWN && row[THREADS_OS_TID].number == UNKNOWN) {
        key.length = (size_t)snprintf(key.bytes, sizeof key.bytes, "%.99s\n%.99s",
                                      row[THREADS_NAME].text, row[THREADS_ACCOUNT].text);
    } else {
        id = id != UNKNOWN ? id : ~row[THREADS_OS_TID].number;
        memcpy(key.bytes, &id, sizeof id);
        key.length = sizeof id;
    }
    return key;
}

#endif
