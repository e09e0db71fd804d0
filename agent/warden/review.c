/* From readings to verdicts and fuses.
 *
 * Each running task holds a lease: CPU that it may use before the next look. An account's leases
 * add up to no more than its headroom, except that none is smaller than a grain. */
#include "internal.h"

/* Where a fuse cannot be had or trusted, the task's clock is watched, but no faster than this. */
#define POLL_RUNNING_NS NS_PER_MS
#define POLL_DORMANT_NS (20 * NS_PER_MS)

static bool is_enforced(const Account *account) {
    return !account->dry_run;
}

static Action action_of(const Account *account) {
    bool requested = account->budget.breach.limit == LIMIT_REQUEST;
    return requested ? ACTION_STOP : account->budget.limits.action;
}

bool account_cuts_off(const Account *account) {
    return account->budget.breach.limit == LIMIT_REQUEST ||
           (is_enforced(account) && action_of(account) != ACTION_LOG);
}

bool account_is_stopping(const Account *account) {
    return account->is_doomed || (account->breach_serial != 0 && account_cuts_off(account) &&
                                  action_of(account) == ACTION_STOP);
}

Verdict task_verdict(Task *task) {
    Verdict verdict = {WANT_RUN, NULL};
    FOR_CHAIN(account, task->account) {
        if (account->breach_serial == 0 && !account->is_doomed && !account->was_paused) {
            continue;
        }
        bool interrupts = account->breach_serial != 0 && is_enforced(account) &&
                          action_of(account) == ACTION_INTERRUPT;
        if ((interrupts || account_is_stopping(account)) && scope_->is_task &&
            scope_->cut_off.limit == LIMIT_NONE) {
            scope_->cut_off = account->budget.breach;
            scope_->is_doomed = !interrupts;
        }
        if (account_is_stopping(account)) {
            verdict = (Verdict){WANT_STOP, account};
        } else if (interrupts && account->breach_serial > task->interrupted_serial &&
                   verdict.want != WANT_STOP) {
            verdict = (Verdict){WANT_INTERRUPT, account};
        } else if (account->was_paused && verdict.want == WANT_RUN) {
            verdict = (Verdict){WANT_PAUSE, account};
        }
    }
    return verdict;
}

void task_nudge(Task *task) {
    if (task->parked) {
        task->wake++;
        if (task->sleeps) {
            warden_wake_on_unlock(&task->wake);
        }
    } else {
        enforcers_schedule(task, 1);
    }
}

typedef struct {
    Task *reviewed;
    bool spent;
} Nudge;

/* An unmounted thread notices a pause when it mounts. */
static void nudge_other(Task *task, void *context) {
    const Nudge *nudge = context;
    if (task != nudge->reviewed &&
        (task->runner != NULL || task->ordered != WANT_RUN || nudge->spent)) {
        task_nudge(task);
    }
}

static void announce_breach(Account *account, Task *task) {
    const Limits *limits = &account->budget.limits;
    EventRow row = event_about(EVENT_EXCEEDED, account, task);
    int64_t id = events_add(row);
    if (is_enforced(account) && action_of(account) == ACTION_EXIT) {
        enforcers_request_exit(limits->exit_code);
    }
    if (task != NULL) {
        task->note_id = id;
        if (!account_is_stopping(account)) {
            enforcers_schedule(task, 1);
        }
    }
}

static void announce_dry_pause(Account *account, const Task *task) {
    const Limits *limits = &account->budget.limits;
    EventRow row = event_about(EVENT_EXCEEDED, account, task);
    row.limit = "rate";
    row.allowed = (int64_t)((double)limits->period_ns * (double)limits->rate_ppm / PPM_PER_CORE);
    row.used = row.allowed - min_int64(account->budget.credit_ns, 0);
    events_add(row);
    account->said_rate = true;
}

