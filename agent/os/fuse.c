#include "fuse.h"

#include "limits_spec.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid /* glibc before 2.41 lacks the name */
#endif

/* Longer than a tick of the slowest kernel (100 Hz). */
#define LAST_STRETCH_NS (12 * NS_PER_MS)
/* A thread in a signal handler holds up safepoints, so its wait is bounded. */
#define HOLD_NS (10 * NS_PER_MS)
/* Handling a signal takes CPU of its own: a shorter timer would measure only that. */
#define SHORTEST_TIMER_NS (20 * NS_PER_US)
/* A thread that runs in short bursts is seldom this lucky with the ticks by chance. */
#define EVADED_NS (40 * NS_PER_MS)
enum { IDLE_CHECKS_BEFORE_SLEEP = 3 };
#define FIRST_NAP_NS (50 * NS_PER_US)
enum { NAPS = 16, LONGEST_NAP = 3 };
#define PROD_NS (100 * NS_PER_US)
#define LONGEST_PROD_GAP_NS (250 * NS_PER_MS)
enum { FREE, HELD, WAKING };

static int signal_number;
static _Atomic uintptr_t lock_holder;

static void set_timer(timer_t timer, int64_t due_ns) {
    struct itimerspec when = {.it_value = os_timespec(due_ns == INT64_MAX ? 0 : due_ns)};
    timer_settime(timer, TIMER_ABSTIME, &when, NULL);
}

/* The handler and the warden may both move a timer. The one that finishes last checks that the
 * kernel has the newest time. */
static void bring_forward(timer_t timer, _Atomic int64_t *due_ns, int64_t wanted_ns) {
    int64_t current_ns = atomic_load(due_ns);
    do {
        if (current_ns <= wanted_ns) {
            return;
        }
    } while (!atomic_compare_exchange_weak(due_ns, &current_ns, wanted_ns));
    for (;;) {
        set_timer(timer, wanted_ns);
        current_ns = atomic_load(due_ns);
        if (current_ns == wanted_ns || current_ns == INT64_MAX) {
            return;
        }
        wanted_ns = current_ns;
    }
}

static void arm(Fuse *fuse, int64_t deadline_cpu_ns, int64_t cpu_ns, int64_t now_ns,
                FuseMode mode) {
    int64_t left_ns = deadline_cpu_ns - cpu_ns;
    if (mode == FUSE_RUNNING && left_ns <= LAST_STRETCH_NS) {
        bring_forward(fuse->wall_timer, &fuse->wall_timer_due_ns,
                      now_ns + (left_ns > SHORTEST_TIMER_NS ? left_ns : SHORTEST_TIMER_NS));
        return;
    }
    int64_t due_cpu_ns = mode == FUSE_COARSE ? deadline_cpu_ns : deadline_cpu_ns - LAST_STRETCH_NS;
    /* Far enough ahead that returning from this handler does not reach it. */
    int64_t earliest_cpu_ns = cpu_ns + 5 * SHORTEST_TIMER_NS;
    bring_forward(fuse->cpu_timer, &fuse->cpu_timer_due_cpu_ns,
                  due_cpu_ns > earliest_cpu_ns ? due_cpu_ns : earliest_cpu_ns);
}

static void blow(Fuse *fuse, int64_t now_ns) {
    bool hold = fuse->precise && lock_holder != (uintptr_t)pthread_self();
    atomic_store(&fuse->held, hold ? HELD : FREE);
    if (!atomic_exchange(&fuse->blown, true)) {
        fuse->next_blown = atomic_load(&fuse->board->blown);
        while (!atomic_compare_exchange_weak(&fuse->board->blown, &fuse->next_blown, fuse)) {
        }
    }
    hold &= !atomic_load(&fuse->board->is_busy);
    fuse->board->ring();
    while (hold && fuse->held == HELD && os_wait(&fuse->held, HELD, now_ns + HOLD_NS)) {
    }
    /* It has taken the core of the listener that woke it, and gives it back. */
    while (fuse->held == WAKING && os_now_ns() < now_ns + HOLD_NS) {
        os_wait(&fuse->held, WAKING, os_now_ns() + SHORTEST_TIMER_NS);
    }
    atomic_store(&fuse->held, FREE);
}

