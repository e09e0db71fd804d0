/* Each thread's performance counters, from its start to the cells of its rows. */
#include "internal.h"

#include "vector.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define BUSY_CPU_NS (5 * NS_PER_MS)

typedef struct ThreadCounts {
    Counters counters;
    bool is_open;
    bool covers_interval; /* it was counting when the thread's next row began */
    CounterReading reported[CONFIG_MAX_COUNTERS];
    CounterReading latest[CONFIG_MAX_COUNTERS];
} ThreadCounts;

/* While a thread lives only it closes its counters, so it reads them without this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Vector lent_cells;

static void open_locked(MeterThread *thread, CounterNeed need, bool covers_interval) {
    ThreadCounts *counts = thread->counts == NULL ? calloc(1, sizeof *counts) : NULL;
    if (counts != NULL && counters_open(&counts->counters, thread->tid, need)) {
        counts->is_open = true;
        counts->covers_interval = covers_interval;
        thread->counts = counts;
    } else {
        free(counts);
    }
}

void counts_start(MeterThread *thread) {
    if (counters_chosen() > 0 && thread->counts == NULL) {
        pthread_mutex_lock(&lock);
        open_locked(thread, COUNT_ANY_THREAD, true);
        pthread_mutex_unlock(&lock);
    }
}

void counts_stop(MeterThread *thread) {
    ThreadCounts *counts = thread->counts;
    if (counts != NULL && counts->is_open) {
        pthread_mutex_lock(&lock);
        counters_read(&counts->counters, counts->latest);
        counts->is_open = false;
        pthread_mutex_unlock(&lock);
        counters_close(&counts->counters);
    }
}

void counts_free(MeterThread *thread) {
    counts_stop(thread);
    free(thread->counts);
}

static int64_t *lend_cells(void) {
    int64_t **slot = vector_push(&lent_cells, sizeof *slot);
    return slot != NULL ? *slot = calloc(counters_chosen(), sizeof **slot) : NULL;
}

void counts_release_cells(void) {
    for (size_t i = 0; i < lent_cells.count; i++) {
        free(((int64_t **)lent_cells.items)[i]);
    }
    vector_free(&lent_cells);
}

const int64_t *counts_take(MeterThread *thread, bool ended, int64_t cpu_ns) {
    if (counters_chosen() == 0) {
        return NULL;
    }
    pthread_mutex_lock(&lock);
    if (!ended) {
        open_locked(thread, cpu_ns >= BUSY_CPU_NS ? COUNT_BUSY_THREAD : COUNT_ANY_THREAD, false);
    }
    ThreadCounts *counts = thread->counts;
    int64_t *cells = counts != NULL && counts->covers_interval ? lend_cells() : NULL;
    if (counts != NULL && counts->is_open) {
        counters_read(&counts->counters, counts->latest);
    }
    for (size_t i = 0; cells != NULL && i < counters_chosen(); i++) {
        cells[i] = counter_between(counts->reported[i], counts->latest[i]);
    }
    if (counts != NULL) {
        memcpy(counts->reported, counts->latest, sizeof counts->reported);
        counts->covers_interval = true;
    }
    pthread_mutex_unlock(&lock);
    return cells;
}

const int64_t *counts_split(const int64_t *whole, int64_t part_ns, int64_t whole_ns) {
    int64_t *rest = (int64_t *)whole; /* lend_cells made it */
    int64_t *part = rest != NULL ? lend_cells() : NULL;
    for (size_t i = 0; part != NULL && i < counters_chosen(); i++) {
        part[i] = share_by_cpu(rest[i], part_ns, whole_ns);
        rest[i] -= part[i] != UNKNOWN ? part[i] : 0;
    }
    return part;
}

const int64_t *counts_sum(const int64_t *some, const int64_t *more) {
    int64_t *sum = some != NULL && more != NULL ? lend_cells() : NULL;
    for (size_t i = 0; sum != NULL && i < counters_chosen(); i++) {
        sum[i] = some[i] != UNKNOWN && more[i] != UNKNOWN ? some[i] + more[i] : UNKNOWN;
    }
    return sum;
}

void meter_mark_counters(CounterMark *mark) {
    MeterThread *thread = meter_current();
    *mark = (CounterMark){0};
    if (thread != NULL && thread->counts == NULL) {
        pthread_mutex_lock(&lock);
        open_locked(thread, COUNT_ON_REQUEST, false);
        pthread_mutex_unlock(&lock);
    }
    if (thread != NULL && thread->counts != NULL) {
        mark->tid = thread->tid;
        mark->mounted_at_cpu_ns = thread->mounted != NULL ? thread->mounted->at_mount.cpu_ns : 0;
        counters_read(&thread->counts->counters, mark->readings);
    }
}

void meter_count_since(const CounterMark *mark, int64_t counts[CONFIG_MAX_COUNTERS]) {
    CounterMark now;
    meter_mark_counters(&now);
    bool stayed =
        now.tid != 0 && now.tid == mark->tid && now.mounted_at_cpu_ns == mark->mounted_at_cpu_ns;
    for (size_t i = 0; i < counters_chosen(); i++) {
        counts[i] = stayed ? counter_between(mark->readings[i], now.readings[i]) : UNKNOWN;
    }
}
