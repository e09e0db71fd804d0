/* Budgets of the Java API, and the tasks that run under them. */
#include "internal.h"

/* Such a caller must not move the bill for its code to a budget of its own making. */
static bool is_guest_calling(void) {
    const Task *task = task_current();
    FOR_CHAIN(account, task != NULL ? task->account : NULL) {
        if (account->named->claimed_loader != 0) {
            return true;
        }
    }
    return false;
}

Account *scopes_open_budget(JNIEnv *jni, jobject owner, const char *name, const Limits *limits,
                            int64_t warmup_ns, jobject guest_loader) {
    jlong loader_id = loader_chain(jni, guest_loader).ids[0];
    GuestSet *guest = loader_id != 0 ? guest_set_new(&(StringList){0}, loader_id) : NULL;
    warden_lock();
    Account *account = loader_id == 0 || guest != NULL ? account_new(name, NULL, limits) : NULL;
    if (account != NULL) {
        RuleSet *rules = rules_retain();
        account->dry_run = rules->config->dry_run;
        rules_release(rules);
        account->is_api = true;
        account->guest = guest_set_retain(guest);
        account->budget.warmup_ns = warmup_ns;
        budget_start(&account->budget, instant_at(os_now_ns()));
        /* The class path holds the host too, which must not be charged as a visitor. */
        if (loader_id != 0 && loader_id != loader_of_class_path() && !is_guest_calling()) {
            guests_claim_loader(account, loader_id);
        }
    }
    bool has_claim = account != NULL && account->claimed_loader != 0;
    warden_unlock();
    guest_set_release(guest);
    if (has_claim && sampling_widen(SAMPLE_ALL)) {
        reporter_enrol(jni);
    }
    return account != NULL && account_tag(owner, account, 0) ? account : NULL;
}

Spending spending_of(const Account *account, Instant at) {
    const Budget *budget = &account->budget;
    return (Spending){budget->cpu_total_ns, at.now_ns - budget->start.now_ns,
                      at.gc_pause_ns - budget->start.gc_pause_ns, budget->alloc_total_bytes};
}

Spending scopes_spending(Account *budget) {
    warden_lock();
    Instant at = instant_at(os_now_ns());
    account_settle(budget, at);
    Spending spending = spending_of(budget, at);
    warden_unlock();
    return spending;
}

void scope_revoke(Account *scope, Instant at) {
    if (!account_is_stopping(scope)) {
        scope->breach_serial = 0; /* a breach with a milder action gives way */
        scope->budget.breach.limit = scope->cut_off.limit = LIMIT_NONE;
    }
    budget_revoke(&scope->budget);
    account_advance(scope, NULL, at);
    turns_notify(scope);
}

void scopes_stop(Account *account, bool close) {
    warden_lock();
    Instant at = instant_at(os_now_ns());
    if (account->named != account) {
        scope_revoke(account, at);
    }
    for (Account *scope = account->drawers; scope != NULL; scope = scope->drawer_next) {
        scope_revoke(scope, at);
    }
    if (close && !account->is_closed) {
        account->is_closed = true;
        guests_forget(account);
        if (account->has_rows) {
            account_mark_dirty(account);
        }
    }
    warden_unlock();
}

int scope_throw_stop(JNIEnv *jni, Verdict verdict) {
    char reason[REASON_BYTES];
    account_stop_reason(verdict.source, NULL, reason);
    warden_unlock();
    enforce_throw(jni, reason, true);
    return SCOPE_OUTER_SPENT;
}

Limits scope_limits(const Account *budget) {
    Limits limits = LIMITS_DEFAULT;
    limits.action = budget->budget.limits.action;
    limits.exit_code = budget->budget.limits.exit_code;
    limits.grace_ns = budget->budget.limits.grace_ns;
    return limits;
}

/* What keeps a task from starting under `budget`: see scope_enter. */
static int64_t admission(Task *task, Account *budget, Instant at) {
    if (at.now_ns >= budget->budget.span_end_ns) {
        account_settle(budget, at);
    }
    account_advance(budget, NULL, at);
    if (budget->is_closed) {
        return SCOPE_CLOSED;
    }
    if (budget->breach_serial != 0 && account_cuts_off(budget)) {
        task->last_spending = (Spending){0};
        return budget->budget.breach.limit;
    }
    /* Short tasks would be over before any pause could land. */
    if (budget->was_paused && !account_on_chain(budget, task->account)) {
        return -max_int64(budget_due_ns(&budget->budget, at) - at.now_ns, 1);
    }
    return task->account != NULL && task->account->depth >= MAX_SCOPE_DEPTH ? SCOPE_TOO_DEEP
                                                                            : SCOPE_OK;
}

static int64_t open_scope(Task *task, Account *budget, const Limits *limits, jobject hook,
                          Instant at) {
    int64_t result = admission(task, budget, at);
    if (result != SCOPE_OK) {
        return result;
    }
    Account *scope = scope_new(&task->spare_scope, budget, task->account, limits, at);
    if (scope == NULL) {
        return SCOPE_NO_MEMORY;
    }
    scope->is_task = true;
    scope->owner = task;
    scope->hook = hook;
    scope->budget.warmup_ns = budget->budget.warmup_ns;
    task_move(task, scope);
    scope->references--;
    return SCOPE_OK;
}

