/* What an account may use. Plain values, shared by the options, the Java API and the policy. */
#ifndef CPUWARDEN_LIMITS_SPEC_H
#define CPUWARDEN_LIMITS_SPEC_H

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* No quantity is larger (about 36 years, or 1 EiB), so that a few can be added without overflow. */
#define QUANTITY_MAX (INT64_C(1) << 60)
#define NO_LIMIT INT64_MAX
#define PPM_PER_CORE INT64_C(1000000)

typedef enum { ACTION_STOP, ACTION_INTERRUPT, ACTION_LOG, ACTION_EXIT } Action;

typedef struct {
    int64_t rate_ppm; /* millionths of one core, or NO_LIMIT */
    int64_t period_ns;
    int64_t cpu_ns;      /* or NO_LIMIT */
    int64_t wall_ns;     /* or NO_LIMIT */
    int64_t alloc_bytes; /* or NO_LIMIT */
    int64_t refill_ns;   /* or NO_LIMIT: the totals are for life */
    int64_t max_threads; /* or NO_LIMIT */
    int64_t grace_ns;
    Action action;
    int exit_code;
} Limits;

#define LIMITS_DEFAULT                                                                             \
    ((Limits){.rate_ppm = NO_LIMIT,                                                                \
              .period_ns = 20 * NS_PER_MS,                                                         \
              .cpu_ns = NO_LIMIT,                                                                  \
              .wall_ns = NO_LIMIT,                                                                 \
              .alloc_bytes = NO_LIMIT,                                                             \
              .refill_ns = NO_LIMIT,                                                               \
              .max_threads = NO_LIMIT,                                                             \
              .grace_ns = 20 * NS_PER_MS,                                                          \
              .action = ACTION_STOP,                                                               \
              .exit_code = 124})

static inline bool limits_have_total(const Limits *limits) {
    return limits->cpu_ns != NO_LIMIT || limits->wall_ns != NO_LIMIT ||
           limits->alloc_bytes != NO_LIMIT;
}

#endif
