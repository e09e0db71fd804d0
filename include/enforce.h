/* Pausing and stopping one Java thread safely. docs/guarantees.md gives the algorithm.
 *
 * Ownership: the caller owns the Victim's memory, and keeps it until the thread has ended and
 * victim_destroy has run. Locks: each victim has a control lock, the only agent lock that is held
 * across calls into the JVM. Only the victim's own thread ever waits for it; enforcers try it and
 * come back later. Failure: a step that fails is tried again at the next look. */
#ifndef CPUWARDEN_ENFORCE_H
#define CPUWARDEN_ENFORCE_H

#include "methods.h"
#include "snapshot.h"

#include <pthread.h>

typedef enum { WANT_RUN, WANT_PAUSE, WANT_STOP, WANT_INTERRUPT } Want;

enum { REASON_BYTES = 256 };

typedef struct {
    Want want;
    GuestSet *guest; /* the victim takes over this reference */
    int64_t grace_ns;
    bool is_helper;            /* a guest started the thread, so nothing on it is the host's */
    bool in_task;              /* it runs under the Java API, which catches the stop */
    bool between_turns;        /* a sleeper must not run on when it wakes */
    bool gentle;               /* leave it `grace` to end by itself first */
    jobject hook;              /* a Runnable to run before that, or NULL; valid during the call */
    char reason[REASON_BYTES]; /* modified UTF-8 */
} Order;

typedef struct {
    int64_t cpu_ns;  /* of this Java thread; only differences matter */
    int64_t wall_ns; /* a clock that stands still in GC pauses */
    pid_t tid;       /* the OS thread that runs it, or 0 */
} Progress;

/* Look again after this much of either; INT64_MAX for never. */
typedef struct {
    int64_t cpu_ns;
    int64_t wall_ns;
} NextLook;

typedef struct Pursuit Pursuit;

typedef struct {
    pthread_mutex_t control;
    jthread thread; /* a global reference */
    bool is_virtual;
    atomic_int gate; /* nonzero while it is paused in the step callback */
    atomic_bool in_callback;
    Pursuit *pursuit;    /* under `control`; NULL while there is no order */
    bool lives_in_locks; /* under `control`: its last pause found no place outside a lock */
} Victim;

typedef struct {
    /* The calling thread's victim, or NULL. */
    Victim *(*current)(void);
    /* The victim has paused or stopped itself, and wants a look. No lock is held. */
    void (*landed)(Victim *victim);
    /* These two run under the control lock. `resting` means paused, or blocked while it should be.
     */
    void (*report)(JNIEnv *jni, Victim *victim, EventType type, const char *detail);
    void (*rest)(Victim *victim, bool resting, bool paused);
    /* Also under the control lock: the thread has just been suspended, or is about to run on
     * towards a stop. */
    void (*reached)(Victim *victim);
    void (*resuming)(Victim *victim, NextLook next);
} EnforceHooks;

/* Defines StopError and the hooks class in the boot loader, and listens for steps. Once. */
bool enforce_start(JNIEnv *jni, const EnforceHooks *hooks);
jclass enforce_hooks_class(void);

/* Tasks of the Java API get this StopError. On the module path it differs from the boot loader's.
 */
void enforce_set_api_error(JNIEnv *jni, jclass class);
void enforce_throw(JNIEnv *jni, const char *reason, bool in_task);

bool victim_init(JNIEnv *jni, Victim *victim, jthread thread);
void victim_destroy(JNIEnv *jni, Victim *victim);

/* An enforcer claims the victim, gives it an order, and thereby lets go of it. */
bool victim_claim(Victim *victim);
NextLook victim_obey(JNIEnv *jni, Victim *victim, const Order *order, Progress progress);

/* On the victim's own thread: ends whatever is being done to it. Afterwards no stop or interrupt of
 * ours is on its way. */
void victim_stand_down(JNIEnv *jni, Victim *victim);

/* After jvm_begin_exit: lets a thread that waits in the callback see it. Needs no claim. */
void victim_notice_exit(Victim *victim);

/* The stack as text; the caller frees it. */
char *victim_stack(JNIEnv *jni, const Victim *victim);

#endif
