/* Snapshots to the run folder, the exit summary and the Prometheus file.
 *
 * Ownership: a Report copies whatever it keeps of its arguments.
 * Locks: none. One thread at a time calls these, and it may block on the disk.
 * Failure: a file that cannot be written gives one warning on stderr, and is tried again at later
 * dumps. Nothing here ends the process. */
#ifndef CPUWARDEN_REPORT_H
#define CPUWARDEN_REPORT_H

#include "snapshot.h"

typedef struct Report Report;

typedef struct {
    const char *key;
    const char *value;
} RunFact;

/* Makes the run folder and writes the headers and run.csv: format, agent_version, pid, start_time,
 * options, and then `facts`. NULL only when out of memory. */
Report *report_open(const Config *config, Moment start, const RunFact *facts, size_t fact_count);

/* Adds a row to run.csv. A later row replaces an earlier one with the same key. */
void report_add_fact(Report *report, RunFact fact);

/* Appends the snapshot's rows. When it returns they have reached the kernel. */
void report_write(Report *report, const Snapshot *snapshot);

/* Replaces methods.csv and the collapsed stacks, and keeps the top rows for the summary. */
void report_write_stacks(Report *report, const StackRow *stacks, size_t stack_count);

/* Prints the summary, names the rules that matched nothing, and frees the report. */
void report_close(Report *report, const StringList *unmatched_rules);

#endif