/* False once the restraint is over. */
static bool run_one_burst(Fuse *fuse) {
    if (fuse->naps_left == 0) {
        return false;
    }
    bring_forward(fuse->wall_timer, &fuse->wall_timer_due_ns, os_now_ns() + SHORTEST_TIMER_NS);
    return true;
}

static bool nap(Fuse *fuse, int64_t now_ns) {
    int left = fuse->naps_left;
    if (lock_holder == (uintptr_t)pthread_self()) {
        return run_one_burst(fuse);
    }
    if (left == 0 || !atomic_compare_exchange_strong(&fuse->naps_left, &left, left - 1)) {
        return false;
    }
    /* Each burst costs CPU, so the naps grow fourfold. */
    int doublings = 2 * (NAPS - left < LONGEST_NAP ? NAPS - left : LONGEST_NAP);
    os_wait(&fuse->naps_left, left - 1, now_ns + (FIRST_NAP_NS << doublings));
    return run_one_burst(fuse);
}

void fuse_restrain(Fuse *fuse, bool on) {
    atomic_store_explicit(&fuse->naps_left, on ? NAPS : 0, memory_order_release);
    if (on && fuse->open && fuse->held != HELD) {
        run_one_burst(fuse);
    }
}

static FuseMode observe(Fuse *fuse, int64_t cpu_ns, int64_t now_ns, bool woken_by_cpu) {
    bool idle = cpu_ns - fuse->checked_cpu_ns < (now_ns - fuse->checked_ns) / 8;
    struct rusage usage;
    /* A thread that waits for a core makes no progress either, but it has not gone to sleep. */
    if (idle && getrusage(RUSAGE_THREAD, &usage) == 0) {
        idle = usage.ru_nvcsw != fuse->checked_sleeps;
        fuse->checked_sleeps = usage.ru_nvcsw;
    }
    fuse->idle_checks = idle && !woken_by_cpu ? fuse->idle_checks + 1 : 0;
    fuse->checked_cpu_ns = cpu_ns;
    fuse->checked_ns = now_ns;
    if (!atomic_load(&fuse->precise)) {
        return FUSE_COARSE;
    }
    return fuse->idle_checks < IDLE_CHECKS_BEFORE_SLEEP ? FUSE_RUNNING : FUSE_DORMANT;
}

/* A system call that was waiting either fails with EINTR or is set up to be made again. */
static uintptr_t place_of(const ucontext_t *context) {
#if defined(__x86_64__)
    const unsigned char system_call[] = {0x0F, 0x05};
    uintptr_t address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    long result = context->uc_mcontext.gregs[REG_RAX];
#elif defined(__aarch64__)
    const unsigned char system_call[] = {0x01, 0x00, 0x00, 0xD4};
    uintptr_t address = context->uc_mcontext.pc;
    long result = (long)context->uc_mcontext.regs[0];
#else
    (void)context;
    const unsigned char system_call[] = {0};
    uintptr_t address = 0;
    long result = 0;
#endif
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds an address
    const unsigned char *next = (const unsigned char *)address;
    size_t matched = 0; /* byte by byte, since the instruction may end its page */
    while (next != NULL && matched < sizeof system_call && next[matched] == system_call[matched]) {
        matched++;
    }
    return result == -EINTR || matched == sizeof system_call ? FUSE_IN_WAIT : address;
}