int64_t scope_enter(JNIEnv *jni, Account *budget, int64_t cpu_ns, int64_t wall_ns, jobject hook) {
    jobject kept_hook = hook != NULL ? (*jni)->NewGlobalRef(jni, hook) : NULL;
    Task *task = task_for_self(jni);
    int64_t result = SCOPE_NO_MEMORY;
    int ticket = 0;
    Verdict outer = {WANT_RUN, NULL};
    if (task != NULL) {
        sampling_confirm_visit(jni, task);
        Instant at = instant_at(os_now_ns());
        task_settle(task, task_read_own(task, at.now_ns));
        outer = task_verdict(task);
        if (outer.want != WANT_STOP) {
            Limits limits = scope_limits(budget);
            limits.cpu_ns = cpu_ns;
            limits.wall_ns = wall_ns;
            /* A guest on a shared thread pays for its tasks too, so a visit stays open beneath. */
            bool was_visiting = task->visiting;
            result = open_scope(task, budget, &limits, kept_hook, at);
            if (result == SCOPE_OK) {
                task->account->resumes_visit = was_visiting;
                task->visiting = false;
                ticket = SCOPE_ENTERED + task->account->depth;
            }
            task_review(task, at, true);
        }
    }
    if (outer.want == WANT_STOP) {
        result = scope_throw_stop(jni, outer);
    } else {
        warden_unlock();
    }
    if (result != SCOPE_OK && kept_hook != NULL) {
        (*jni)->DeleteGlobalRef(jni, kept_hook);
    }
    return result == SCOPE_OK ? ticket : result;
}

/* Called with the lock, which it gives up. */
int scope_close(JNIEnv *jni, Task *task, Instant at) {
    Account *scope = task->account;
    LimitKind limit = scope->cut_off.limit;
    jobject hook = scope->hook;
    scope->owner = NULL;
    scope->hook = NULL;
    task->last_spending = spending_of(scope, at);
    task->visiting = scope->resumes_visit;
    task_leave_scope(task);
    /* An order that the accounts further out give too goes on, or calls could shake it off. */
    if (task_verdict(task).want != task->ordered || (hook != NULL && task->ordered != WANT_PAUSE)) {
        task_stand_down(jni, task);
    }
    bool was_interrupted = task->interrupted && limit != LIMIT_NONE;
    task->interrupted &= !was_interrupted;
    Verdict verdict = task_review(task, at, true);
    int result = (int)limit;
    char reason[REASON_BYTES];
    if (verdict.want == WANT_STOP) {
        account_stop_reason(verdict.source, NULL, reason);
        result = SCOPE_OUTER_SPENT;
    }
    warden_unlock();
    if (hook != NULL) {
        (*jni)->DeleteGlobalRef(jni, hook);
    }
    if (was_interrupted) {
        jvm_clear_interrupt(jni, task->victim.thread);
    }
    if (result == SCOPE_OUTER_SPENT) {
        enforce_throw(jni, reason, true);
    }
    return result;
}

/* Settles the calling thread, and brings its innermost scope's `cut_off` up to date. */
Instant scope_judge(Task *task) {
    Instant at = instant_at(os_now_ns());
    Account *scope = task->account;
    task_settle(task, task_read_own(task, at.now_ns));
    account_advance(scope, task, at);
    if (at.now_ns < scope->named->budget.span_end_ns) {
        account_advance(scope->named, task, at);
    }
    task_verdict(task);
    return at;
}

int scope_leave(JNIEnv *jni, int ticket) {
    Task *task = task_current();
    warden_lock();
    if (task == NULL || task->account == NULL || task->account->owner != task ||
        SCOPE_ENTERED + task->account->depth < ticket) {
        warden_unlock();
        return SCOPE_OK;
    }
    /* A stack overflow can keep an inner task from leaving. */
    while (SCOPE_ENTERED + task->account->depth > ticket) {
        scope_close(jni, task, scope_judge(task));
        (*jni)->ExceptionClear(jni);
        warden_lock();
    }
    return scope_close(jni, task, scope_judge(task));
}

Spending scope_last_spending(void) {
    const Task *task = task_current();
    return task != NULL ? task->last_spending : (Spending){0};
}

int64_t task_remaining_ns(Task *task) {
    int64_t remaining_ns = NO_LIMIT;
    task_settle(task, task_read_own(task, os_now_ns()));
    FOR_CHAIN(account, task->account) {
        remaining_ns = min_int64(remaining_ns, budget_remaining_ns(&account->budget));
    }
    return remaining_ns;
}

int64_t scope_remaining_ns(void) {
    Task *task = task_current();
    if (task == NULL) {
        return NO_LIMIT;
    }
    warden_lock();
    int64_t remaining_ns = task_remaining_ns(task);
    warden_unlock();
    return remaining_ns;
}
