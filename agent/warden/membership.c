/* Puts a thread in the account that it inherited, or else in the one that a rule gives it. */
#include "internal.h"

enum { LOCAL_REFERENCES = 64 };

static atomic_bool active;

/* Makes "find the group's account or open one" a single step. It is the JVM's own kind of lock,
 * since tags are read and set under it. */
static jrawMonitorID group_lock;

bool membership_start(void) {
    active = (*jvmti)->CreateRawMonitor(jvmti, "cpuwarden groups", &group_lock) == JVMTI_ERROR_NONE;
    return active;
}

static Account *group_account(JNIEnv *jni, RuleState *state, jthreadGroup group) {
    char *name = jvm_group_name(jni, group);
    (*jvmti)->RawMonitorEnter(jvmti, group_lock);
    Account *former = account_from_tag(jvm_tag(group));
    warden_lock();
    bool keeps = former != NULL && former->rule != NULL;
    Account *account = keeps
                           ? account_retain(former)
                           : rule_account(state, name != NULL ? name : "", instant_at(os_now_ns()));
    Account *for_tag = keeps ? NULL : account_retain(account);
    warden_unlock();
    if (for_tag != NULL && account_tag(group, for_tag, 0)) {
        warden_lock();
        account_release(former);
        warden_unlock();
    }
    (*jvmti)->RawMonitorExit(jvmti, group_lock);
    free(name);
    return account;
}

/* A new reference, or NULL when no rule selects the thread. */
static Account *account_by_rule(JNIEnv *jni, jthread object, const char *name, bool by_name_only) {
    warden_lock();
    RuleSet *rules = rules_retain();
    warden_unlock();
    Match match = match_thread(jni, rules, name, jvm_thread_group(jni, object), by_name_only);
    bool shared = match.state != NULL && match.state->rule->shared;
    bool by_group = match.state != NULL && match.group != NULL && !shared;
    Account *account = by_group ? group_account(jni, match.state, match.group) : NULL;
    warden_lock();
    if (match.state != NULL && !by_group) {
        account = rule_account(match.state, shared ? NULL : name, instant_at(os_now_ns()));
    }
    rules_release(rules);
    warden_unlock();
    return account;
}

static bool has_rule_account(const Task *task) {
    const Account *base = task->account;
    while (base != NULL && base->named != base) {
        base = base->outer;
    }
    const Account *own = task->pending_account != NULL ? task->pending_account : base;
    return own != NULL ? !account_is_dissolved(own) : task->is_helper;
}

static bool is_member(const MeterThread *thread) {
    warden_lock();
    const Task *task = task_of(thread);
    bool member = task != NULL && has_rule_account(task);
    warden_unlock();
    return member;
}

static void join(Task *task, Account *account, bool from_start) {
    Runner *runner = task->runner;
    /* A new task has only just been read. */
    Usage reading = from_start ? runner->charged : meter_read(runner->meter);
    if (from_start && runner->meter->base_cpu_ns == 0 && !task->victim.is_virtual) {
        runner->charged = (Usage){0};
    } else {
        task_settle(task, reading);
    }
    guests_end_visit(task);
    if (task->account != NULL) {
        account_release(task->pending_account);
        task->pending_account = account_retain(account);
    } else {
        task_move(task, account);
    }
    task_settle(task, reading);
}

static void enrol(JNIEnv *jni, MeterThread *thread, jthread object, const char *name, jlong tag,
                  bool from_start) {
    Account *inherited = from_start && (tag & TAG_RESERVATION_BIT) ? account_from_tag(tag) : NULL;
    bool is_virtual = jvm_is_virtual(jni, object);
    if (!is_virtual && (thread->kind == KIND_AGENT || jvm_is_carrier(jni, object))) {
        return;
    }
    bool may_match = inherited == NULL && (is_virtual || thread->kind == KIND_APP) &&
                     (from_start || !is_member(thread));
    Account *matched =
        may_match ? account_by_rule(jni, object, name, tag == TAG_HOSTS_THREAD) : NULL;
    bool is_sampled = sampling_covers(name);
    if (inherited == NULL && matched == NULL && !is_sampled) {
        return;
    }
    if (inherited != NULL) {
        (*jvmti)->SetTag(jvmti, object, 0);
    }
    Task *task = task_for(jni, thread, object);
    if (task != NULL && (inherited != NULL || matched != NULL) && !has_rule_account(task)) {
        join(task, inherited != NULL ? inherited : matched, from_start);
        task->is_helper = inherited != NULL;
    }
    if (inherited != NULL) {
        account_untag(tag);
    }
    account_release(matched);
    if (task != NULL) {
        if (is_sampled && task->sample_at_cpu_ns == NEVER) {
            sampling_begin(task, from_start, instant_at(os_now_ns()));
        }
        task_review(task, instant_at(os_now_ns()), from_start);
    }
    warden_unlock();
}

static void enrol_in_frame(JNIEnv *jni, MeterThread *thread, jthread object, const char *known_name,
                           bool from_start) {
    if (!active || (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        jvm_failed(jni);
        return;
    }
    char *name = known_name == NULL ? jvm_thread_name(jni, object) : NULL;
    enrol(jni, thread, object,
          known_name != NULL ? known_name
          : name != NULL     ? name
                             : "",
          jvm_tag(object), from_start);
    free(name);
    (*jni)->PopLocalFrame(jni, NULL);
}

void membership_match(JNIEnv *jni, MeterThread *thread, jthread object) {
    enrol_in_frame(jni, thread, object, NULL, false);
}

void membership_on_started(JNIEnv *jni, MeterThread *thread, jthread object) {
    enrol_in_frame(jni, thread, object, NULL, true);
}

void membership_on_virtual_started(JNIEnv *jni, MeterThread *carrier, jthread object,
                                   const char *name) {
    enrol_in_frame(jni, carrier, object, name, true);
}
