/* The threads that review due tasks and carry out verdicts. There is always one more than are busy
 * inside the JVM, so that a thread that is slow to stop delays nobody else. */
#include "internal.h"

#include "alarm.h"
#include "hotspot.h"
#include "tripwire.h"

#include <errno.h>

enum { FIRST_ENFORCERS = 2, MAX_ENFORCERS = 16 };
/* How long a due task waits for a busy enforcer before another is woken. */
#define HAND_OVER_NS (300 * NS_PER_US)
#define RETRY_NS (200 * NS_PER_US)

static int enforcer_count;
static int busy_count;  /* inside the JVM */
static int awake_count; /* holding the lock, and so about to look at the queue */
static int64_t alarm_due_ns = NEVER;
static bool shutting_down;
static bool is_halting;
static int wanted_exit_code = -1;

static void run_enforcer(JNIEnv *jni);

static void set_alarm(int64_t due_ns) {
    if (due_ns != alarm_due_ns) {
        alarm_due_ns = due_ns;
        alarm_set(due_ns);
    }
}

void enforcers_schedule(Task *task, int64_t due_ns) {
    queue_bring_forward(task, due_ns);
    if (due_ns < alarm_due_ns && awake_count == 0) {
        set_alarm(due_ns);
    }
}

static void lock_as_enforcer(void) {
    warden_lock();
    awake_count++;
}

static void unlock_as_enforcer(int64_t not_before_ns) {
    set_alarm(max_int64(queue_next_due_ns(), not_before_ns));
    awake_count--;
    warden_unlock();
}

static void write_order(Order *order, Task *task, Verdict verdict) {
    *order = (Order){.want = verdict.want, .is_helper = task->is_helper};
    if (verdict.source == NULL) {
        return;
    }
    /* The scope through which the source is on the chain, or the source itself. */
    const Account *scope = task->account;
    while (scope != verdict.source && scope->drawn != verdict.source) {
        scope = scope->outer;
    }
    order->guest = guest_set_retain(account_guest(scope));
    order->grace_ns = verdict.source->budget.limits.grace_ns;
    order->in_task = scope->is_task;
    order->between_turns = verdict.source->turns != NULL;
    order->gentle = scope->hook != NULL;
    order->hook = scope->owner == task ? scope->hook : NULL;
    if (verdict.want == WANT_STOP) {
        account_stop_reason(verdict.source, NULL, order->reason);
        task->stop_event = event_about(EVENT_STOPPED, verdict.source, task);
        label_release(task->stop_label);
        task->stop_label = label_retain(verdict.source->named->label);
    }
}

void enforcers_request_exit(int exit_code) {
    wanted_exit_code = wanted_exit_code < 0 ? exit_code : wanted_exit_code;
    alarm_ring();
}

static void halt(void) {
    int exit_code = wanted_exit_code;
    is_halting = true;
    unlock_as_enforcer(0);
    /* As Runtime.halt, so that no guest's shutdown hook can hold it up. It flushes the files. */
    void(JNICALL * halt_jvm)(jint) =
        __extension__(void(JNICALL *)(jint)) hotspot_symbol("JVM_Halt");
    halt_jvm(exit_code);
}

typedef struct {
    Task *task;
    Order order;
    Progress progress;
    bool gives_order;
    bool samples;
    int64_t note_id;
    unsigned order_serial;
} Job;

