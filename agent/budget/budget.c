#include "budget.h"

/* Zeroing memory is the fastest way to allocate, and stays under this. */
#define ALLOC_BYTES_PER_CPU_NS 16
#define ALLOC_CHECK_MIN_NS (200 * NS_PER_US)
/* An idle budget with `refill` sleeps through its span ends, and this much CPU wakes it. */
#define WAKING_NS NS_PER_MS
#define GRAIN_NS (100 * NS_PER_US)

/* value * numerator / denominator, held to QUANTITY_MAX. */
static int64_t scale(int64_t value, int64_t numerator, int64_t denominator) {
    __extension__ __int128 result = (__int128)value * numerator / denominator;
    return result > QUANTITY_MAX ? QUANTITY_MAX : (int64_t)result;
}

static bool has_rate(const Budget *budget) {
    return budget->limits.rate_ppm != NO_LIMIT;
}

static int64_t quantum_ns(const Budget *budget) {
    return max_int64(1, scale(budget->limits.period_ns, budget->limits.rate_ppm, PPM_PER_CORE));
}

/* The share of a run that is earned back while it lasts. Past one half it is left out, so that a
 * pause is always long enough to be worth its cost. */
static int64_t earned_while_running_ppm(const Budget *budget) {
    return min_int64(budget->limits.rate_ppm, PPM_PER_CORE / 2);
}

/* Enough credit for one thread to run a whole quantum, so that a cycle lasts one period. */
static int64_t resume_credit_ns(const Budget *budget) {
    return max_int64(1, scale(quantum_ns(budget), PPM_PER_CORE - earned_while_running_ppm(budget),
                              PPM_PER_CORE));
}

void budget_init(Budget *budget, const Limits *limits) {
    *budget = (Budget){.limits = *limits, .span_end_ns = NEVER};
}

static void restart_rate_and_span(Budget *budget, Instant at) {
    budget->advanced_ns = at.now_ns;
    budget->credit_ns = has_rate(budget) ? resume_credit_ns(budget) : 0;
    budget->unpaid_ns = 0;
    budget->throttled = false;
    bool refills = budget->limits.refill_ns != NO_LIMIT;
    budget->span_end_ns = refills ? at.now_ns + budget->limits.refill_ns : NEVER;
}

void budget_start(Budget *budget, Instant at) {
    budget->started = true;
    budget->start = at;
    restart_rate_and_span(budget, at);
}

void budget_set_limits(Budget *budget, const Limits *limits, Instant at) {
    bool begins_to_refill = budget->limits.refill_ns == NO_LIMIT && limits->refill_ns != NO_LIMIT;
    budget->limits = *limits;
    if (begins_to_refill) {
        budget->span_cpu_ns = 0;
        budget->span_alloc_bytes = 0;
    }
    if (budget->started) {
        restart_rate_and_span(budget, at);
    }
}

void budget_charge(Budget *budget, int64_t cpu_ns, int64_t alloc_bytes) {
    budget->cpu_total_ns += cpu_ns;
    budget->alloc_total_bytes += alloc_bytes;
    if (!budget->started) {
        return;
    }
    int64_t free_ns = min_int64(cpu_ns, budget->warmup_ns);
    budget->warmup_ns -= free_ns;
    budget->span_cpu_ns += cpu_ns - free_ns;
    budget->unpaid_ns += cpu_ns - free_ns;
    budget->turn_left_ns -= cpu_ns;
    budget->span_alloc_bytes += alloc_bytes;
}

static void earn_credit(Budget *budget, int64_t elapsed_ns) {
    int64_t rate_ppm = budget->limits.rate_ppm;
    int64_t millionths = budget->credit_millionths + elapsed_ns % PPM_PER_CORE * rate_ppm;
    int64_t earned_ns = scale(elapsed_ns / PPM_PER_CORE, rate_ppm, 1) + millionths / PPM_PER_CORE;
    budget->credit_millionths = millionths % PPM_PER_CORE;
    budget->credit_ns = min_int64(budget->credit_ns + earned_ns, QUANTITY_MAX);
}

