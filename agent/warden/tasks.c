/* Tasks and the OS threads that run them: their lifetime, and charging what they use. */
#include "internal.h"

#include "alarm.h"
#include "tripwire.h"

#define UNREACHABLE_NS (500 * NS_PER_MS)

static bool prod(Fuse *fuse) {
    return tripwires_trip(((Runner *)fuse)->meter->record);
}

static FuseBoard board = {.ring = alarm_ring, .prod = prod};
static Runner *runners;

/* In MeterThread.runner once the thread is ending, so that nobody gives it a new one. */
static Runner retired;

static Runner *runner_of(const MeterThread *thread) {
    Runner *runner = thread != NULL ? thread->runner : NULL;
    return runner != &retired ? runner : NULL;
}

Task *task_of(const MeterThread *thread) {
    const Runner *runner = runner_of(thread);
    return runner != NULL ? runner->task : NULL;
}

Task *task_current(void) {
    return task_of(meter_current());
}

void task_complete_note(JNIEnv *jni, const Task *task, int64_t note_id) {
    char *name = jvm_thread_name(jni, task->victim.thread);
    char *stack = victim_stack(jni, &task->victim);
    events_complete(note_id, name, stack);
    free(stack);
    free(name);
}

static Runner *runner_for(MeterThread *thread) {
    Runner *runner = thread->runner;
    if (runner != NULL) {
        return runner_of(thread);
    }
    Runner *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL || !atomic_compare_exchange_strong(&thread->runner, &runner, fresh)) {
        free(fresh);
        return NULL;
    }
    fuse_init(&fresh->fuse, thread->tid, &board);
    fresh->meter = thread;
    DL_APPEND(runners, fresh);
    return fresh;
}

static void count_task(Task *task, int tasks, int running) {
    FOR_CHAIN(account, task->account) {
        account->task_count += tasks;
        account->running_count += running;
    }
}

static void bill_to_account(const Task *task) {
    meter_bill_to(task->runner->meter, task->runner->charged,
                  task->account != NULL ? task->account->named->label : NULL);
}

static void put_on_runner(Task *task, Runner *runner, Usage reading) {
    runner->task = task;
    runner->charged = reading;
    task->runner = runner;
    count_task(task, 0, 1);
}

static void take_off_runner(Task *task, Usage reading) {
    Runner *runner = task->runner;
    task_settle(task, reading);
    task_release_lease(task);
    count_task(task, 0, -1);
    fuse_set(&runner->fuse, NEVER, 0, 0, FUSE_COARSE);
    fuse_set_overdue(&runner->fuse, NEVER, false);
    fuse_restrain(&runner->fuse, false);
    meter_bill_to(runner->meter, runner->charged, NULL);
    runner->task = NULL;
    task->runner = NULL;
}

static Task *task_new(JNIEnv *jni, jthread object) {
    Task *task = calloc(1, sizeof *task);
    if (task == NULL || !victim_init(jni, &task->victim, object)) {
        free(task);
        return NULL;
    }
    task->java_id = jvm_thread_id(jni, object);
    task->due_ns = task->look_at_cpu_ns = task->look_at_ns = task->sample_at_cpu_ns = NEVER;
    return task;
}

void task_free(JNIEnv *jni, Task *task) {
    victim_destroy(jni, &task->victim);
    label_release(task->stop_label);
    free(task->spare_scope);
    free(task);
}

/* A virtual thread must be the calling one. NULL when the thread is ending or memory has run out.
 */
Task *task_for(JNIEnv *jni, MeterThread *thread, jthread object) {
    Task *fresh = task_new(jni, object);
    warden_lock();
    Runner *runner = runner_for(thread);
    if (runner != NULL && runner->task == NULL && fresh != NULL && queue_reserve()) {
        put_on_runner(fresh, runner, meter_read(thread));
        if (fresh->victim.is_virtual) {
            thread->mounted->task = fresh;
        }
        return fresh;
    }
    if (fresh != NULL) {
        warden_unlock();
        task_free(jni, fresh);
        warden_lock();
        runner = runner_of(thread);
    }
    return runner != NULL ? runner->task : NULL;
}

