/* What the warden's files share. Functions need the warden's lock unless they take a JNIEnv, in
 * which case they must be called without it. */
#ifndef CPUWARDEN_WARDEN_INTERNAL_H
#define CPUWARDEN_WARDEN_INTERNAL_H

#include "enforce.h"
#include "fuse.h"
#include "meter.h"
#include "scopes.h"
#include "warden.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { MAX_SCOPE_DEPTH = 64 };

/* A thread that uses this much CPU while no enforcer reaches it is taken to have no safepoint.
 * Getting it out costs compiled code, so only a stop is in a hurry. */
#define UNREACHED_STOP_NS (2 * NS_PER_MS)
#define UNREACHED_NS (50 * NS_PER_MS)

typedef struct Task Task;
typedef struct Turns Turns;

typedef struct {
    const Rule *rule;
    GuestSet *guest;
    atomic_bool guest_loaded;
    bool dry_run;
    bool matched;
    bool is_retired; /* newer rules have replaced it */
    Account *own;    /* the one named after the rule alone, once it exists */
    int account_count;
} RuleState;

/* One Config's rules. Only the states change, and those under the lock. */
typedef struct {
    int references;
    Config *config;
    size_t count;
    RuleState states[];
} RuleSet;

/* A named account belongs to a rule or to a Budget object. A scope is an unnamed one for a single
 * task, player or visit: it draws on a named account, and lies inside whichever account its thread
 * had before. A thread pays every account on that chain. */
struct Account {
    Budget budget;
    int references;
    int task_count;             /* with this account on their chain */
    int running_count;          /* those of them that have an OS thread */
    int reserved_count;         /* threads that are about to start */
    int virtual_count;          /* those of them that are virtual, and may never be started */
    int64_t promised_ns;        /* the sum of the tasks' leases */
    int64_t gathered_at_cpu_ns; /* the total when they were last all taken back */
    unsigned breach_serial;     /* nonzero while it is spent */
    bool was_paused;
    bool dry_run;
    GuestSet *guest;
    Task *tasks;
    Account *inner; /* scopes whose `outer` is this */

    Account *named; /* itself, unless it is a scope */
    Account *outer;
    Account *drawn; /* `named`, unless that is further out on the chain already */
    Account *inner_prev, *inner_next, *drawer_prev, *drawer_next;
    int depth;
    bool is_task;   /* of the Java API */
    Breach cut_off; /* for good, even if the budget refills */
    bool is_doomed; /* cut off, and the action is to stop */
    bool resumes_visit;
    Task *owner;  /* the thread that runs the task, until it leaves */
    jobject hook; /* a global reference that the scope's own thread deletes */
    Turns *turns;
    Account *drawers; /* scopes whose `named` is this */

    /* Named accounts only, from here on. */
    AccountLabel *label;
    int64_t id;
    RuleState *rule; /* NULL for the API's, and once the rule is gone */
    Account *rule_prev, *rule_next;
    bool is_api;
    bool is_closed;
    bool evades_fuses; /* so its threads are also watched from outside */
    bool said_rate;
    bool said_threads;
    int64_t thread_note_id;
    bool has_rows;
    bool is_dirty;
    Account *next_dirty;
    int64_t reported_cpu_ns, reported_alloc_bytes, reported_throttled_ns;
    jlong claimed_loader;
    Account *claim_prev, *claim_next;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `account` is the name of a variable to declare
#define FOR_CHAIN(account, first)                                                                  \
    for (Account *scope_ = (first), *account = scope_; account != NULL;                            \
         account = account == scope_ && scope_->drawn != NULL ? scope_->drawn                      \
                                                              : (scope_ = scope_->outer))
// NOLINTEND(bugprone-macro-parentheses)

/* An OS thread that runs tasks: its own, or the virtual threads that it carries. */
typedef struct Runner {
    Fuse fuse; /* first, so that a blown fuse leads here */
    MeterThread *meter;
    Task *task;
    Usage charged;
    struct Runner *prev, *next;
} Runner;

/* A Java thread, platform or virtual, that pays an account or is sampled. */
struct Task {
    Victim victim;  /* first, so that enforce's hooks lead here */
    Runner *runner; /* NULL while a virtual thread is unmounted */
    Account *account;
    Account *pending_account; /* a rule's, to join when its scopes end */
    Account *spare_scope;
    Task *prev, *next;
    int64_t java_id;
    int64_t cpu_ns;
    int64_t planned_at_cpu_ns;
    int64_t lease_ns;
    int64_t look_at_cpu_ns; /* while it has an order */
    int64_t look_at_ns;
    int64_t retry_at_ns; /* its last order could not be given, and waits until then */
    int64_t due_ns;
    size_t queue_index;