void account_advance(Account *account, Task *reviewed, Instant at) {
    static unsigned last_serial;
    Budget *budget = &account->budget;
    budget_advance(budget, at);
    bool spent = budget->breach.limit != LIMIT_NONE;
    bool paused = budget_is_paused(budget) && (is_enforced(account) || budget->takes_turns);
    if (budget->throttled && !is_enforced(account) && !account->said_rate) {
        announce_dry_pause(account, reviewed);
    }
    if (spent == (account->breach_serial != 0) && paused == account->was_paused) {
        return;
    }
    account->was_paused = paused;
    if (spent && account->breach_serial == 0) {
        account->breach_serial = ++last_serial;
        if (budget->breach.limit != LIMIT_REQUEST) {
            announce_breach(account, reviewed);
        }
    } else if (!spent) {
        account->breach_serial = 0;
    }
    account_mark_dirty(account->named);
    Nudge nudge = {reviewed, spent};
    account_each_task(account, nudge_other, &nudge);
}

void task_release_lease(Task *task) {
    FOR_CHAIN(account, task->lease_ns != 0 ? task->account : NULL) {
        account->promised_ns -= task->lease_ns;
    }
    task->lease_ns = 0;
}

/* A busy task takes half of what is left, and any other a small part, to notice it waking. */
static int64_t share_of(const Account *account, bool is_busy) {
    int64_t headroom_ns = budget_headroom_ns(&account->budget);
    if (account->running_count <= 1 || headroom_ns == NO_LIMIT) {
        return headroom_ns;
    }
    int64_t share_ns = (headroom_ns - account->promised_ns) / 2;
    if (!is_busy) {
        share_ns = min_int64(share_ns, headroom_ns / 4 / account->running_count);
    }
    return max_int64(share_ns, min_int64(budget_grain_ns(&account->budget), headroom_ns));
}

/* While an enforcer is at work and nothing new is planned, the time that it set stands. */
static void set_overdue(Task *task, int64_t left_ns, Instant at) {
    if (left_ns == NEVER && task->acting) {
        return;
    }
    /* CPU time cannot outrun the wall clock. */
    bool by_wall = task->due_ns != NEVER && task->due_ns - at.now_ns < left_ns;
    left_ns = by_wall ? max_int64(task->due_ns - at.now_ns, 0) : left_ns;
    int64_t cpu_ns = task->runner->charged.cpu_ns;
    fuse_set_overdue(&task->runner->fuse,
                     left_ns != NEVER ? cpu_ns + left_ns + UNREACHED_NS : NEVER, by_wall);
}

void task_arm(Task *task, Instant at, FuseMode mode) {
    Runner *runner = task->runner;
    if (runner == NULL) {
        return;
    }
    int64_t left_ns = task->lease_ns != 0 ? task->lease_ns : NEVER;
    if (task->look_at_cpu_ns != NEVER) {
        left_ns = min_int64(left_ns, task->look_at_cpu_ns - task->cpu_ns);
    }
    set_overdue(task, left_ns, at);
    if (task->sample_at_cpu_ns != NEVER && task->sample_at_cpu_ns - task->cpu_ns < left_ns) {
        /* A sample can wait for a tick, unless a limit is as near as that. */
        bool is_casual = left_ns > 20 * NS_PER_MS && task->cpu_ns >= task->hot_until_cpu_ns;
        mode = is_casual ? FUSE_COARSE : mode;
        left_ns = task->sample_at_cpu_ns - task->cpu_ns;
    }
    int64_t cpu_ns = runner->charged.cpu_ns;
    bool is_set = fuse_set(&runner->fuse, left_ns != NEVER ? cpu_ns + left_ns : NEVER, cpu_ns,
                           at.now_ns, mode);
    bool evades =
        task->evades_fuses || (task->account != NULL && task->account->named->evades_fuses);
    if (left_ns != NEVER && (!is_set || evades)) {
        int64_t floor_ns = mode == FUSE_RUNNING ? POLL_RUNNING_NS : POLL_DORMANT_NS;
        enforcers_schedule(task, at.now_ns + max_int64(left_ns, floor_ns));
    }
}

