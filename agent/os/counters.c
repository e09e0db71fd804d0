#include "counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Counters get one descriptor in this many, and no more than the second figure. */
enum { DESCRIPTOR_SHARE = 8, MAX_DESCRIPTORS = 8192 };

typedef enum { REACH_NONE, REACH_USER, REACH_KERNEL } Reach;

static const CounterSpec *chosen;
static size_t chosen_count;
static Reach reaches[CONFIG_MAX_COUNTERS];
static int max_threads;
static atomic_int open_threads;

static int open_event(const CounterSpec *spec, pid_t tid, Reach reach) {
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = spec->perf_type,
                                    .config = spec->perf_config,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .exclude_kernel = reach != REACH_KERNEL,
                                    .exclude_hv = reach != REACH_KERNEL};
    enum { CLOSE_ON_EXEC = 1 << 3 }; /* PERF_FLAG_FD_CLOEXEC, which older headers lack */
    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, (unsigned long)CLOSE_ON_EXEC);
}

static int try_event(const CounterSpec *spec, Reach reach) {
    int descriptor = open_event(spec, 0, reach);
    if (descriptor < 0) {
        return errno;
    }
    close(descriptor);
    return 0;
}

/* The kernel lets anyone count these in user mode, where they never happen. */
static bool happens_only_in_kernel(const CounterSpec *spec) {
    return spec->perf_type == PERF_TYPE_SOFTWARE &&
           (spec->perf_config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            spec->perf_config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static const char *reason_for(const CounterSpec *spec, int error) {
    if (error == EACCES && happens_only_in_kernel(spec)) {
        return "it needs CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less";
    }
    if (error == EACCES || error == EPERM) {
        return "kernel.perf_event_paranoid or the container forbids perf_event_open";
    }
    if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV || error == EINVAL) {
        return "this machine does not offer it, as is common in virtual machines";
    }
    return strerror(error);
}

static Reach find_reach(const CounterSpec *spec) {
    Reach reach = REACH_KERNEL;
    int error = try_event(spec, reach);
    if (error == EACCES && !happens_only_in_kernel(spec)) {
        reach = REACH_USER;
        error = try_event(spec, reach);
    }
    if (error != 0) {
        fprintf(stderr, "cpuwarden: counter %s is not available: %s\n", spec->name,
                reason_for(spec, error));
    }
    return error == 0 ? reach : REACH_NONE;
}

void counters_choose(const CounterSpec *specs, size_t count) {
    int available = 0;
    for (size_t i = 0; i < count; i++) {
        reaches[i] = find_reach(&specs[i]);
        available += reaches[i] != REACH_NONE;
    }
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t share = limit.rlim_cur / DESCRIPTOR_SHARE;
    max_threads =
        available > 0 ? (share < MAX_DESCRIPTORS ? (int)share : MAX_DESCRIPTORS) / available : -1;
    chosen = specs;
    chosen_count = count;
}

size_t counters_chosen(void) {
    return chosen_count;
}

const char *counters_name(size_t index) {
    return chosen[index].name;
}

static void explain_gap(const char *reason) {
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&said)) {
        fprintf(stderr, "cpuwarden: some threads have no counters: %s\n", reason);
    }
}

bool counters_open(Counters *counters, pid_t tid, CounterNeed need) {
    if (max_threads < 0) {
        return false;
    }
    if (++open_threads > max_threads * (int)need / COUNT_ON_REQUEST) {
        open_threads--;
        explain_gap("their share of the file descriptors (ulimit -n) is in use");
        return false;
    }
    for (size_t i = 0; i < chosen_count; i++) {
        counters->descriptors[i] =
            reaches[i] != REACH_NONE ? open_event(&chosen[i], tid, reaches[i]) : -1;
        if (counters->descriptors[i] < 0 && reaches[i] != REACH_NONE && errno != ESRCH) {
            explain_gap(strerror(errno));
        }
    }
    return true;
}

void counters_close(Counters *counters) {
    for (size_t i = 0; i < chosen_count; i++) {
        if (counters->descriptors[i] >= 0) {
            close(counters->descriptors[i]);
        }
    }
    open_threads--;
}

void counters_read(const Counters *counters, CounterReading readings[CONFIG_MAX_COUNTERS]) {
    for (size_t i = 0; i < chosen_count; i++) {
        if (counters->descriptors[i] < 0 || read(counters->descriptors[i], &readings[i],
                                                 sizeof readings[i]) != sizeof readings[i]) {
            readings[i] = (CounterReading){.count = OS_UNKNOWN};
        }
    }
}

int64_t counter_between(CounterReading earlier, CounterReading later) {
    int64_t count = later.count - earlier.count;
    int64_t enabled_ns = later.enabled_ns - earlier.enabled_ns;
    int64_t running_ns = later.running_ns - earlier.running_ns;
    if (earlier.count == OS_UNKNOWN || later.count == OS_UNKNOWN || count < 0) {
        return OS_UNKNOWN;
    }
    if (running_ns >= enabled_ns) {
        return count;
    }
    return running_ns > 0 ? (int64_t)((double)count * (double)enabled_ns / (double)running_ns)
                          : OS_UNKNOWN;
}
