/* Players: scopes that are paused except during a turn. */
#include "internal.h"

/* A hand-off that comes within this time is cheaper to spin for than to sleep for. */
#define SPIN_NS (30 * NS_PER_US)
/* How long a step waits for a pause that cannot land, as in native code. */
#define PAUSE_WAIT_NS (1200 * NS_PER_MS)
/* How often a step looks whether its own caller is to be stopped. */
#define STEPPER_LOOK_NS (5 * NS_PER_MS)

struct Turns {
    atomic_int news;
    atomic_bool host_sleeps;
    bool joined;
    bool yielded;
    bool ended;
    bool was_stopped;
    int64_t counted_cpu_ns;
    bool is_quick;  /* its last turn was short enough to spin for */
    bool is_steady; /* it is stepped again and again, with no other player between */
};

static const Turns *last_stepped;
static int cores;

void turns_notify(Account *first) {
    FOR_CHAIN(account, first) {
        Turns *turns = account->turns;
        if (turns != NULL) {
            turns->news++;
            if (turns->host_sleeps) {
                warden_wake_on_unlock(&turns->news);
            }
        }
    }
}

/* Waits without the lock until *word differs from `seen`. */
static void await_change(atomic_int *word, int seen, atomic_bool *sleeps, bool spins,
                         int64_t deadline_ns) {
    int64_t spin_until_ns = spins && cores > 1 ? os_now_ns() + SPIN_NS : 0;
    while (*word == seen && spin_until_ns != 0 && os_now_ns() < spin_until_ns) {
    }
    if (*word == seen) {
        *sleeps = true;
        os_wait(word, seen, deadline_ns);
        *sleeps = false;
    }
}

Account *turns_open_player(jobject owner, jobject threads_owner, Account *budget) {
    const Task *task = task_current();
    Turns *turns = calloc(1, sizeof *turns);
    int usable_cores = os_usable_cores();
    warden_lock();
    cores = usable_cores;
    Limits limits = scope_limits(budget);
    Account *outer = task != NULL ? task->account : NULL;
    Account *player = turns != NULL && (outer == NULL || outer->depth < MAX_SCOPE_DEPTH)
                          ? scope_new(NULL, budget, outer, &limits, instant_at(os_now_ns()))
                          : NULL;
    if (player != NULL) {
        player->is_task = player->was_paused = player->budget.takes_turns = true;
        player->turns = turns;
        account_retain(player); /* one reference for each owner */
    } else {
        free(turns);
    }
    warden_unlock();
    if (player == NULL) {
        return NULL;
    }
    bool is_tagged = account_tag(owner, player, TAG_STOPS_BIT);
    return account_tag(threads_owner, player, 0) && is_tagged ? player : NULL;
}

/* Called with the lock, which it gives up. Waits for as long as the verdict is to pause. */
static int park(JNIEnv *jni, Task *task, const Turns *turns) {
    if (task_verdict(task).want == WANT_PAUSE) {
        task_stand_down(jni, task);
    }
    task->parked = true;
    Verdict verdict = task_review(task, instant_at(os_now_ns()), true);
    turns_notify(task->account);
    while (verdict.want == WANT_PAUSE) {
        int seen = task->wake;
        bool spins = turns->is_steady;
        if (!spins) {
            fuse_quiet(&task->runner->fuse);
        }
        warden_unlock();
        jvm_rest_if_exiting();
        await_change(&task->wake, seen, &task->sleeps, spins, NEVER);
        warden_lock();
        verdict = task_verdict(task);
        if (verdict.want == WANT_PAUSE) {
            /* The reason may be a new one, with a due time that nobody else is there to keep. */
            verdict = task_review(task, instant_at(os_now_ns()), true);
        }
    }
    task->parked = false;
    Instant at = instant_at(os_now_ns());
    task_settle(task, task_read_own(task, at.now_ns));
    verdict = task_review(task, at, true);
    if (verdict.want == WANT_STOP) {
        return scope_throw_stop(jni, verdict);
    }
    warden_unlock();
    return SCOPE_OK;
}

int turns_join(JNIEnv *jni, Account *player, jobject hook) {
    jobject kept_hook = hook != NULL ? (*jni)->NewGlobalRef(jni, hook) : NULL;
    Task *task = task_for_self(jni);
    if (task == NULL) {
        warden_unlock();
        (*jni)->DeleteGlobalRef(jni, kept_hook);
        return SCOPE_NO_MEMORY;
    }
    task_settle(task, meter_read(task->runner->meter));
    guests_end_visit(task);
    task_move(task, player);
    task->is_helper = false;
    player->owner = task;
    player->hook = kept_hook;
    player->turns->joined = true;
    return park(jni, task, player->turns);
}

int turns_end_turn(JNIEnv *jni) {
    Task *task = task_current();
    warden_lock();
    Account *player = task != NULL ? task->account : NULL;
    while (player != NULL && player->turns == NULL) {
        player = player->outer;
    }
    if (player == NULL) {
        warden_unlock();
        return SCOPE_NOT_A_PLAYER;
    }
    task_settle(task, task_read_own(task, os_now_ns()));
    player->turns->yielded = true;
    budget_close_turn(&player->budget);
    account_advance(player, task, instant_at(os_now_ns()));
    return park(jni, task, player->turns);
}

