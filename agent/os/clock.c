#include "limits_spec.h"
#include "os.h"

/* The low bits of a Linux CPU clock id; the rest is the complement of the thread id. */
enum { CLOCK_USER_AND_SYSTEM = 0, CLOCK_USER = 1, CLOCK_EXACT = 2, CLOCK_OF_THREAD = 4 };

#define QUICK_GAP_NS (8 * NS_PER_US)
#define QUICK_ANCHOR_AGE_NS (200 * NS_PER_US)

static int64_t read_ns(clockid_t clock) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) {
        return OS_UNKNOWN;
    }
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static clockid_t thread_clock(pid_t tid, unsigned which) {
    return (clockid_t)(~(unsigned)tid << 3 | CLOCK_OF_THREAD | which);
}

struct timespec os_timespec(int64_t ns) {
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

int64_t os_now_ns(void) {
    return read_ns(CLOCK_MONOTONIC);
}

int64_t os_unix_ms(void) {
    return read_ns(CLOCK_REALTIME) / NS_PER_MS;
}

int64_t os_own_cpu_ns(void) {
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

int64_t os_process_cpu_ns(void) {
    return read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

clockid_t os_thread_clock(pid_t tid) {
    return thread_clock(tid, CLOCK_EXACT);
}

int64_t os_thread_cpu_ns(pid_t tid) {
    return read_ns(os_thread_clock(tid));
}

CpuSplit os_thread_split(pid_t tid) {
    CpuSplit split;
    split.user_ns = read_ns(thread_clock(tid, CLOCK_USER));
    split.all_ns = read_ns(thread_clock(tid, CLOCK_USER_AND_SYSTEM));
    return split;
}

int64_t quick_clock_cpu_ns(QuickClock *clock, int64_t now_ns) {
    if (now_ns - clock->seen_ns > QUICK_GAP_NS || now_ns - clock->anchor_ns > QUICK_ANCHOR_AGE_NS) {
        clock->anchor_cpu_ns = os_own_cpu_ns();
        /* Taken afterwards, or every bridged reading would be high by this call's own time. */
        clock->anchor_ns = clock->seen_ns = os_now_ns();
        return clock->anchor_cpu_ns;
    }
    clock->seen_ns = now_ns;
    return clock->anchor_cpu_ns + (now_ns - clock->anchor_ns);
}
