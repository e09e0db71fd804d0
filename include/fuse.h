/* A fuse blows when one OS thread's CPU clock reaches a deadline.
 *
 * Far from the deadline a timer on that clock watches it, which costs a sleeping thread nothing but
 * fires only on kernel ticks. For the last stretch a monotonic timer signals the thread itself,
 * which checks its clock, rings the alarm, and waits for a moment so that it does not run on while
 * the alarm's listener waits for a core.
 *
 * Ownership: the caller owns the memory, and keeps it until the thread has called fuse_close and
 * the fuse is no longer in the blown list. Locks: calls for one fuse are made under one lock. */
#ifndef CPUWARDEN_FUSE_H
#define CPUWARDEN_FUSE_H

#include "os.h"

enum { FUSE_IN_WAIT = 1 };

/* Where blown fuses gather for their listener. */
typedef struct {
    struct Fuse *_Atomic blown;
    void (*ring)(void); /* called in the signal handler */
    /* Also called there, when the thread is overdue. True if the listener must hear of it. */
    bool (*prod)(struct Fuse *fuse);
    atomic_bool is_busy; /* the listener cannot come, so no thread waits for it */
} FuseBoard;

typedef struct Fuse {
    FuseBoard *board;
    pid_t tid;
    bool open;
    timer_t cpu_timer;
    timer_t wall_timer;
    _Atomic int64_t deadline_cpu_ns;
    _Atomic int64_t wall_timer_due_ns;    /* INT64_MAX when it is off */
    _Atomic int64_t cpu_timer_due_cpu_ns; /* INT64_MAX when it is off */
    _Atomic int64_t overdue_cpu_ns;
    atomic_bool precise;
    int64_t checked_cpu_ns; /* the handler's own */
    int64_t prodded_cpu_ns;
    atomic_bool owes_ring;
    int64_t checked_ns;
    long checked_sleeps;
    atomic_int idle_checks;
    atomic_int held;
    atomic_int naps_left;
    atomic_bool blown;
    _Atomic uintptr_t blown_at; /* the interrupted instruction, FUSE_IN_WAIT, or 0 */
    struct Fuse *next_blown;
} Fuse;

typedef enum {
    FUSE_COARSE,  /* to within a kernel tick, and the thread never waits */
    FUSE_DORMANT, /* precise once the thread is seen to run */
    FUSE_RUNNING  /* the thread is running, or about to */
} FuseMode;

/* Claims a free real-time signal. False, with errno set, when there is none. */
bool fuse_install(void);

void fuse_init(Fuse *fuse, pid_t tid, FuseBoard *board);

/* Sets the deadline; INT64_MAX means none. A later deadline than before costs no system call.
 * False when the kernel has no timer to give: the caller must then watch the clock itself. */
bool fuse_set(Fuse *fuse, int64_t deadline_cpu_ns, int64_t cpu_ns, int64_t now_ns, FuseMode mode);

/* If the thread runs on to this CPU time, the listener cannot be reaching it, and the board's
 * `prod` is called, then again at growing intervals. A timer is set for it when the fuse blows, or
 * now with `watch`. */
void fuse_set_overdue(Fuse *fuse, int64_t cpu_ns, bool watch);

/* Whether the thread has used so much CPU past its timer that it must be sleeping across the
 * kernel's ticks, or blocking the signal. */
bool fuse_is_evaded(const Fuse *fuse, int64_t cpu_ns);

/* Spares a thread that is about to sleep the signal that is on its way. */
void fuse_quiet(Fuse *fuse);

/* A thread that holds the listener's lock must not wait for the listener. Called under that lock,
 * with true after taking it and false before giving it up. */
void fuse_note_lock(bool held);

/* Takes the list of blown fuses. Call fuse_next_blown once on each. */
Fuse *fuse_take_blown(FuseBoard *board);
Fuse *fuse_next_blown(Fuse *fuse);

/* Lets the thread out of its wait. Do this before any call that needs the thread to move. */
void fuse_release(Fuse *fuse);

/* While this is on, a released thread runs only in short bursts between naps, for some
 * milliseconds at most. It is for a listener that needs a third thread to get a core first. */
void fuse_restrain(Fuse *fuse, bool on);

/* Only on the fuse's own thread, so that no signal can be on its way afterwards. */
void fuse_close(Fuse *fuse);

#endif
