/* The rules in force, and the accounts that they have opened. */
#include "internal.h"

static RuleSet *current;
static Account *rule_accounts;

RuleSet *rules_retain(void) {
    current->references++;
    return current;
}

void rules_release(RuleSet *rules) {
    if (rules == NULL || --rules->references > 0) {
        return;
    }
    for (size_t i = 0; i < rules->count; i++) {
        guest_set_release(rules->states[i].guest);
    }
    config_free(rules->config);
    free(rules);
}

static RuleSet *rules_new(Config *config, bool guests_loaded) {
    RuleSet *rules = calloc(1, sizeof *rules + config->rule_count * sizeof rules->states[0]);
    if (rules == NULL) {
        config_free(config);
        return NULL;
    }
    rules->references = 1;
    rules->config = config;
    for (; rules->count < config->rule_count; rules->count++) {
        RuleState *state = &rules->states[rules->count];
        state->rule = &config->rules[rules->count];
        state->dry_run = config->dry_run;
        state->guest_loaded = guests_loaded || state->rule->guests.count == 0;
        if (state->rule->guests.count > 0 &&
            (state->guest = guest_set_new(&state->rule->guests, 0)) == NULL) {
            rules_release(rules);
            return NULL;
        }
    }
    return rules;
}

static void adopt(RuleState *state, Account *account) {
    account->rule = state;
    account->dry_run = state->dry_run;
    guest_set_release(account->guest);
    account->guest = guest_set_retain(state->guest);
    state->matched = true;
    state->account_count++;
}

/* A new reference. A NULL name means the account that is named after the rule alone. */
Account *rule_account(RuleState *state, const char *name, Instant at) {
    if (state->is_retired || (name == NULL && state->own != NULL)) {
        return account_retain(state->own);
    }
    Account *account = account_new(state->rule->name, name, &state->rule->limits);
    if (account == NULL) {
        return NULL;
    }
    adopt(state, account);
    DL_APPEND2(rule_accounts, account, rule_prev, rule_next);
    if (state->guest_loaded) {
        budget_start(&account->budget, at);
    }
    if (name == NULL) {
        state->own = account_retain(account);
    }
    return account;
}

Account *rule_sole_account(const RuleState *state) {
    Account *account = state->account_count == 1 ? rule_accounts : NULL;
    while (account != NULL && account->rule != state) {
        account = account->rule_next;
    }
    return account;
}

void rule_forget(Account *account) {
    if (account->rule != NULL) {
        account->rule->account_count--;
        account->rule = NULL;
        DL_DELETE2(rule_accounts, account, rule_prev, rule_next);
    }
}

void rule_start_clocks(RuleState *state) {
    Instant at = instant_at(os_now_ns());
    state->guest_loaded = true;
    for (Account *account = rule_accounts; account != NULL; account = account->rule_next) {
        if (account->rule == state && !account->budget.started) {
            account_settle(account, at);
            budget_start(&account->budget, at);
            account_settle(account, at);
        }
    }
    if (state->rule->threads.count == 0 && state->rule->groups.count == 0) {
        account_release(rule_account(state, NULL, at));
    }
}

static RuleState *find_state(RuleSet *rules, const char *name) {
    for (size_t i = 0; i < rules->count; i++) {
        if (strcmp(rules->states[i].rule->name, name) == 0) {
            return &rules->states[i];
        }
    }
    return NULL;
}

/* Its threads are free to match another rule. Those inside a scope do so on leaving it. */
static void dissolve(Account *account, Instant at) {
    rule_forget(account);
    guests_forget(account);
    account->is_closed = true;
    while (account->tasks != NULL) {
        Task *task = account->tasks;
        task->is_helper = false;
        task_move(task, NULL);
        task_review(task, at, false);
    }
}

static void carry_over(Account *account, RuleSet *rules, Instant at) {
    RuleState *former = account->rule;
    RuleState *state = find_state(rules, former->rule->name);
    account_settle(account, at);
    budget_set_limits(&account->budget, state != NULL ? &state->rule->limits : &LIMITS_DEFAULT, at);
    if (state == NULL) {
        dissolve(account, at);
    } else {
        adopt(state, account);
        state->own = former->own == account ? account_retain(account) : state->own;
        if (!account->budget.started) {
            budget_start(&account->budget, at);
        }
    }
    account_mark_dirty(account);
    account_settle(account, at);
}

/* It takes over `config`. After an attach, the guest's classes may have loaded already. */
bool rules_install(Config *config, bool attaching) {
    RuleSet *rules = rules_new(config, attaching);
    if (rules == NULL) {
        return false;
    }
    Instant at = instant_at(os_now_ns());
    for (Account *account = account_retain(rule_accounts), *next = NULL; account != NULL;
         account = next) {
        next = account_retain(account->rule_next);
        carry_over(account, rules, at);
        account_release(account);
    }
    for (size_t i = 0; current != NULL && i < current->count; i++) {
        current->states[i].is_retired = true;
        account_release(current->states[i].own);
        current->states[i].own = NULL;
    }
    rules_release(current);
    current = rules;
    return true;
}

StringList rules_unmatched(const RuleSet *rules) {
    StringList names = {calloc(rules->count + 1, sizeof(char *)), 0};
    for (size_t i = 0; names.items != NULL && i < rules->count; i++) {
        if (!rules->states[i].matched || !rules->states[i].guest_loaded) {
            names.items[names.count++] = rules->states[i].rule->name;
        }
    }
    return names;
}