static void advance_rate(Budget *budget, int64_t elapsed_ns) {
    int64_t quantum = quantum_ns(budget);
    int64_t gap_ns = elapsed_ns - budget->unpaid_ns;
    if (budget->throttled) {
        budget->throttled_total_ns += elapsed_ns;
    } else if (gap_ns > 2 * budget->limits.period_ns) {
        /* Idle time banks nothing extra. A shorter gap is more likely a wait for a core. */
        earn_credit(budget, gap_ns);
        budget->credit_ns = min_int64(budget->credit_ns, resume_credit_ns(budget));
        elapsed_ns -= gap_ns;
    }
    earn_credit(budget, elapsed_ns);
    budget->credit_ns = min_int64(budget->credit_ns - budget->unpaid_ns, quantum);
    /* Pausing a little early saves a second look; the credit is kept for the next run. */
    int64_t resume_ns = resume_credit_ns(budget);
    budget->throttled = budget->credit_ns < (budget->throttled ? resume_ns : resume_ns / 4 + 1);
}

/* Overshoot is debt against the next spans, unless nothing held the account back. */
static int64_t carry_over(const Budget *budget, int64_t used, int64_t allowed, int64_t spans) {
    if (allowed == NO_LIMIT || budget->limits.action != ACTION_STOP) {
        return 0;
    }
    return max_int64(0, used - scale(allowed, spans, 1));
}

static void refill(Budget *budget, int64_t now_ns) {
    const Limits *limits = &budget->limits;
    int64_t spans = (now_ns - budget->span_end_ns) / limits->refill_ns + 1;
    budget->span_end_ns += spans * limits->refill_ns;
    budget->span_cpu_ns = carry_over(budget, budget->span_cpu_ns, limits->cpu_ns, spans);
    budget->span_alloc_bytes =
        carry_over(budget, budget->span_alloc_bytes, limits->alloc_bytes, spans);
}

static int64_t wall_used_ns(const Budget *budget, Instant at) {
    return at.now_ns - budget->start.now_ns - (at.gc_pause_ns - budget->start.gc_pause_ns);
}

static Breach find_breach(const Budget *budget, Instant at) {
    const Limits *limits = &budget->limits;
    if (budget->span_cpu_ns >= limits->cpu_ns && budget->warmup_ns == 0) {
        return (Breach){LIMIT_CPU, limits->cpu_ns, budget->span_cpu_ns};
    }
    if (budget->span_alloc_bytes >= limits->alloc_bytes) {
        return (Breach){LIMIT_ALLOC, limits->alloc_bytes, budget->span_alloc_bytes};
    }
    if (wall_used_ns(budget, at) >= limits->wall_ns) {
        return (Breach){LIMIT_WALL, limits->wall_ns, wall_used_ns(budget, at)};
    }
    return (Breach){LIMIT_NONE, 0, 0};
}

void budget_advance(Budget *budget, Instant at) {
    if (!budget->started) {
        return;
    }
    at.now_ns = max_int64(at.now_ns, budget->advanced_ns);
    if (has_rate(budget)) {
        advance_rate(budget, at.now_ns - budget->advanced_ns);
    }
    budget->unpaid_ns = 0;
    budget->advanced_ns = at.now_ns;
    if (at.now_ns >= budget->span_end_ns) {
        refill(budget, at.now_ns);
    }
    if (budget->breach.limit != LIMIT_REQUEST) {
        Breach found = find_breach(budget, at);
        /* The first breach is the one to report, with the figures that it had then. */
        if (found.limit == LIMIT_NONE || budget->breach.limit == LIMIT_NONE) {
            budget->breach = found;
        }
    }
}

void budget_revoke(Budget *budget) {
    if (budget->breach.limit == LIMIT_NONE) {
        budget->breach = (Breach){LIMIT_REQUEST, 0, budget->cpu_total_ns};
    }
}