static int64_t next_prod_cpu_ns(const Fuse *fuse) {
    int64_t overdue_cpu_ns = atomic_load(&fuse->overdue_cpu_ns);
    int64_t late_ns = fuse->prodded_cpu_ns - overdue_cpu_ns;
    return late_ns < 0 ? overdue_cpu_ns
                       : fuse->prodded_cpu_ns + NS_PER_MS +
                             (late_ns < LONGEST_PROD_GAP_NS ? late_ns : LONGEST_PROD_GAP_NS);
}

/* The listener undoes a prod, so it is called only when the thread has had time to feel it. */
static bool prod(Fuse *fuse, int64_t cpu_ns) {
    if (cpu_ns < next_prod_cpu_ns(fuse)) {
        return false;
    }
    fuse->prodded_cpu_ns = cpu_ns;
    fuse->owes_ring = fuse->board->prod(fuse);
    if (fuse->owes_ring) {
        bring_forward(fuse->wall_timer, &fuse->wall_timer_due_ns, os_now_ns() + PROD_NS);
    }
    return fuse->owes_ring;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    if (info->si_code != SI_TIMER) {
        return;
    }
    int saved_errno = errno;
    Fuse *fuse = info->si_value.sival_ptr;
    int64_t cpu_ns = os_own_cpu_ns();
    int64_t now_ns = os_now_ns();
    bool woken_by_cpu = cpu_ns >= atomic_load(&fuse->cpu_timer_due_cpu_ns);
    if (woken_by_cpu) {
        atomic_store(&fuse->cpu_timer_due_cpu_ns, INT64_MAX);
    }
    if (now_ns >= atomic_load(&fuse->wall_timer_due_ns)) {
        atomic_store(&fuse->wall_timer_due_ns, INT64_MAX);
    }
    if (fuse->owes_ring) {
        fuse->owes_ring = false;
        fuse->board->ring();
    }
    if (prod(fuse, cpu_ns) || nap(fuse, now_ns)) {
        errno = saved_errno;
        return;
    }
    FuseMode mode = observe(fuse, cpu_ns, now_ns, woken_by_cpu);
    int64_t deadline_cpu_ns = atomic_load(&fuse->deadline_cpu_ns);
    if (cpu_ns >= deadline_cpu_ns) {
        fuse->blown_at = place_of(context);
        blow(fuse, now_ns);
        run_one_burst(fuse);
    } else if (deadline_cpu_ns != INT64_MAX) {
        arm(fuse, deadline_cpu_ns, cpu_ns, now_ns, mode);
    }
    if (cpu_ns >= deadline_cpu_ns || deadline_cpu_ns > fuse->overdue_cpu_ns) {
        bring_forward(fuse->cpu_timer, &fuse->cpu_timer_due_cpu_ns, next_prod_cpu_ns(fuse));
    }
    errno = saved_errno;
}

static sigset_t our_signal(void) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, signal_number);
    return ours;
}

bool fuse_install(void) {
    /* The JDK takes the top few for itself, and applications count up from the bottom. */
    for (int number = SIGRTMAX - 6; signal_number == 0 && number >= SIGRTMIN; number--) {
        struct sigaction previous;
        struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
        if (sigaction(number, NULL, &previous) == 0 && previous.sa_handler == SIG_DFL &&
            sigaction(number, &action, NULL) == 0) {
            signal_number = number;
        }
    }
    /* A mask can be inherited from the parent process, and new threads inherit this thread's. */
    sigset_t ours = our_signal();
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    errno = EBUSY;
    return signal_number != 0;
}

void fuse_init(Fuse *fuse, pid_t tid, FuseBoard *board) {
    *fuse = (Fuse){.board = board,
                   .tid = tid,
                   .deadline_cpu_ns = INT64_MAX,
                   .overdue_cpu_ns = INT64_MAX,
                   .wall_timer_due_ns = INT64_MAX,
                   .cpu_timer_due_cpu_ns = INT64_MAX};
}

