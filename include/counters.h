/* The kernel's performance counters, for one thread at a time.
 *
 * Ownership: whoever opens a Counters closes it. Locks: none; counters_choose runs once, before the
 * rest, which any thread may call. Failure: a count that cannot be had is OS_UNKNOWN, never 0, and
 * each reason is given once on stderr. */
#ifndef CPUWARDEN_COUNTERS_H
#define CPUWARDEN_COUNTERS_H

#include "config.h"
#include "os.h"

typedef struct {
    int descriptors[CONFIG_MAX_COUNTERS]; /* -1 for one that is not available */
} Counters;

/* In the kernel's layout. The times differ when counters take turns on the hardware. */
typedef struct {
    int64_t count; /* or OS_UNKNOWN */
    int64_t enabled_ns;
    int64_t running_ns;
} CounterReading;

/* Finds out which of them this process may count. `specs` must last. */
void counters_choose(const CounterSpec *specs, size_t count);
size_t counters_chosen(void);
const char *counters_name(size_t index);

/* How many eighths of the counters' share of the descriptor limit a thread may fill. */
typedef enum { COUNT_ANY_THREAD = 6, COUNT_BUSY_THREAD = 7, COUNT_ON_REQUEST = 8 } CounterNeed;

/* False when that part is used up. */
bool counters_open(Counters *counters, pid_t tid, CounterNeed need);
void counters_close(Counters *counters);
void counters_read(const Counters *counters, CounterReading readings[CONFIG_MAX_COUNTERS]);

/* The count between two readings, scaled up for the time that it was off the hardware. */
int64_t counter_between(CounterReading earlier, CounterReading later);

#endif
