/* Starts the parts that the options call for, and no others. */
#include "internal.h"

#include "hotspot.h"
#include "profile.h"
#include "tripwire.h"

#define DUMP_WAIT_NS (2 * NS_PER_S)
#define EXIT_WAIT_NS (5 * NS_PER_S)

static atomic_bool has_accounts;
static atomic_bool api_ready;
static atomic_bool api_in_use;
/* It is served only for a dry run, by a JVM that could not enforce its budgets safely. */
static bool api_is_dry;

static bool rule_needs_steps(const Rule *rule) {
    return rule->limits.rate_ppm != NO_LIMIT ||
           (limits_have_total(&rule->limits) && rule->limits.action == ACTION_STOP);
}

static bool has_limits(const Config *config) {
    bool found = false;
    for (size_t i = 0; i < config->rule_count; i++) {
        found |= rule_has_limit(&config->rules[i]);
    }
    return found;
}

bool warden_needs_stops(const Config *config) {
    return config->api || (!config->dry_run && has_limits(config));
}

bool warden_can_enforce(const Config *config, char error[CONFIG_ERROR_BYTES]) {
    static const char ADVICE[] = "can be enforced safely only in a JVM that was started with the "
                                 "agent and a limit or \"api\"; add \"best-effort\" for stops and "
                                 "pauses that a guest can resist";
    if (jvm_has(POWER_STEP) || config->dry_run) {
        return true;
    }
    if ((config->api || (api_is_dry && api_in_use)) && !config->best_effort) {
        snprintf(error, CONFIG_ERROR_BYTES, "\"api\": budgets %s", ADVICE);
        return false;
    }
    for (const Rule *rule = config->rules; rule < config->rules + config->rule_count; rule++) {
        bool has_rate = rule->limits.rate_ppm != NO_LIMIT;
        if (rule_needs_steps(rule) && !config->best_effort) {
            snprintf(error, CONFIG_ERROR_BYTES, "\"budget=%.100s\": %s %s%s", rule->name,
                     has_rate ? "rate" : "action=stop", ADVICE,
                     has_rate ? "" : ", or use action=interrupt, log or exit");
            return false;
        }
        if (has_rate && !jvm_acquire(POWER_SUSPEND)) {
            snprintf(error, CONFIG_ERROR_BYTES,
                     "\"budget=%.100s\": rate needs to suspend threads, which a debugger prevents",
                     rule->name);
            return false;
        }
    }
    return true;
}

bool scopes_are_ready(void) {
    bool is_ready = api_ready;
    api_in_use |= is_ready;
    return is_ready;
}

static bool fail(char error[CONFIG_ERROR_BYTES], const char *what) {
    snprintf(error, CONFIG_ERROR_BYTES, "cannot %s in this JVM", what);
    return false;
}

static bool start_accounts(JNIEnv *jni, bool attaching, char error[CONFIG_ERROR_BYTES]) {
    static bool tried;
    if (tried) {
        return has_accounts || fail(error, "enforce budgets");
    }
    tried = true;
    if (!loader_bind_fields(jni) || !accounts_listen()) {
        return fail(error, "tell classes apart");
    }
    if (!enforcers_start(jni, error)) {
        return false;
    }
    if (jvm_has(POWER_STEP) && hotspot_polls_counted_loops() &&
        !tripwires_start(jni, guests_names_class)) {
        return fail(error, "make compiled loops stoppable");
    }
    has_accounts = lineage_start(jni, attaching) && membership_start();
    return has_accounts || fail(error, "follow who starts each thread");
}

static SampleReach reach_of(const Config *config) {
    SampleReach reach = has_limits(config) ? SAMPLE_SHARED_POOLS : SAMPLE_NONE;
    for (size_t i = 0; i < config->rule_count; i++) {
        reach = config->rules[i].guests.count > 0 ? SAMPLE_ALL : reach;
    }
    return reach;
}