static Verdict plan(Task *task, Instant at, bool is_running, bool is_busy) {
    Verdict verdict = task_verdict(task);
    int64_t lease_ns = NO_LIMIT;
    int64_t due_ns = task->look_at_ns;
    FOR_CHAIN(account, task->account) {
        lease_ns = min_int64(lease_ns, share_of(account, is_busy));
        if (is_enforced(account) || !account->budget.throttled) {
            due_ns = min_int64(due_ns, budget_due_ns(&account->budget, at));
        }
    }
    if (lease_ns != NO_LIMIT && verdict.want == WANT_RUN && task->runner != NULL && !task->parked) {
        task->lease_ns = min_int64(lease_ns, QUANTITY_MAX / 1024 / 1024);
        FOR_CHAIN(account, task->account) {
            account->promised_ns += task->lease_ns;
        }
    }
    is_running |= task->cpu_ns > task->planned_at_cpu_ns;
    task->planned_at_cpu_ns = task->cpu_ns;
    bool needs_order = verdict.want != task->ordered && !task->parked && !task->acting &&
                       (task->runner != NULL || verdict.want != WANT_PAUSE);
    if (needs_order || due_ns != NEVER) {
        enforcers_schedule(task, needs_order ? max_int64(task->retry_at_ns, 1) : due_ns);
    }
    task_arm(task, at, is_running ? FUSE_RUNNING : FUSE_DORMANT);
    return verdict;
}

typedef struct {
    Task *reviewed;
    Instant at;
} Round;

static void settle_other(Task *task, void *context) {
    if (task != ((Round *)context)->reviewed && task->runner != NULL) {
        task_settle(task, meter_read(task->runner->meter));
        task_release_lease(task);
    }
}

static void plan_other(Task *task, void *context) {
    const Round *round = context;
    /* An unmounted thread holds no lease, but a change of limits can give it a due time. */
    if (task != round->reviewed && (task->runner != NULL || round->reviewed == NULL)) {
        FOR_CHAIN(account, task->account) {
            account_advance(account, task, round->at);
        }
        plan(task, round->at, false, false);
    }
}

static void take_back_leases(Account *account, Round round) {
    account_each_task(account, settle_other, &round);
    account->gathered_at_cpu_ns = account->budget.cpu_total_ns;
    account_advance(account, round.reviewed, round.at);
    account_each_task(account, plan_other, &round);
}

void account_settle(Account *account, Instant at) {
    take_back_leases(account, (Round){NULL, at});
}

/* Whether others hold leases that are better read now: at a refill, or when they leave this task
 * too little. */
static bool needs_every_reading(Account *account, Task *task, Instant at) {
    if (account->running_count <= (task->runner != NULL)) {
        account_advance(account, task, at);
        return false;
    }
    if (at.now_ns >= account->budget.span_end_ns) {
        return true;
    }
    account_advance(account, task, at);
    int64_t headroom_ns = budget_headroom_ns(&account->budget);
    int64_t used_since_ns = account->budget.cpu_total_ns - account->gathered_at_cpu_ns;
    return task->runner != NULL && headroom_ns != NO_LIMIT &&
           used_since_ns >= min_int64(budget_grain_ns(&account->budget), headroom_ns) &&
           account->promised_ns > headroom_ns - headroom_ns / 8;
}

Verdict task_review(Task *task, Instant at, bool is_running) {
    bool is_busy = task->lease_ns != 0 && task->cpu_ns - task->planned_at_cpu_ns >= task->lease_ns;
    task_release_lease(task);
    FOR_CHAIN(account, task->account) {
        if (needs_every_reading(account, task, at)) {
            take_back_leases(account, (Round){task, at});
        }
    }
    return plan(task, at, is_running, is_busy);
}