void turns_end(Account *player, Task *reviewed, Instant at) {
    player->turns->ended = true;
    player->turns->was_stopped = player->cut_off.limit != LIMIT_NONE;
    /* No turn will come for its helpers. */
    budget_revoke(&player->budget);
    account_advance(player, reviewed, at);
    turns_notify(player);
}

void turns_leave(JNIEnv *jni, Account *player) {
    Task *task = task_current();
    warden_lock();
    bool is_inside = task != NULL && task->account == player;
    Instant at = is_inside ? scope_judge(task) : instant_at(os_now_ns());
    turns_end(player, task, at);
    if (is_inside) {
        scope_close(jni, task, at);
    } else {
        warden_unlock();
    }
}

static void count_restless(Task *task, void *count) {
    /* `resting` lags behind an order to run on. */
    bool rests = task->resting && task->ordered == WANT_PAUSE;
    *(int *)count += !task->parked && !rests && task->runner != NULL;
}

static bool is_at_rest(Account *player) {
    int restless = player->reserved_count - player->virtual_count + !player->turns->joined;
    account_each_task(player, count_restless, &restless);
    return restless == 0;
}

static bool is_being_stopped(Account *first) {
    FOR_CHAIN(account, first) {
        if (account_is_stopping(account)) {
            return true;
        }
    }
    return false;
}

/* False if the deadline or the caller's own stop came first. Wall time leaves out GC pauses. */
static bool await_turn_end(Account *player, int64_t wall_ns, Account *stepper) {
    Turns *turns = player->turns;
    Instant start = instant_at(os_now_ns());
    for (Instant at = start;; at = instant_at(os_now_ns())) {
        if (turns->ended ||
            (player->was_paused && !is_being_stopped(player) && is_at_rest(player))) {
            return true;
        }
        int64_t deadline_ns = start.now_ns + wall_ns + at.gc_pause_ns - start.gc_pause_ns;
        if (at.now_ns >= deadline_ns || is_being_stopped(stepper)) {
            return false;
        }
        if (stepper != NULL) {
            deadline_ns = min_int64(deadline_ns, at.now_ns + STEPPER_LOOK_NS);
        }
        int seen = turns->news;
        bool spins = turns->is_quick;
        warden_unlock();
        await_change(&turns->news, seen, &turns->host_sleeps, spins, deadline_ns);
        warden_lock();
    }
}

static TurnOutcome play_turn(Account *player, int64_t cpu_ns, int64_t wall_ns, Account *stepper,
                             Instant at) {
    Turns *turns = player->turns;
    turns->yielded = false;
    turns->is_steady = last_stepped == turns && turns->is_quick;
    last_stepped = turns;
    budget_open_turn(&player->budget, cpu_ns + player->named->budget.warmup_ns);
    account_advance(player, NULL, at);
    bool in_time = await_turn_end(player, wall_ns, stepper);
    bool is_blocked = false;
    if (!in_time && !player->was_paused && !player->named->was_paused && player->owner != NULL) {
        pid_t tid = player->owner->runner->meter->tid;
        warden_unlock();
        is_blocked = os_thread_is_asleep(tid);
        warden_lock();
    }
    at = instant_at(os_now_ns());
    if (!in_time || player->running_count > 1 || !turns->yielded) {
        account_settle(player, at);
    }
    budget_close_turn(&player->budget);
    account_advance(player, NULL, at);
    if (!in_time) {
        await_turn_end(player, PAUSE_WAIT_NS, stepper);
    }
    if (turns->ended) {
        return turns->was_stopped ? TURN_STOPPED : TURN_ENDED;
    }
    return is_being_stopped(player) ? TURN_STOPPED
           : turns->yielded         ? TURN_YIELDED
           : is_blocked             ? TURN_BLOCKED
                                    : TURN_PREEMPTED;
}

/* Whoever steps a player pays for the turn, so that a guest gains nothing by stepping another's. */
static void charge_stepper(Task *stepper, Account *player, const Spending *spending, Instant at) {
    FOR_CHAIN(account, stepper->account) {
        if (!account_on_chain(account, player)) {
            budget_charge(&account->budget, spending->cpu_ns, spending->alloc_bytes);
        }
    }
    task_review(stepper, at, true);
}

TurnOutcome turns_step(Account *player, int64_t cpu_ns, int64_t wall_ns, Spending *spending) {
    Task *stepper = task_current();
    warden_lock();
    bool is_paying = stepper != NULL && stepper->account != NULL;
    if (is_paying) {
        cpu_ns = min_int64(cpu_ns, task_remaining_ns(stepper));
    }
    Instant start = instant_at(os_now_ns());
    Spending before = spending_of(player, start);
    Account *payer = is_paying ? account_retain(stepper->account) : NULL;
    TurnOutcome outcome = play_turn(player, cpu_ns, wall_ns, payer, start);
    account_release(payer);
    Instant end = instant_at(os_now_ns());
    Spending after = spending_of(player, end);
    /* CPU is counted from the last turn's end, so that none falls between two turns. */
    *spending =
        (Spending){after.cpu_ns - player->turns->counted_cpu_ns, after.wall_ns - before.wall_ns,
                   after.gc_pause_ns - before.gc_pause_ns, after.alloc_bytes - before.alloc_bytes};
    player->turns->counted_cpu_ns = after.cpu_ns;
    player->turns->is_quick = outcome == TURN_YIELDED && spending->cpu_ns < 2 * SPIN_NS;
    if (is_paying) {
        charge_stepper(stepper, player, spending, end);
    }
    warden_unlock();
    return outcome;
}
