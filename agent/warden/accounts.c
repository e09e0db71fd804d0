/* Accounts: their lifetime, their links, and their rows in budgets.csv. */
#include "internal.h"

#include "vector.h"

#include <stddef.h>

enum { DIRTY_CROWDED = 2048 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int *deferred_wake;
static Account *dirty_accounts;
static int dirty_count;
static Vector rows;
static Vector row_labels;

void warden_lock(void) {
    pthread_mutex_lock(&lock);
    fuse_note_lock(true);
}

void warden_wake_on_unlock(atomic_int *word) {
    if (deferred_wake != NULL) {
        os_wake_all(deferred_wake);
    }
    deferred_wake = word;
}

void warden_unlock(void) {
    atomic_int *word = deferred_wake;
    deferred_wake = NULL;
    fuse_note_lock(false);
    pthread_mutex_unlock(&lock);
    if (word != NULL) {
        os_wake_all(word);
    }
}

Instant instant_at(int64_t now_ns) {
    return (Instant){now_ns, meter_gc_pause_ns(now_ns)};
}

Account *account_new(const char *prefix, const char *name, const Limits *limits) {
    static int64_t last_id;
    Account *account = calloc(1, sizeof *account);
    if (account == NULL || (account->label = label_new(prefix, name)) == NULL) {
        free(account);
        return NULL;
    }
    budget_init(&account->budget, limits);
    account->references = 1;
    account->named = account;
    account->id = ++last_id;
    return account;
}

Account *account_retain(Account *account) {
    if (account != NULL) {
        account->references++;
    }
    return account;
}

GuestSet *account_guest(const Account *account) {
    return account->guest != NULL ? account->guest : account->named->guest;
}

void account_mark_dirty(Account *account) {
    if (!account->is_dirty) {
        account->is_dirty = account->has_rows = true;
        LL_PREPEND2(dirty_accounts, account, next_dirty);
        if (++dirty_count == DIRTY_CROWDED) {
            reporter_request(REQUEST_DUMP);
        }
    }
}

static void free_named(Account *account) {
    account->label->is_closed = true;
    label_release(account->label);
    guest_set_release(account->guest);
    free(account);
}

static void release_named(Account *account) {
    rule_forget(account);
    guests_forget(account);
    if (account->has_rows && (account->is_dirty || !account->is_closed)) {
        account->is_closed = true;
        account_mark_dirty(account); /* its last row frees it */
    } else {
        free_named(account);
    }
}

void account_release(Account *account) {
    scope_release(NULL, account);
}

void scope_release(Account **spare, Account *scope) {
    while (scope != NULL && --scope->references == 0) {
        Account *outer = scope->outer;
        Account *named = scope->named;
        if (named == scope) {
            release_named(scope);
            return;
        }
        if (outer != NULL) {
            DL_DELETE2(outer->inner, scope, inner_prev, inner_next);
        }
        DL_DELETE2(named->drawers, scope, drawer_prev, drawer_next);
        free(scope->turns);
        guest_set_release(scope->guest);
        if (spare != NULL && *spare == NULL) {
            *spare = scope;
        } else {
            free(scope);
        }
        if (--named->references == 0) {
            release_named(named);
        }
        scope = outer;
    }
}

Account *scope_new(Account **spare, Account *named, Account *outer, const Limits *limits,
                   Instant at) {
    Account *scope = spare != NULL && *spare != NULL ? *spare : malloc(sizeof *scope);
    if (scope == NULL) {
        return NULL;
    }
    if (spare != NULL) {
        *spare = NULL;
    }
    memset(&scope->references, 0, offsetof(Account, label) - offsetof(Account, references));
    budget_init(&scope->budget, limits);
    budget_start(&scope->budget, at);
    scope->references = 1;
    scope->dry_run = named->dry_run;
    scope->named = account_retain(named);
    scope->outer = account_retain(outer);
    scope->drawn = account_on_chain(named, outer) ? NULL : named;
    scope->depth = outer != NULL ? outer->depth + 1 : 1;
    DL_APPEND2(named->drawers, scope, drawer_prev, drawer_next);
    if (outer != NULL) {
        DL_APPEND2(outer->inner, scope, inner_prev, inner_next);
    }
    return scope;
}

bool account_is_dissolved(const Account *account) {
    return account != NULL && account->named == account && account->is_closed && !account->is_api;
}

bool account_on_chain(const Account *account, Account *first) {
    FOR_CHAIN(other, first) {
        if (other == account) {
            return true;
        }
    }
    return false;
}

/* `visit` must not move tasks. The recursion is as deep as scopes nest, which is bounded. */
void account_each_task(Account *account, void (*visit)(Task *, void *), void *context) {
    for (Task *task = account->tasks; task != NULL; task = task->next) {
        visit(task, context);
    }
    for (Account *scope = account->inner; scope != NULL; scope = scope->inner_next) {
        account_each_task(scope, visit, context);
    }
    for (Account *scope = account->drawers; scope != NULL; scope = scope->drawer_next) {
        if (scope->drawn != NULL) {
            account_each_task(scope, visit, context);
        }
    }
}

Account *account_from_tag(jlong tag) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a tag is how JVMTI keeps an address
    return tag & 1 ? NULL : (Account *)(intptr_t)(tag & ~(jlong)TAG_BITS);
}