static bool prepare_job(Job *job, Verdict verdict, Instant at) {
    Task *task = job->task;
    bool wants_order =
        (verdict.want != WANT_RUN || task->ordered != WANT_RUN) && !task->parked &&
        (task->runner != NULL || task->ordered != WANT_RUN || verdict.want != WANT_PAUSE);
    job->gives_order = wants_order && !task->withdrawing && victim_claim(&task->victim);
    if (job->gives_order) {
        write_order(&job->order, task, verdict);
        job->progress = (Progress){task->cpu_ns, at.now_ns - at.gc_pause_ns,
                                   task->runner != NULL ? task->runner->meter->tid : 0};
        job->order_serial = task->order_serial;
        task->ordered = verdict.want;
        if (verdict.want == WANT_INTERRUPT) {
            task->interrupted_serial = verdict.source->breach_serial;
            task->interrupted = job->order.in_task;
        }
    } else if (wants_order) {
        task->retry_at_ns = at.now_ns + RETRY_NS;
        enforcers_schedule(task, task->retry_at_ns);
    } else if (task->parked && verdict.want != WANT_PAUSE) {
        task_nudge(task);
    }
    job->samples = task->cpu_ns >= task->sample_at_cpu_ns;
    /* A stop completes its own note, with the stack that it landed on. */
    job->note_id = verdict.want != WANT_STOP ? task->note_id : 0;
    task->note_id -= job->note_id;
    return job->gives_order || job->samples || job->note_id != 0;
}

static NextLook run_job(JNIEnv *jni, const Job *job) {
    NextLook next = {NEVER, NEVER};
    bool has_frame = (*jni)->PushLocalFrame(jni, 64) == JNI_OK;
    if (job->note_id != 0) {
        task_complete_note(jni, job->task, job->note_id);
    }
    if (job->gives_order) {
        next = victim_obey(jni, &job->task->victim, &job->order, job->progress);
    }
    if (job->samples) {
        sampling_take(jni, job->task);
    }
    if (has_frame) {
        (*jni)->PopLocalFrame(jni, NULL);
    }
    jvm_failed(jni);
    return next;
}

static void finish_job(const Job *job, NextLook next) {
    Task *task = job->task;
    Instant at = instant_at(os_now_ns());
    if (job->gives_order && job->order_serial == task->order_serial) {
        if (task->look_at_cpu_ns == NEVER && next.cpu_ns != NEVER) {
            task->look_at_cpu_ns = job->progress.cpu_ns + next.cpu_ns;
        }
        task->look_at_ns = next.wall_ns != NEVER ? at.now_ns + next.wall_ns : NEVER;
    }
    if (task->wants_review || task_verdict(task).want != task->ordered) {
        enforcers_schedule(task, task->wants_review || job->gives_order ? 1 : at.now_ns + RETRY_NS);
    }
    task->wants_review = false;
    enforcers_schedule(task, task->look_at_ns);
    task_arm(task, at, task->resting || !task->was_running ? FUSE_DORMANT : FUSE_RUNNING);
}

static void serve(JNIEnv *jni, Task *task, Instant at) {
    Job job = {.task = task};
    Runner *runner = task->runner;
    if (task->acting) {
        task->wants_review = true;
        restraint_begin_if_over(task);
    } else {
        if (runner != NULL) {
            task_settle(task, meter_read(runner->meter));
            fuse_set_overdue(&runner->fuse, NEVER, false);
        }
        task->was_running = task->cpu_ns > task->planned_at_cpu_ns || task->was_paused;
        task->look_at_cpu_ns = task->look_at_ns = NEVER;
        task->acting = true;
        task->acting_since_ns = at.now_ns - at.gc_pause_ns;
        task->acting = prepare_job(&job, task_review(task, at, task->was_running), at);
    }
    if (runner != NULL) {
        if (job.gives_order && job.order.want != WANT_RUN) {
            restraint_begin(task, &job.order);
        }
        fuse_release(&runner->fuse);
    }
    if (!job.gives_order && !job.samples && job.note_id == 0) {
        return;
    }
    busy_count++;
    unlock_as_enforcer(at.now_ns + HAND_OVER_NS);
    NextLook next = run_job(jni, &job);
    lock_as_enforcer();
    busy_count--;
    task->acting = false;
    restraint_end(task);
    if (!task->ended) {
        finish_job(&job, next);
        return;
    }
    unlock_as_enforcer(0);
    task_free(jni, task);
    lock_as_enforcer();
}

