/* The policy: readings in, verdicts out. It has no clock and knows no JVM.
 *
 * Ownership: a Budget is a plain value. Locks: the caller's. Failure: none. */
#ifndef CPUWARDEN_BUDGET_H
#define CPUWARDEN_BUDGET_H

#include "limits_spec.h"

#include <stdbool.h>

#define NEVER INT64_MAX

typedef enum { LIMIT_NONE, LIMIT_CPU, LIMIT_WALL, LIMIT_ALLOC, LIMIT_REQUEST } LimitKind;

typedef struct {
    int64_t now_ns;
    int64_t gc_pause_ns; /* all pauses so far; they do not count against `wall` */
} Instant;

typedef struct {
    LimitKind limit; /* LIMIT_NONE while nothing is spent */
    int64_t allowed;
    int64_t used;
} Breach;

typedef struct {
    Limits limits;
    bool started; /* until then CPU is counted, but not against the limits */
    Instant start;
    int64_t advanced_ns;
    int64_t cpu_total_ns;
    int64_t alloc_total_bytes;
    int64_t warmup_ns; /* what is left of the one-off allowance */

    int64_t span_end_ns; /* the next refill, or NEVER */
    int64_t span_cpu_ns;
    int64_t span_alloc_bytes;
    Breach breach;

    int64_t credit_ns; /* negative is debt */
    int64_t credit_millionths;
    int64_t unpaid_ns; /* charged since the last advance */
    bool throttled;
    int64_t throttled_total_ns;

    bool takes_turns;
    bool in_turn;
    int64_t turn_left_ns; /* negative is debt */
} Budget;

static inline int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_int64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

void budget_init(Budget *budget, const Limits *limits);
void budget_start(Budget *budget, Instant at);

/* Changes the limits and keeps what has been spent. */
void budget_set_limits(Budget *budget, const Limits *limits, Instant at);

/* Adds use since the last advance. Charge every thread before advancing past span_end_ns, or its
 * use lands in the wrong span. */
void budget_charge(Budget *budget, int64_t cpu_ns, int64_t alloc_bytes);

/* Lets time pass, and brings `breach` and `throttled` up to date. */
void budget_advance(Budget *budget, Instant at);

/* Spends the budget for good, whatever it has left. */
void budget_revoke(Budget *budget);

/* Overshoot from earlier turns comes off the allowance; what a turn leaves unused is lost. */
void budget_open_turn(Budget *budget, int64_t allowance_ns);
void budget_close_turn(Budget *budget);

bool budget_is_paused(const Budget *budget);

/* CPU left before a CPU total or the turn is spent, or NO_LIMIT. */
int64_t budget_remaining_ns(const Budget *budget);

/* CPU that may be used before the next advance, or NO_LIMIT. Always above zero. */
int64_t budget_headroom_ns(const Budget *budget);

/* The least CPU worth giving each of several threads: less would cost more than it gains. */
int64_t budget_grain_ns(const Budget *budget);

/* When time alone changes something, or NEVER. An idle budget without `wall` is never due. */
int64_t budget_due_ns(const Budget *budget, Instant at);

const char *limit_name(LimitKind limit);

#endif
