/* The latest dump of a run that may still be going on, as the lines of a table. */
#ifndef CPUWARDEN_VIEW_LIVE_H
#define CPUWARDEN_VIEW_LIVE_H

#include "run_rows.h"

typedef enum { VIEW_THREADS, VIEW_POOLS, VIEW_ACCOUNTS, VIEW_COUNT } View;
typedef enum { SORT_CPU, SORT_TOTAL, SORT_ALLOC, SORT_NAME, SORT_COUNT } Sort;

typedef struct {
    View view;
    Sort sort;
    char filter[64];
} Selection;

/* A thread, pool or account. */
typedef struct {
    int64_t uptime_ms; /* of the dump that the next three are from */
    int64_t cpu_ns;
    int64_t throttled_ns;
    int64_t alloc_bytes;
    int64_t cpu_total_ns;
    int64_t cpu_limit_ns;
    int64_t id_or_threads; /* a thread's id, or how many threads a pool or account has */
    char kind[WORD_BYTES];
    char state[WORD_BYTES];
    char name[NAME_BYTES + 1];
    char pool[NAME_BYTES + 1];
    char account[NAME_BYTES + 1];
} Line;

typedef struct {
    RunReader reader;
    bool row_is_waiting; /* for jvm.csv to say that its dump is complete */
} Follower;

typedef struct {
    Facts facts;
    Breakdown dump;
    Moment at; /* UNKNOWN before the first dump */
    RunReader jvm;
    Follower threads;
    Follower budgets;
    Tally lines[VIEW_COUNT]; /* each entry's `extra` is a Line */
} Live;

/* live_close is due even if this fails. */
bool live_open(Live *live, int folder_fd, Reason *reason);

/* Reads what has been written since the last call. */
bool live_update(Live *live, Reason *reason);

/* The lines that match, in order. The caller frees the array, and the lines last until the next
 * update. NULL when out of memory. */
const Line **live_select(const Live *live, const Selection *selection, size_t *count);
void live_close(Live *live);

#endif