/* With no victim claimed: making a thread takes a monitor that a guest may hold. */
static void keep_one_spare(JNIEnv *jni) {
    static bool is_spawning;
    if (is_spawning || busy_count + 1 < enforcer_count || enforcer_count == MAX_ENFORCERS) {
        return;
    }
    is_spawning = true;
    unlock_as_enforcer(os_now_ns() + HAND_OVER_NS);
    bool spawned = jvm_spawn(jni, "cpuwarden-enforcer", run_enforcer);
    lock_as_enforcer();
    enforcer_count += spawned;
    is_spawning = false;
}

static void reset_tripwires(JNIEnv *jni, int64_t now_ns) {
    busy_count++;
    unlock_as_enforcer(now_ns + HAND_OVER_NS);
    tripwires_reset(jni);
    lock_as_enforcer();
    busy_count--;
}

static void run_enforcer(JNIEnv *jni) {
    os_prefer_low_latency();
    lock_as_enforcer();
    while (!shutting_down) {
        keep_one_spare(jni);
        tasks_collect_blown();
        int64_t now_ns = os_now_ns();
        if (alarm_due_ns <= now_ns) {
            alarm_due_ns = NEVER; /* it has rung */
        }
        bool is_tripped = tripwires_need_reset();
        Task *task = is_tripped ? NULL : queue_pop(now_ns);
        if (is_tripped) {
            reset_tripwires(jni, now_ns);
        } else if (task != NULL) {
            serve(jni, task, instant_at(now_ns));
        } else if (wanted_exit_code >= 0 && !is_halting) {
            halt();
        } else {
            unlock_as_enforcer(0);
            alarm_wait();
            lock_as_enforcer();
        }
    }
    unlock_as_enforcer(0);
    alarm_ring();
    jvm_rest_if_exiting();
}

static Victim *current_victim(void) {
    Task *task = task_current();
    return task != NULL ? &task->victim : NULL;
}

static void on_landed(Victim *victim) {
    warden_lock();
    enforcers_schedule((Task *)victim, 1);
    warden_unlock();
}

static void on_report(JNIEnv *jni, Victim *victim, EventType type, const char *detail) {
    Task *task = (Task *)victim;
    char *name = jvm_thread_name(jni, victim->thread);
    warden_lock();
    if (task->note_id != 0) {
        events_complete(task->note_id, name, detail);
        task->note_id = 0;
    }
    EventRow row = task->stop_event;
    row.type = type;
    row.name = name;
    row.detail = detail;
    events_add(row);
    warden_unlock();
    free(name);
}

static void on_rest(Victim *victim, bool resting, bool paused) {
    Task *task = (Task *)victim;
    warden_lock();
    if (task->runner != NULL && !victim->is_virtual && paused != task->was_paused) {
        meter_mark_paused(task->runner->meter, paused);
    }
    task->resting = resting;
    task->was_paused = paused;
    if (resting) {
        turns_notify(task->account);
    }
    warden_unlock();
}

bool enforcers_start(JNIEnv *jni, char error[CONFIG_ERROR_BYTES]) {
    static const EnforceHooks HOOKS = {
        current_victim, on_landed, on_report, on_rest, restraint_on_reached, restraint_on_resuming};
    if (!fuse_install() || !alarm_open()) {
        snprintf(error, CONFIG_ERROR_BYTES, "cannot set up timers for the budgets: %s",
                 errno == EBUSY ? "no real-time signal is free" : strerror(errno));
        return false;
    }
    bool started = enforce_start(jni, &HOOKS);
    enforcer_count = FIRST_ENFORCERS;
    for (int i = 0; started && i < FIRST_ENFORCERS; i++) {
        started = jvm_spawn(jni, "cpuwarden-enforcer", run_enforcer);
    }
    snprintf(error, CONFIG_ERROR_BYTES, "cannot start the threads that enforce the budgets");
    return started;
}

void enforcers_shut_down(void) {
    shutting_down = true;
    if (enforcer_count > 0) {
        alarm_ring();
    }
}
