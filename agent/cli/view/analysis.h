/* A run folder, streamed into sums and time series of bounded size. */
#ifndef CPUWARDEN_VIEW_ANALYSIS_H
#define CPUWARDEN_VIEW_ANALYSIS_H

#include "run_rows.h"

enum { MAX_CHART_STEPS = 2000, MAX_EVENTS = 500, MAX_METHODS = 50 };

typedef enum { BOUND_NONE, BOUND_AFTER_START, BOUND_BEFORE_END, BOUND_CLOCK } BoundType;

typedef struct {
    BoundType type;
    int64_t ms;
} Bound;

typedef struct {
    Bound since;
    Bound until;
    int64_t step_ms; /* 0: chosen to fit a chart */
    bool charts;     /* keep a series for each pool and account */
    bool breakdown_only;
    bool progress; /* on stderr */
} Query;

typedef struct {
    Breakdown sums; /* wall_ns is 0 if no dump fell in this step */
    Moment end;
} Step;

/* The `extra` of an entry in Analysis.threads. */
typedef struct {
    int64_t thread_id;
    char kind[WORD_BYTES];
    char name[NAME_BYTES + 1];
} ThreadFacts;

/* The `extra` of an entry in Analysis.pools. */
typedef struct {
    char kind[WORD_BYTES];
    float cpu_ns[]; /* for each step, with Query.charts */
} PoolFacts;

/* The `extra` of an entry in Analysis.accounts. Limits are those of its latest row. */
typedef struct {
    int64_t cpu_total_ns;
    int64_t rate_limit_hundredths;
    int64_t refill_ns;
    float cpu_ns[];
} AccountFacts;

typedef struct {
    int64_t uptime_ms;
    char type[WORD_BYTES];
    char action[WORD_BYTES];
    char limit[WORD_BYTES];
    char account[NAME_BYTES + 1];
    char thread[NAME_BYTES + 1];
    int64_t allowed;
    int64_t used;
    char *detail;
} Event;

typedef struct {
    int64_t self_cpu_ns;
    int64_t total_cpu_ns;
    char account[NAME_BYTES + 1];
    char name[NAME_BYTES + 1];
} Method;

typedef struct {
    Facts facts;
    Breakdown total;
    int64_t origin_unix_ms; /* when the uptime was 0 */
    int64_t from_ms;        /* the uptimes that the chosen dumps cover */
    int64_t to_ms;
    Step *steps;
    size_t step_count;

    /* Each is sorted by CPU. */
    Tally threads;
    Tally pools;
    Tally accounts;
    int64_t threads_cpu_ns; /* what their shares are of */

    int64_t event_counts[EVENT_TYPE_COUNT];
    Event events[MAX_EVENTS]; /* the first few of each account */
    size_t event_count;
    Method methods[MAX_METHODS];
    size_t method_count;
    int64_t sampled_cpu_ns;

    Reason notes[2 * TABLE_COUNT]; /* what is missing from the figures */
    size_t note_count;
} Analysis;

/* NULL on failure. */
Analysis *analysis_read(int folder_fd, const Query *query, Reason *reason);
void analysis_free(Analysis *analysis);

#endif