Task *task_for_self(JNIEnv *jni) {
    MeterThread *thread = meter_current();
    const Runner *runner = runner_of(thread);
    jthread object = NULL;
    if (thread != NULL && (runner == NULL || runner->task == NULL) &&
        (*jvmti)->GetCurrentThread(jvmti, &object) == JVMTI_ERROR_NONE &&
        (thread->mounted != NULL || !jvm_is_virtual(jni, object))) {
        return task_for(jni, thread, object);
    }
    warden_lock();
    return runner != NULL ? runner->task : NULL;
}

Usage task_read_own(const Task *task, int64_t now_ns) {
    return meter_read_own(task->runner->meter, now_ns);
}

void task_settle(Task *task, Usage reading) {
    Usage *charged = &task->runner->charged;
    int64_t cpu_ns = max_int64(reading.cpu_ns - charged->cpu_ns, 0);
    int64_t alloc_bytes = max_int64(reading.alloc_bytes - charged->alloc_bytes, 0);
    charged->cpu_ns += cpu_ns;
    charged->alloc_bytes += alloc_bytes;
    task->cpu_ns += cpu_ns;
    bool evades = fuse_is_evaded(&task->runner->fuse, reading.cpu_ns);
    task->evades_fuses |= evades;
    FOR_CHAIN(account, cpu_ns > 0 || alloc_bytes > 0 ? task->account : NULL) {
        budget_charge(&account->budget, cpu_ns, alloc_bytes);
        account_mark_dirty(account->named);
        account->named->evades_fuses |= evades;
    }
}

/* The task must have been settled. It keeps a reference of its own to `account`. */
void task_move(Task *task, Account *account) {
    Account *former = task->account;
    int running = task->runner != NULL;
    task_release_lease(task);
    count_task(task, -1, -running);
    if (former != NULL) {
        DL_DELETE(former->tasks, task);
        account_mark_dirty(former->named);
    }
    task->account = account_retain(account);
    if (account != NULL) {
        DL_APPEND(account->tasks, task);
        account_mark_dirty(account->named);
    }
    count_task(task, 1, running);
    if (running) {
        bill_to_account(task);
    }
    scope_release(&task->spare_scope, former);
}

void task_leave_scope(Task *task) {
    Account *outer = task->account->outer;
    if (outer != NULL && !account_is_dissolved(outer)) {
        task_move(task, outer);
        return;
    }
    task_move(task, account_is_dissolved(task->pending_account) ? NULL : task->pending_account);
    account_release(task->pending_account);
    task->pending_account = NULL;
    task->is_helper = false;
}

void task_stand_down(JNIEnv *jni, Task *task) {
    if (task->ordered == WANT_RUN && !task->acting) {
        return;
    }
    task->ordered = WANT_RUN;
    task->order_serial++;
    task->look_at_cpu_ns = task->look_at_ns = NEVER;
    task->withdrawing = true;
    warden_unlock();
    victim_stand_down(jni, &task->victim);
    warden_lock();
    task->withdrawing = false;
}

/* A thread that is out of memory or stack can end without leaving its scopes. Returns how many of
 * their hooks it has put in `hooks`. */
static int abandon_scopes(const Task *task, Instant at, jobject hooks[MAX_SCOPE_DEPTH]) {
    int count = 0;
    for (Account *scope = task->account; scope != NULL; scope = scope->outer) {
        if (scope->owner != task) {
            continue;
        }
        if (scope->hook != NULL && count < MAX_SCOPE_DEPTH) {
            hooks[count++] = scope->hook;
        }
        scope->owner = NULL;
        scope->hook = NULL;
        if (scope->turns != NULL) {
            turns_end(scope, NULL, at);
        }
    }
    return count;
}

