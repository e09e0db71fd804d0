/* One alarm for a few waiting threads: each ring or expiry wakes one of them.
 *
 * Locks: alarm_set is called under the caller's lock. alarm_ring is safe in a signal handler. */
#ifndef CPUWARDEN_ALARM_H
#define CPUWARDEN_ALARM_H

#include <stdbool.h>
#include <stdint.h>

/* False, with errno set, when there are no descriptors left. */
bool alarm_open(void);

/* Replaces the monotonic time at which it rings; INT64_MAX turns that off. */
void alarm_set(int64_t due_ns);
void alarm_ring(void);
void alarm_wait(void);

#endif
