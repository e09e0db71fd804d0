/* Whose code a class is, and visits: the time that a shared thread spends in a guest's code. */
#include "internal.h"

enum { MAX_LOADERS_ON_STACK = 16, MAX_HOST_LOADERS = 1024 };

/* A loader whose classes are one account's. Without an account it is the host's, or contested. */
typedef struct {
    jlong loader_id;
    Account *account; /* a list, newest first: several budgets may name one loader */
    UT_hash_handle hh;
} Claim;

static Claim *claims;
static int host_count;

static Claim *find_claim(jlong loader_id) {
    Claim *claim = NULL;
    HASH_FIND(hh, claims, &loader_id, sizeof loader_id, claim);
    return claim;
}

static Claim *add_claim(jlong loader_id) {
    Claim *claim = calloc(1, sizeof *claim);
    if (claim != NULL) {
        claim->loader_id = loader_id;
        HASH_ADD(hh, claims, loader_id, sizeof loader_id, claim);
    }
    if (claim != NULL && claim->hh.tbl == NULL) {
        free(claim);
        return NULL;
    }
    return claim;
}

void guests_forget(Account *account) {
    Claim *claim = account->claimed_loader != 0 ? find_claim(account->claimed_loader) : NULL;
    if (claim != NULL && claim->account != NULL) {
        DL_DELETE2(claim->account, account, claim_prev, claim_next);
        if (claim->account == NULL) {
            HASH_DEL(claims, claim);
            free(claim);
        }
    }
    account->claimed_loader = 0;
    sampling_forget(account);
}

void guests_claim_loader(Account *account, jlong loader_id) {
    guests_forget(account);
    Claim *claim = find_claim(loader_id);
    claim = claim != NULL ? claim : add_claim(loader_id);
    if (claim != NULL) {
        DL_PREPEND2(claim->account, account, claim_prev, claim_next);
        account->claimed_loader = loader_id;
    }
}

static void disown(jlong loader_id) {
    Claim *claim = find_claim(loader_id);
    if (claim == NULL && host_count < MAX_HOST_LOADERS) {
        host_count += add_claim(loader_id) != NULL;
    } else if (claim != NULL && claim->account != NULL && !claim->account->is_api) {
        /* An inferred claim is always alone, since it needs a loader that has none. */
        claim->account->claimed_loader = 0;
        claim->account = NULL;
        host_count++;
    }
}

/* Code that starts threads outside any account is the host's, and so are its parent loaders. */
void guests_note_host(LoaderChain loaders) {
    for (int i = 0; i < LOADER_DEPTH && loaders.ids[i] != 0; i++) {
        const Claim *claim = find_claim(loaders.ids[i]);
        if (claim == NULL) {
            disown(loaders.ids[i]);
        }
    }
}

/* A rule's account owns the first loader that only its own threads load classes from. */
static void infer_claim(const char *class_name, LoaderChain loaders) {
    const Task *task = task_current();
    Account *account = task != NULL && task->account != NULL ? task->account->named : NULL;
    if (account == NULL || account->rule == NULL || task->visiting ||
        !guest_set_has(account->guest, class_name, loaders) ||
        loaders.ids[0] == loader_of_class_path()) {
        return;
    }
    const Claim *claim = find_claim(loaders.ids[0]);
    if (claim == NULL && account->claimed_loader == 0) {
        guests_claim_loader(account, loaders.ids[0]);
    } else if (claim != NULL && claim->account != account) {
        disown(loaders.ids[0]);
    }
}

static void JNICALL on_class_prepare(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) {
    (void)thread;
    jobject loader = NULL;
    if ((*env)->GetClassLoader(env, class, &loader) != JVMTI_ERROR_NONE || loader == NULL ||
        (sampling_reach() != SAMPLE_ALL && task_current() == NULL)) {
        return;
    }
    LoaderChain loaders = loader_chain(jni, loader);
    char *name = jvm_class_name(class);
    if (name == NULL) {
        return;
    }
    warden_lock();
    RuleSet *rules = rules_retain();
    for (RuleState *state = rules->states; state < rules->states + rules->count; state++) {
        if (!state->guest_loaded && guest_set_has(state->guest, name, loaders)) {
            rule_start_clocks(state);
        }
    }
    infer_claim(name, loaders);
    rules_release(rules);
    warden_unlock();
    free(name);
}

bool guests_names_class(JNIEnv *jni, const char *name, jobject loader) {
    if (sampling_reach() != SAMPLE_ALL) {
        return false;
    }
    LoaderChain loaders = loader_chain(jni, loader);
    warden_lock();
    RuleSet *rules = rules_retain();
    bool is_named = false;
    for (RuleState *state = rules->states; state < rules->states + rules->count; state++) {
        is_named |= state->guest != NULL && guest_set_has(state->guest, name, loaders);
    }
    for (int i = 0; i < LOADER_DEPTH && loaders.ids[i] != 0; i++) {
        const Claim *claim = find_claim(loaders.ids[i]);
        is_named |= claim != NULL && claim->account != NULL && claim->account->is_api;
    }
    rules_release(rules);
    warden_unlock();
    return is_named;
}