    Want ordered;
    unsigned order_serial;
    unsigned interrupted_serial;
    bool is_helper;
    bool evades_fuses;
    bool acting;             /* an enforcer is at work on it */
    int64_t acting_since_ns; /* on the clock that leaves out GC pauses; NEVER once reported */
    bool wants_review;       /* once that is over */
    bool was_running;
    bool ended;
    bool withdrawing;
    bool resting;
    bool was_paused;
    bool interrupted;
    bool parked; /* in endTurn */
    atomic_int wake;
    atomic_bool sleeps;

    int64_t note_id;          /* an event that waits for this thread's stack */
    EventRow stop_event;      /* what its stop's events share */
    AccountLabel *stop_label; /* keeps that row's name alive */
    Spending last_spending;

    bool visiting;
    int64_t sample_at_cpu_ns;
    int64_t hot_until_cpu_ns;
};

/* accounts.c */
void warden_lock(void);
void warden_unlock(void);

/* A thread that is woken under the lock may take the waker's core, only to wait for that lock. The
 * word may be freed meanwhile: the kernel does not touch it. */
void warden_wake_on_unlock(atomic_int *word);
Instant instant_at(int64_t now_ns);
Account *account_new(const char *prefix, const char *name, const Limits *limits);
Account *account_retain(Account *account);
void account_release(Account *account);
bool account_is_dissolved(const Account *account); /* its rule has been taken away */
bool account_on_chain(const Account *account, Account *first);
void account_each_task(Account *account, void (*visit)(Task *, void *), void *context);
GuestSet *account_guest(const Account *account);
void account_mark_dirty(Account *account);
Account *scope_new(Account **spare, Account *named, Account *outer, const Limits *limits,
                   Instant at);
void scope_release(Account **spare, Account *scope);
void accounts_take_rows(Snapshot *snapshot);
void accounts_release_rows(void);

/* An object's tag is the address of an account that it holds a reference to, or one of these. */
enum { TAG_HOSTS_THREAD = 3 };
enum { TAG_RESERVATION_BIT = 2, TAG_STOPS_BIT = 4, TAG_VIRTUAL_BIT = 8, TAG_BITS = 15 };
_Static_assert(_Alignof(max_align_t) > TAG_BITS, "an account's address must leave room for them");
bool accounts_listen(void);
Account *account_from_tag(jlong tag);
bool account_tag(jobject object, Account *account, jlong bits); /* without the lock */
void account_untag(jlong tag);

/* tasks.c */
Task *task_current(void); /* needs no lock */
Task *task_of(const MeterThread *thread);

/* These two return with the lock held, whether or not there is a task. */
Task *task_for(JNIEnv *jni, MeterThread *thread, jthread object);
Task *task_for_self(JNIEnv *jni);

void task_complete_note(JNIEnv *jni, const Task *task, int64_t note_id);
Usage task_read_own(const Task *task, int64_t now_ns);
void task_settle(Task *task, Usage reading);
void task_move(Task *task, Account *account);

/* Out of its innermost scope, and into the rule's account that waited for that. */
void task_leave_scope(Task *task);
void task_free(JNIEnv *jni, Task *task);
void tasks_collect_blown(void);
void tasks_audit(void);
void tasks_notice_exit(void);
void tasks_on_ending(JNIEnv *jni, MeterThread *thread, Usage final_reading);
void tasks_on_mounted(MeterThread *carrier, Usage reading, int64_t now_ns);
void tasks_on_unmounting(MeterThread *carrier, Usage reading, int64_t now_ns);
void tasks_on_virtual_ending(JNIEnv *jni, MeterVirtual *thread);

/* Called and returns with the lock, but gives it up for a moment if the thread has an order. */
void task_stand_down(JNIEnv *jni, Task *task);

/* review.c */
typedef struct {
    Want want;
    Account *source;
} Verdict;

/* Whether a spent total ends the account's tasks, and whether it is doing so by a stop. */
bool account_cuts_off(const Account *account);
bool account_is_stopping(const Account *account);

Verdict task_verdict(Task *task);
void task_release_lease(Task *task);
void task_nudge(Task *task);
void task_arm(Task *task, Instant at, FuseMode mode);

/* Brings the account up to date. On a change its tasks are nudged, but for `reviewed`. */
void account_advance(Account *account, Task *reviewed, Instant at);
void account_settle(Account *account, Instant at);

/* For a task that has just been settled: advances its accounts, and sets its fuse and due time. */
Verdict task_review(Task *task, Instant at, bool is_running);

/* queue.c: tasks by due time. */
bool queue_reserve(void);
void queue_unreserve(Task *task);
void queue_bring_forward(Task *task, int64_t due_ns);
Task *queue_pop(int64_t now_ns);
int64_t queue_next_due_ns(void);

/* enforcers.c */
bool enforcers_start(JNIEnv *jni, char error[CONFIG_ERROR_BYTES]);
void enforcers_schedule(Task *task, int64_t due_ns);
void enforcers_request_exit(int exit_code);
void enforcers_shut_down(void);

/* restraint.c. The last two are hooks of enforce, and take the lock. */
void restraint_begin(const Task *task, const Order *order);
void restraint_begin_if_over(Task *task);
void restraint_end(const Task *task);
void restraint_on_reached(Victim *victim);
void restraint_on_resuming(Victim *victim, NextLook next);

/* events.c. It has a lock of its own, and any thread may call it. */
Moment events_now(void);
void events_start_clock(void);
int64_t events_add(EventRow row);
void events_complete(int64_t id, const char *thread_name, const char *detail);
void events_take_rows(Snapshot *snapshot);
void events_release_rows(void);

/* These two need the warden's lock. A NULL `limit` means the one that is spent. */
void account_stop_reason(const Account *account, const char *limit, char reason[REASON_BYTES]);
EventRow event_about(EventType type, const Account *account, const Task *task);

/* rules.c */
RuleSet *rules_retain(void);
void rules_release(RuleSet *rules);
bool rules_install(Config *config, bool attaching);
Account *rule_sole_account(const RuleState *state);
Account *rule_account(RuleState *state, const char *name, Instant at);
void rule_forget(Account *account);
void rule_start_clocks(RuleState *state);
StringList rules_unmatched(const RuleSet *rules); /* free its `items` alone */

/* membership.c */
bool membership_start(void);
void membership_match(JNIEnv *jni, MeterThread *thread, jthread object);
void membership_on_started(JNIEnv *jni, MeterThread *thread, jthread object);
void membership_on_virtual_started(JNIEnv *jni, MeterThread *carrier, jthread object,
                                   const char *name);

/* matching.c */
typedef struct {
    RuleState *state;   /* or NULL */
    jthreadGroup group; /* a local reference when a group matched, else NULL */
} Match;
Match match_thread(JNIEnv *jni, RuleSet *rules, const char *name, jthreadGroup group,
                   bool by_name_only);

/* lineage.c */
bool lineage_start(JNIEnv *jni, bool attaching);

/* guests.c: whose code a class is. */
bool guests_listen(void);
bool guests_names_class(JNIEnv *jni, const char *name, jobject loader);
void guests_claim_loader(Account *account, jlong loader_id);
void guests_forget(Account *account);
void guests_note_host(LoaderChain loaders);
void guests_visit(JNIEnv *jni, Task *task, const jvmtiFrameInfo *frames, int count);
void guests_begin_visit(Task *task, Account *owner, Instant at);
void guests_end_visit(Task *task);
int guests_count_visitors(Account *account); /* the host's threads among its tasks */

/* sampling.c */
typedef enum { SAMPLE_NONE, SAMPLE_SHARED_POOLS, SAMPLE_ALL } SampleReach;
bool sampling_widen(SampleReach reach); /* true if that changed it; any thread */
SampleReach sampling_reach(void);
bool sampling_covers(const char *thread_name);
void sampling_begin(Task *task, bool is_new, Instant at);
void sampling_end(const Task *task);
void sampling_note_guest(Task *task, Instant at);
void sampling_forget(const Account *account);
void sampling_take(JNIEnv *jni, Task *task);

/* On the task's own thread: ends a visit whose guest has returned since the last sample. Called and
 * returns with the lock. */
void sampling_confirm_visit(JNIEnv *jni, Task *task);

/* scopes.c. Those that take a JNIEnv are called with the lock, and give it up. */
Spending spending_of(const Account *account, Instant at);
Limits scope_limits(const Account *budget);
void scope_revoke(Account *scope, Instant at);
Instant scope_judge(Task *task);
int64_t task_remaining_ns(Task *task);
int scope_close(JNIEnv *jni, Task *task, Instant at);
int scope_throw_stop(JNIEnv *jni, Verdict verdict);

/* turns.c */
void turns_notify(Account *first);
void turns_end(Account *player, Task *reviewed, Instant at);

/* reporter.c. Any thread may make a request. */
enum { REQUEST_RENAMES = 1, REQUEST_DUMP = 2, REQUEST_FINISH = 4 };
void reporter_request(int wanted);
bool reporter_start(JNIEnv *jni, const Config *config);
bool reporter_prepare(void);
void reporter_note_options(const Config *config);

/* Matches every platform thread against the rules. */
void reporter_enrol(JNIEnv *jni);
void reporter_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *, MeterThread *, jthread));
void reporter_await(int wanted, int64_t timeout_ns);

#endif
