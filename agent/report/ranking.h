/* Sampled stacks to a ranking of methods, and to the collapsed form that flame-graph tools read. */
#ifndef CPUWARDEN_REPORT_RANKING_H
#define CPUWARDEN_REPORT_RANKING_H

#include "rows.h"

/* The strings are the stacks'. */
typedef struct {
    const char *account; /* "" for none */
    const char *method;
    int64_t self_cpu_ns;
    int64_t total_cpu_ns;
    int64_t samples;
} MethodRow;

typedef struct {
    MethodRow *rows; /* by self CPU, highest first; the caller frees them */
    size_t count;
    int64_t cpu_ns;
} Ranking;

/* These two return false when out of memory. Output ends, after its heaviest lines, before it
 * would pass `max_bytes`. */
bool ranking_build(Ranking *ranking, const StackRow *stacks, size_t stack_count);
bool ranking_add_rows(Rows *rows, const Ranking *ranking, int64_t max_bytes);

/* The caller frees the text; NULL when out of memory. */
char *ranking_collapse_stacks(const StackRow *stacks, size_t stack_count, int64_t max_bytes,
                              size_t *length);

#endif
