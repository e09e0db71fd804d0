/* The warden as the Java API sees it: budgets, the tasks that run under them, and players.
 *
 * Ownership: a handle lasts until the Java object that it was made for is collected.
 * Locks: each function takes the warden's lock. Threads: any Java thread; the scope and turn
 * functions act on the calling one. */
#ifndef CPUWARDEN_SCOPES_H
#define CPUWARDEN_SCOPES_H

#include "budget.h"
#include "jvm.h"

typedef struct Account Account;

typedef struct {
    int64_t cpu_ns;
    int64_t wall_ns;
    int64_t gc_pause_ns;
    int64_t alloc_bytes;
} Spending;

/* A result is one of these, or a LimitKind for a task that its own limits cut off. */
enum {
    SCOPE_OK = LIMIT_NONE,
    SCOPE_OUTER_SPENT = 16, /* a StopError is pending */
    SCOPE_NO_MEMORY,
    SCOPE_TOO_DEEP,
    SCOPE_CLOSED,
    SCOPE_NOT_A_PLAYER,
    SCOPE_ENTERED = 32 /* plus the task's depth, which makes its ticket */
};

typedef enum { TURN_YIELDED, TURN_PREEMPTED, TURN_BLOCKED, TURN_ENDED, TURN_STOPPED } TurnOutcome;

bool scopes_are_ready(void);

/* NULL when out of memory. `guest_loader` may be NULL. */
Account *scopes_open_budget(JNIEnv *jni, jobject owner, const char *name, const Limits *limits,
                            int64_t warmup_ns, jobject guest_loader);
Spending scopes_spending(Account *budget);
void scopes_stop(Account *account, bool close);

/* A ticket, a refusal, or minus the time to wait before trying again while throttled. */
int64_t scope_enter(JNIEnv *jni, Account *budget, int64_t cpu_ns, int64_t wall_ns, jobject hook);
int scope_leave(JNIEnv *jni, int ticket);

/* Of the calling thread's last task. */
Spending scope_last_spending(void);
int64_t scope_remaining_ns(void);

/* The calling thread's accounts will pay for the thread that joins with the same object. False when
 * out of memory. */
bool sponsors_note(jobject code);
bool sponsors_join(JNIEnv *jni, jobject code);

/* The handle lasts as long as either owner. The player is stopped when `owner` is collected. */
Account *turns_open_player(jobject owner, jobject threads_owner, Account *budget);

/* On the player's thread: joins and waits for the first turn, ends a turn, and leaves for good. */
int turns_join(JNIEnv *jni, Account *player, jobject hook);
int turns_end_turn(JNIEnv *jni);
void turns_leave(JNIEnv *jni, Account *player);

TurnOutcome turns_step(Account *player, int64_t cpu_ns, int64_t wall_ns, Spending *spending);

#endif
