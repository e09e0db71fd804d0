/* What the exit summary keeps of a run, in memory of a fixed size, and its text. */
#ifndef CPUWARDEN_REPORT_SUMMARY_H
#define CPUWARDEN_REPORT_SUMMARY_H

#include "ranking.h"
#include "tally.h"

enum { SUMMARY_ROWS = 10 };

typedef struct {
    int64_t thread_id;
    int64_t os_tid;
    unsigned virtual_key; /* rows of virtual threads have no ids: a hash of pool and account */
    Kind kind;
    int64_t cpu_total_ns;
    Label name;
} TopThread;

typedef struct {
    int64_t self_cpu_ns;
    Label method;
    Label account;
} TopMethod;

typedef struct {
    TopThread threads[SUMMARY_ROWS]; /* the busiest first */
    TopMethod methods[SUMMARY_ROWS];
    int64_t sampled_cpu_ns;
    Tally accounts;
} Summary;

void summary_init(Summary *summary);
void summary_add(Summary *summary, const Snapshot *snapshot);
void summary_set_methods(Summary *summary, const Ranking *ranking);
void summary_print(Summary *summary, const Breakdown *breakdown,
                   const int64_t event_counts[EVENT_TYPE_COUNT], FILE *out);
void summary_free(Summary *summary);

#endif
