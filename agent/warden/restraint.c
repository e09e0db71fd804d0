/* Keeps a thread from running far past its limit while an enforcer is at work on it. */
#include "internal.h"

void restraint_begin(const Task *task, const Order *order) {
    Runner *runner = task->runner;
    bool is_urgent = order->want == WANT_STOP && !order->gentle;
    fuse_set_overdue(&runner->fuse,
                     runner->charged.cpu_ns + (is_urgent ? UNREACHED_STOP_NS : UNREACHED_NS), true);
    /* Before JDK 17 a suspension waits for the VM thread, and that for the guest's core. Naps
     * hold up that safepoint, so a rate does without: it carries its overshoot as debt. */
    bool is_exact = is_urgent || order->between_turns;
    fuse_restrain(&runner->fuse, task->was_running && is_exact && jvm_feature_version() < 17);
}

void restraint_end(const Task *task) {
    if (task->runner != NULL) {
        fuse_restrain(&task->runner->fuse, false);
    }
}

/* The enforcer that is at work on it may be waiting for a core, or for a safepoint. */
void restraint_begin_if_over(Task *task) {
    if (task->runner == NULL) {
        return;
    }
    task_settle(task, meter_read(task->runner->meter));
    bool is_over = task->ordered == WANT_STOP && task->cpu_ns >= task->look_at_cpu_ns;
    FOR_CHAIN(account, task->lease_ns != 0 ? task->account : NULL) {
        is_over |= budget_remaining_ns(&account->budget) == 0 && !account->dry_run &&
                   account->breach_serial == 0;
    }
    if (is_over) {
        fuse_restrain(&task->runner->fuse, true);
    }
}

void restraint_on_reached(Victim *victim) {
    warden_lock();
    Task *task = (Task *)victim;
    restraint_end(task);
    if (task->runner != NULL) {
        task_settle(task, meter_read(task->runner->meter));
        fuse_set_overdue(&task->runner->fuse, task->runner->charged.cpu_ns + UNREACHED_NS, false);
    }
    warden_unlock();
}

/* Once resumed, the thread can take its enforcer's core before that has set the fuse. */
void restraint_on_resuming(Victim *victim, NextLook next) {
    warden_lock();
    Task *task = (Task *)victim;
    if (task->ordered == WANT_STOP && next.cpu_ns != NEVER) {
        task->look_at_cpu_ns = task->cpu_ns + next.cpu_ns;
        task_arm(task, instant_at(os_now_ns()), task->was_running ? FUSE_RUNNING : FUSE_DORMANT);
    }
    warden_unlock();
}