static bool install(Config *config, bool attaching, char error[CONFIG_ERROR_BYTES]) {
    warden_lock();
    bool installed = rules_install(config, attaching);
    warden_unlock();
    return installed || fail(error, "find memory for the rules");
}

typedef struct {
    bool accounts;
    bool api;
    bool dry_run;
    SampleReach reach;
} Needs;

static Needs needs_of(const Config *config) {
    bool serves_api =
        config->api || (has_limits(config) && (jvm_has(POWER_STEP) || config->dry_run));
    return (Needs){config->rule_count > 0 || config->api, serves_api, config->dry_run,
                   reach_of(config)};
}

static void apply(JNIEnv *jni, Needs needs) {
    if (needs.reach != SAMPLE_NONE) {
        sampling_widen(needs.reach);
        guests_listen();
    }
    if (needs.accounts) {
        reporter_enrol(jni);
    }
    bool keeps_api = api_ready && (!api_is_dry || api_in_use);
    api_is_dry = needs.dry_run && !jvm_has(POWER_STEP) && (api_is_dry || !api_ready);
    api_ready = needs.api || keeps_api;
}

static void request_dump(void) {
    reporter_request(REQUEST_DUMP);
}

static bool start_profile(JNIEnv *jni, const Config *config, char error[CONFIG_ERROR_BYTES]) {
    if (config->methods_ns == 0) {
        return true;
    }
    if (!profile_start(jni, config->methods_ns)) {
        return fail(error, "sample methods");
    }
    reporter_each_thread(jni, profile_follow_older);
    return true;
}

static void on_started(JNIEnv *jni, MeterThread *thread, jthread object) {
    profile_on_started(jni, thread, object);
    membership_on_started(jni, thread, object);
}

static void on_ending(JNIEnv *jni, MeterThread *thread, Usage final_reading) {
    profile_on_ending(thread, final_reading.cpu_ns);
    tasks_on_ending(jni, thread, final_reading);
}

bool warden_prepare(bool attaching) {
    return meter_prepare(attaching) && reporter_prepare();
}

bool warden_start(JNIEnv *jni, Config *config, bool attaching, char error[CONFIG_ERROR_BYTES]) {
    static const MeterHooks HOOKS = {.started = on_started,
                                     .renamed = membership_match,
                                     .ending = on_ending,
                                     .virtual_started = membership_on_virtual_started,
                                     .mounted = tasks_on_mounted,
                                     .unmounting = tasks_on_unmounting,
                                     .virtual_ending = tasks_on_virtual_ending,
                                     .crowded = request_dump};
    Needs needs = needs_of(config);
    if (!install(config, attaching, error)) {
        return false;
    }
    warden_lock();
    rules_retain(); /* for good: the reporter keeps this Config's settings */
    warden_unlock();
    counters_choose(config->counters, config->counter_count);
    if (!jvm_bind_thread_fields(jni) || !meter_start(jni, &HOOKS)) {
        return fail(error, "follow the threads");
    }
    if (!reporter_start(jni, config)) {
        return fail(error, "start a thread");
    }
    if ((needs.accounts && !start_accounts(jni, attaching, error)) ||
        !start_profile(jni, config, error)) {
        return false;
    }
    apply(jni, needs);
    return true;
}

bool warden_replace_rules(JNIEnv *jni, Config *config, char error[CONFIG_ERROR_BYTES]) {
    Needs needs = needs_of(config);
    if ((needs.accounts && !start_accounts(jni, true, error)) ||
        !start_profile(jni, config, error)) {
        config_free(config);
        return false;
    }
    reporter_note_options(config);
    if (!install(config, true, error)) {
        return false;
    }
    apply(jni, needs);
    return true;
}

void warden_dump(void) {
    reporter_await(REQUEST_DUMP, DUMP_WAIT_NS);
}

void warden_shut_down(void) {
    jvm_begin_exit();
    profile_shut_down();
    warden_lock();
    tasks_notice_exit();
    enforcers_shut_down();
    warden_unlock();
    reporter_await(REQUEST_FINISH, EXIT_WAIT_NS);
}