bool guests_listen(void) {
    return jvm_listen(JVMTI_EVENT_CLASS_PREPARE, (JvmCallback)on_class_prepare);
}

/* The distinct loaders on a stack, topmost first, down to the first frame that a rule names. */
typedef struct {
    LoaderChain loaders[MAX_LOADERS_ON_STACK];
    int count;
    RuleState *named_by;
} Sighting;

static Sighting look_for_guests(JNIEnv *jni, RuleSet *rules, const jvmtiFrameInfo *frames,
                                int count, const RuleState *own) {
    Sighting seen = {0};
    for (int i = 0; i < count && seen.named_by == NULL; i++) {
        LoaderChain loaders = method_loaders(jni, frames[i].method);
        if (loaders.ids[0] == 0) {
            continue;
        }
        if (seen.count == 0 || seen.loaders[seen.count - 1].ids[0] != loaders.ids[0]) {
            seen.count -= seen.count == MAX_LOADERS_ON_STACK;
            seen.loaders[seen.count++] = loaders;
        }
        for (size_t r = 0; r < rules->count; r++) {
            /* Several rules may name the same classes; the thread's own goes first. */
            bool may_name = seen.named_by == NULL || &rules->states[r] == own;
            const GuestSet *guest = may_name ? rules->states[r].guest : NULL;
            if (guest != NULL && (method_traits(jni, frames[i].method, guest) & METHOD_GUEST)) {
                seen.named_by = &rules->states[r];
            }
        }
    }
    return seen;
}

/* A new reference, or NULL. */
static Account *owner_of(const Sighting *seen, const Task *task, Instant at) {
    for (int i = 0; i < seen->count; i++) {
        for (int depth = 0; depth < LOADER_DEPTH && seen->loaders[i].ids[depth] != 0; depth++) {
            const Claim *claim = find_claim(seen->loaders[i].ids[depth]);
            Account *account = claim != NULL ? claim->account : NULL;
            /* With guest=, a loader's other classes are the host's. */
            if (account != NULL && (account->rule == NULL || account->guest == NULL ||
                                    account->rule == seen->named_by)) {
                return account_retain(account);
            }
        }
    }
    if (seen->named_by == NULL) {
        return NULL;
    }
    FOR_CHAIN(account, task->account) {
        if (account->named->rule == seen->named_by) {
            return account_retain(account->named);
        }
    }
    Account *sole = rule_sole_account(seen->named_by);
    return sole != NULL ? account_retain(sole) : rule_account(seen->named_by, NULL, at);
}

static void count_visitor(Task *task, void *count) {
    *(int *)count += task->visiting && task->account->outer == NULL;
}

int guests_count_visitors(Account *account) {
    int count = 0;
    account_each_task(account, count_visitor, &count);
    return count;
}

void guests_end_visit(Task *task) {
    if (task->visiting) {
        task->visiting = false;
        task_leave_scope(task);
    }
}

void guests_begin_visit(Task *task, Account *owner, Instant at) {
    Limits limits = LIMITS_DEFAULT;
    Account *scope = scope_new(&task->spare_scope, owner, task->account, &limits, at);
    if (scope == NULL) {
        return;
    }
    /* On a shared thread a stop must land in the guest's classes, so they need naming. */
    scope->guest =
        owner->guest == NULL ? guest_set_new(&(StringList){0}, owner->claimed_loader) : NULL;
    if (owner->guest != NULL || scope->guest != NULL) {
        task_move(task, scope);
        task->visiting = true;
    }
    account_release(scope);
}

void guests_visit(JNIEnv *jni, Task *task, const jvmtiFrameInfo *frames, int count) {
    warden_lock();
    RuleSet *rules = rules_retain();
    const Account *member = task->visiting ? task->account->outer : task->account;
    const RuleState *own = member != NULL ? member->named->rule : NULL;
    warden_unlock();
    Sighting seen = look_for_guests(jni, rules, frames, count, own);
    warden_lock();
    Instant at = instant_at(os_now_ns());
    bool is_free = task->runner != NULL && !task->withdrawing &&
                   (task->account == NULL || !task->account->is_task);
    Account *owner = is_free ? owner_of(&seen, task, at) : NULL;
    Account *visit = task->visiting ? task->account : NULL;
    Account *base = visit != NULL ? visit->outer : task->account;
    Account *visited = owner != NULL && !account_on_chain(owner, base) ? owner : NULL;
    if (visited != NULL) {
        sampling_note_guest(task, at);
    }
    if (is_free && visited != (visit != NULL ? visit->named : NULL)) {
        task_settle(task, meter_read(task->runner->meter));
        guests_end_visit(task);
        if (visited != NULL) {
            guests_begin_visit(task, visited, at);
        }
        task_review(task, at, true);
    }
    account_release(owner);
    rules_release(rules);
    warden_unlock();
}