void budget_open_turn(Budget *budget, int64_t allowance_ns) {
    budget->in_turn = true;
    budget->turn_left_ns = min_int64(budget->turn_left_ns, 0) + allowance_ns;
}

void budget_close_turn(Budget *budget) {
    budget->in_turn = false;
    budget->turn_left_ns = min_int64(budget->turn_left_ns, 0);
}

bool budget_is_paused(const Budget *budget) {
    return budget->throttled ||
           (budget->takes_turns && (!budget->in_turn || budget->turn_left_ns <= 0));
}

int64_t budget_remaining_ns(const Budget *budget) {
    int64_t remaining_ns = NO_LIMIT;
    if (budget->started && budget->limits.cpu_ns != NO_LIMIT) {
        remaining_ns = budget->limits.cpu_ns - budget->span_cpu_ns + budget->warmup_ns;
    }
    if (budget->takes_turns) {
        remaining_ns = min_int64(remaining_ns, budget->turn_left_ns);
    }
    return max_int64(remaining_ns, 0);
}

static bool span_is_idle(const Budget *budget) {
    return budget->span_cpu_ns == 0 && budget->span_alloc_bytes == 0;
}

int64_t budget_headroom_ns(const Budget *budget) {
    if (!budget->started) {
        return NO_LIMIT;
    }
    int64_t headroom_ns = budget_remaining_ns(budget);
    if (headroom_ns == 0) {
        headroom_ns = NO_LIMIT; /* already spent: more use changes nothing */
    }
    if (budget->span_alloc_bytes < budget->limits.alloc_bytes &&
        budget->limits.alloc_bytes != NO_LIMIT) {
        int64_t left_bytes = budget->limits.alloc_bytes - budget->span_alloc_bytes;
        headroom_ns = min_int64(headroom_ns,
                                max_int64(left_bytes / ALLOC_BYTES_PER_CPU_NS, ALLOC_CHECK_MIN_NS));
    }
    if (budget->span_end_ns != NEVER && span_is_idle(budget)) {
        headroom_ns = min_int64(headroom_ns, WAKING_NS);
    }
    if (has_rate(budget) && !budget->throttled) {
        int64_t run_ns =
            scale(budget->credit_ns, PPM_PER_CORE, PPM_PER_CORE - earned_while_running_ppm(budget));
        headroom_ns = min_int64(headroom_ns, max_int64(min_int64(run_ns, quantum_ns(budget)), 1) +
                                                 budget->warmup_ns);
    }
    return headroom_ns;
}

int64_t budget_grain_ns(const Budget *budget) {
    /* A rate carries its error as debt, so it can afford coarse steps. */
    int64_t grain_ns = has_rate(budget) ? quantum_ns(budget) / 2 : GRAIN_NS;
    return max_int64(GRAIN_NS, min_int64(grain_ns, budget_remaining_ns(budget) / 8));
}

int64_t budget_due_ns(const Budget *budget, Instant at) {
    int64_t due_ns = NEVER;
    if (!budget->started) {
        return due_ns;
    }
    if (budget->limits.wall_ns != NO_LIMIT && wall_used_ns(budget, at) < budget->limits.wall_ns) {
        due_ns = at.now_ns + budget->limits.wall_ns - wall_used_ns(budget, at);
    }
    if (!span_is_idle(budget)) {
        due_ns = min_int64(due_ns, budget->span_end_ns);
    }
    if (budget->throttled) {
        int64_t missing_ns = resume_credit_ns(budget) - budget->credit_ns;
        int64_t wait_ns = scale(missing_ns, PPM_PER_CORE, budget->limits.rate_ppm) + 1;
        due_ns = min_int64(due_ns, budget->advanced_ns + wait_ns);
    }
    return due_ns;
}

const char *limit_name(LimitKind limit) {
    static const char *const NAMES[] = {
        [LIMIT_NONE] = "",       [LIMIT_CPU] = "cpu",         [LIMIT_WALL] = "wall",
        [LIMIT_ALLOC] = "alloc", [LIMIT_REQUEST] = "request",
    };
    return NAMES[limit];
}