void account_untag(jlong tag) {
    Account *account = account_from_tag(tag);
    FOR_CHAIN(payer, tag & TAG_RESERVATION_BIT ? account : NULL) {
        payer->reserved_count--;
        payer->virtual_count -= (tag & TAG_VIRTUAL_BIT) != 0;
    }
    if (account != NULL && (tag & TAG_STOPS_BIT)) {
        scope_revoke(account, instant_at(os_now_ns())); /* nobody can step this player again */
    }
    account_release(account);
}

static void JNICALL on_object_free(jvmtiEnv *env, jlong tag) {
    (void)env;
    warden_lock();
    account_untag(tag);
    warden_unlock();
}

/* The tag takes over a reference from the caller, who loses it on failure too. */
bool account_tag(jobject object, Account *account, jlong bits) {
    jlong tag = (jlong)(intptr_t)account | bits;
    jvmtiError result = (*jvmti)->SetTag(jvmti, object, tag);
    /* Daemon threads outlive JVMTI for a moment at exit, when nothing needs freeing any more. */
    bool tagged = result == JVMTI_ERROR_NONE || result == JVMTI_ERROR_WRONG_PHASE;
    if (!tagged) {
        on_object_free(jvmti, tag);
    }
    return tagged;
}

bool accounts_listen(void) {
    return jvm_listen(JVMTI_EVENT_OBJECT_FREE, (JvmCallback)on_object_free);
}

static const char *state_of(const Account *account) {
    if (account->is_closed && account->task_count == 0) {
        return "closed";
    }
    if (!account->budget.started) {
        return "waiting";
    }
    if (account->budget.breach.limit != LIMIT_NONE) {
        return "spent";
    }
    return account->budget.throttled && !account->dry_run ? "throttled" : "active";
}

static void add_row(Account *account) {
    const Budget *budget = &account->budget;
    AccountLabel **label = vector_push(&row_labels, sizeof account->label);
    if (label != NULL) {
        *label = label_retain(account->label);
    }
    BudgetRow *row = label != NULL ? vector_push(&rows, sizeof *row) : NULL;
    if (row == NULL) {
        return;
    }
    int64_t throttled_ns = account->dry_run ? 0 : budget->throttled_total_ns;
    *row = (BudgetRow){.account_id = account->id,
                       .account = account->label->text,
                       .state = state_of(account),
                       .threads = account->task_count,
                       .cpu_ns = budget->cpu_total_ns - account->reported_cpu_ns,
                       .cpu_total_ns = budget->cpu_total_ns,
                       .cpu_limit_ns =
                           budget->limits.cpu_ns != NO_LIMIT ? budget->limits.cpu_ns : UNKNOWN,
                       .throttled_ns = throttled_ns - account->reported_throttled_ns,
                       .alloc_bytes = budget->alloc_total_bytes - account->reported_alloc_bytes,
                       .rate_ppm = budget->limits.rate_ppm,
                       .refill_ns = budget->limits.refill_ns};
    account->reported_cpu_ns = budget->cpu_total_ns;
    account->reported_alloc_bytes = budget->alloc_total_bytes;
    account->reported_throttled_ns = throttled_ns;
}

void accounts_take_rows(Snapshot *snapshot) {
    while (dirty_accounts != NULL) {
        Account *account = dirty_accounts;
        dirty_accounts = account->next_dirty;
        account->is_dirty = false;
        add_row(account);
        if (account->references == 0) {
            free_named(account);
        }
    }
    dirty_count = 0;
    snapshot->budgets = rows.items;
    snapshot->budget_count = rows.count;
}

void accounts_release_rows(void) {
    for (size_t i = 0; i < row_labels.count; i++) {
        label_release(((AccountLabel **)row_labels.items)[i]);
    }
    vector_free(&row_labels);
    vector_free(&rows);
}