/* Gives up the lock. The task is off its runner. */
static void end_task(JNIEnv *jni, Task *task) {
    Instant at = instant_at(os_now_ns());
    jobject hooks[MAX_SCOPE_DEPTH];
    int hook_count = abandon_scopes(task, at, hooks);
    FOR_CHAIN(account, task->account) {
        account_advance(account, task, at);
    }
    task_stand_down(jni, task);
    sampling_end(task);
    task->visiting = false; /* a sample may still be on its way */
    Account *account = account_retain(task->account);
    task_move(task, NULL);
    turns_notify(account);
    account_release(account);
    account_release(task->pending_account);
    queue_unreserve(task);
    task->ended = true;
    bool is_last_user = !task->acting;
    warden_unlock();
    while (hook_count > 0) {
        (*jni)->DeleteGlobalRef(jni, hooks[--hook_count]);
    }
    if (is_last_user) {
        task_free(jni, task);
    }
}

void tasks_on_ending(JNIEnv *jni, MeterThread *thread, Usage final_reading) {
    Runner *runner = NULL;
    if (atomic_compare_exchange_strong(&thread->runner, &runner, &retired) || runner == &retired) {
        return;
    }
    warden_lock();
    Task *task = runner->task;
    if (task != NULL) {
        task_stand_down(jni, task);
        take_off_runner(task, final_reading);
    }
    fuse_close(&runner->fuse);
    tasks_collect_blown();
    DL_DELETE(runners, runner);
    thread->runner = &retired;
    free(runner);
    if (task != NULL) {
        end_task(jni, task);
    } else {
        warden_unlock();
    }
}

void tasks_on_mounted(MeterThread *carrier, Usage reading, int64_t now_ns) {
    Task *task = carrier->mounted->task;
    warden_lock();
    Runner *runner = runner_for(carrier);
    if (runner != NULL && runner->task == NULL) {
        put_on_runner(task, runner, reading);
        bill_to_account(task);
        task_review(task, instant_at(now_ns), true);
    }
    warden_unlock();
}

void tasks_on_unmounting(MeterThread *carrier, Usage reading, int64_t now_ns) {
    Task *task = carrier->mounted->task;
    warden_lock();
    if (task->runner != NULL) {
        take_off_runner(task, reading);
        task_review(task, instant_at(now_ns), false);
    }
    warden_unlock();
}

void tasks_on_virtual_ending(JNIEnv *jni, MeterVirtual *thread) {
    warden_lock();
    end_task(jni, thread->task);
}

void tasks_collect_blown(void) {
    for (Fuse *fuse = fuse_take_blown(&board); fuse != NULL;) {
        Runner *runner = (Runner *)fuse;
        fuse = fuse_next_blown(fuse);
        if (runner->task != NULL) {
            enforcers_schedule(runner->task, 1);
        } else {
            fuse_release(&runner->fuse);
        }
    }
}

/* Its enforcer is stuck inside the JVM, and so cannot say this itself. */
static void report_if_unreachable(Task *task, Instant at) {
    if (task->acting && task->ordered == WANT_STOP &&
        at.now_ns - at.gc_pause_ns - UNREACHABLE_NS > task->acting_since_ns) {
        EventRow row = task->stop_event;
        row.type = EVENT_UNSTOPPABLE;
        row.detail = "In compiled code with no safepoint; it is stopped when it reaches one.";
        events_add(row);
        task->acting_since_ns = NEVER;
    }
}

/* Also catches a guest that times its bursts to miss the ticks on which its fuse is checked. */
void tasks_audit(void) {
    Instant at = instant_at(os_now_ns());
    if (tripwires_need_reset()) {
        alarm_ring(); /* the thread that tripped them may have ended before it rang */
    }
    for (Runner *runner = runners; runner != NULL; runner = runner->next) {
        Task *task = runner->task;
        Usage reading = meter_last_poll(runner->meter);
        if (task != NULL && reading.cpu_ns > runner->charged.cpu_ns) {
            task_settle(task, meter_read(runner->meter));
            task_review(task, at, false);
            report_if_unreachable(task, at);
        }
    }
}

void tasks_notice_exit(void) {
    for (Runner *runner = runners; runner != NULL; runner = runner->next) {
        if (runner->task != NULL) {
            victim_notice_exit(&runner->task->victim);
            task_nudge(runner->task);
        }
    }
}
