/* Snapshots, facts and stacks to the rows of the run folder's files.
 * Calls return 0 or the errno value of a failure; rows that could not be written are lost. */
#ifndef CPUWARDEN_REPORT_RUN_FILES_H
#define CPUWARDEN_REPORT_RUN_FILES_H

#include "ranking.h"
#include "report.h"
#include "run_folder.h"

typedef struct {
    RunFolder folder;
    Table threads; /* with a column for each counter */
    Column thread_columns[MAX_COLUMNS];
    char counter_names[CONFIG_MAX_COUNTERS][64];
    Rows facts;
    Rows pending; /* rows of one table on their way to the disk */
    int64_t pending_count;
    int64_t lost_rows;
    int error; /* of the call in progress */
    Rotation announced[LOG_COUNT];
    int64_t *event_counts;
} RunFiles;

/* Touches no file; NULL when out of memory. The events that the files cause are added to
 * `event_counts`, which must outlive them. */
RunFiles *run_files_new(const Config *config, Moment start, int64_t event_counts[EVENT_TYPE_COUNT]);

/* Keeps the fact for the next run_files_prepare. */
void run_files_add_fact(RunFiles *files, RunFact fact);

/* Makes whatever is missing of the folder, the headers and run.csv. */
int run_files_prepare(RunFiles *files);
int run_files_write(RunFiles *files, const Snapshot *snapshot, const Cell *jvm_cells);
int run_files_write_stacks(RunFiles *files, const Ranking *ranking, const StackRow *stacks,
                           size_t stack_count);
void run_files_free(RunFiles *files);

#endif