static bool create_timers(Fuse *fuse) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = signal_number,
                             .sigev_value.sival_ptr = fuse};
    event.sigev_notify_thread_id = fuse->tid;
    if (timer_create(os_thread_clock(fuse->tid), &event, &fuse->cpu_timer) != 0) {
        return false;
    }
    if (timer_create(CLOCK_MONOTONIC, &event, &fuse->wall_timer) != 0) {
        timer_delete(fuse->cpu_timer);
        return false;
    }
    fuse->open = true;
    return true;
}

bool fuse_set(Fuse *fuse, int64_t deadline_cpu_ns, int64_t cpu_ns, int64_t now_ns, FuseMode mode) {
    if (deadline_cpu_ns == INT64_MAX) {
        atomic_store_explicit(&fuse->deadline_cpu_ns, INT64_MAX, memory_order_relaxed);
        return true;
    }
    if (!fuse->open && !create_timers(fuse)) {
        return false;
    }
    if (mode == FUSE_RUNNING) {
        atomic_store_explicit(&fuse->idle_checks, 0, memory_order_relaxed);
    }
    atomic_store_explicit(&fuse->precise, mode != FUSE_COARSE, memory_order_relaxed);
    atomic_store(&fuse->deadline_cpu_ns, deadline_cpu_ns);
    arm(fuse, deadline_cpu_ns, cpu_ns, now_ns, mode);
    return true;
}

void fuse_set_overdue(Fuse *fuse, int64_t cpu_ns, bool watch) {
    atomic_store_explicit(&fuse->overdue_cpu_ns, cpu_ns, memory_order_release);
    if (watch && (fuse->open || create_timers(fuse))) {
        bring_forward(fuse->cpu_timer, &fuse->cpu_timer_due_cpu_ns, cpu_ns);
    }
}

bool fuse_is_evaded(const Fuse *fuse, int64_t cpu_ns) {
    return cpu_ns - EVADED_NS >
           atomic_load_explicit(&fuse->cpu_timer_due_cpu_ns, memory_order_relaxed);
}

void fuse_quiet(Fuse *fuse) {
    if (atomic_load(&fuse->deadline_cpu_ns) == INT64_MAX && !fuse->owes_ring &&
        atomic_exchange(&fuse->wall_timer_due_ns, INT64_MAX) != INT64_MAX) {
        set_timer(fuse->wall_timer, INT64_MAX);
    }
}

void fuse_note_lock(bool held) {
    atomic_store_explicit(&lock_holder, held ? (uintptr_t)pthread_self() : 0, memory_order_relaxed);
}

Fuse *fuse_take_blown(FuseBoard *board) {
    return atomic_exchange(&board->blown, NULL);
}

Fuse *fuse_next_blown(Fuse *fuse) {
    Fuse *next = fuse->next_blown;
    atomic_store(&fuse->blown, false);
    return next;
}

void fuse_release(Fuse *fuse) {
    int held = HELD;
    int waking = WAKING;
    if (atomic_compare_exchange_strong(&fuse->held, &held, WAKING)) {
        os_wake_all(&fuse->held);
        atomic_compare_exchange_strong(&fuse->held, &waking, FREE);
    }
}

/* Some kernels keep the signal of a deleted timer, for a thread that has it blocked. */
static void drop_blocked_signals(const Fuse *fuse) {
    bool has_fired =
        fuse->wall_timer_due_ns <= os_now_ns() ||
        (fuse->cpu_timer_due_cpu_ns != INT64_MAX && fuse->cpu_timer_due_cpu_ns <= os_own_cpu_ns());
    sigset_t ours = our_signal();
    while (has_fired && sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0) {
    }
}

void fuse_close(Fuse *fuse) {
    atomic_store(&fuse->deadline_cpu_ns, INT64_MAX);
    if (fuse->open) {
        timer_delete(fuse->cpu_timer);
        timer_delete(fuse->wall_timer);
        fuse->open = false;
        drop_blocked_signals(fuse);
    }
}
