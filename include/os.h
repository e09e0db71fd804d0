/* Linux: clocks, futexes and /proc.
 *
 * Locks: none. Any thread may call these. A reading that fails, as for a thread that has just
 * ended, is OS_UNKNOWN. */
#ifndef CPUWARDEN_OS_H
#define CPUWARDEN_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define OS_UNKNOWN INT64_C(-1)
enum { OS_NAME_BYTES = 16 };

/* These are safe in a signal handler. */
int64_t os_now_ns(void);
int64_t os_own_cpu_ns(void);
int64_t os_thread_cpu_ns(pid_t tid);
clockid_t os_thread_clock(pid_t tid);
struct timespec os_timespec(int64_t ns);

/* Sleeps while *word is `expected`, until a wake, a signal or the monotonic deadline (INT64_MAX for
 * none). False once the deadline has passed. */
bool os_wait(atomic_int *word, int expected, int64_t deadline_ns);
void os_wake_all(atomic_int *word);

int64_t os_unix_ms(void);
int64_t os_process_cpu_ns(void);
pid_t os_own_tid(void);
int os_usable_cores(void);

/* The kernel's tick-sampled split of a thread's CPU. Only its ratio is meaningful. */
typedef struct {
    int64_t user_ns;
    int64_t all_ns;
} CpuSplit;
CpuSplit os_thread_split(pid_t tid);

int64_t os_thread_runqueue_ns(pid_t tid);
bool os_thread_is_asleep(pid_t tid);
bool os_thread_name(pid_t tid, char name[OS_NAME_BYTES]);
void os_each_thread(void (*visit)(pid_t tid, void *context), void *context);

/* How long the process's cgroup has been held back by its CPU quota. One thread calls it. */
int64_t os_container_throttled_ns(void);

/* Asks the scheduler to run the calling thread soon after it wakes, in short slices. */
void os_prefer_low_latency(void);

/* The calling thread's CPU clock, mostly without its system call. CPU time cannot outrun wall time,
 * and a thread that was seen a moment ago has had no time to lose its core, so short gaps are
 * bridged with the monotonic clock. Readings can be some microseconds high. */
typedef struct {
    int64_t anchor_cpu_ns;
    int64_t anchor_ns;
    int64_t seen_ns;
} QuickClock;
int64_t quick_clock_cpu_ns(QuickClock *clock, int64_t now_ns);

#endif
