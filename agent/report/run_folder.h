/* One run's folder: its name, its files, their rotation and the bound on their size.
 * Calls return 0 or an errno value. */
#ifndef CPUWARDEN_REPORT_RUN_FOLDER_H
#define CPUWARDEN_REPORT_RUN_FOLDER_H

#include "rows.h"

#include <limits.h>

/* The parts from `removed_parts` + 1 to `finished_parts` are on disk. */
typedef struct {
    int64_t finished_parts;
    int64_t removed_parts;
} Rotation;

/* A file that grows by whole rows. */
typedef struct {
    int fd;
    int64_t size_bytes;
    Rows header;
    Rotation rotation;
} Log;

/* The files that are replaced whole. */
typedef enum { SHEET_RUN, SHEET_METHODS, SHEET_STACKS, SHEET_COUNT } Sheet;

typedef struct {
    char parent[PATH_MAX];
    char name[64];
    int64_t start_unix_ms;
    int fd; /* stays open, which is how `cpuwarden top PID` finds the folder */
    int64_t keep_bytes;
    int64_t used_bytes;
    Log logs[LOG_COUNT];
    int64_t sheet_bytes[SHEET_COUNT];
} RunFolder;

/* Touches no file. False when out of memory; run_folder_close is due either way. */
bool run_folder_init(RunFolder *folder, const Config *config, int64_t start_unix_ms,
                     const Table *threads);

/* Makes the folder and the logs, as far as they are still missing. */
int run_folder_prepare(RunFolder *folder);

/* The size at which a log rotates, which is also the most that a sheet should hold. */
int64_t run_folder_part_bytes(const RunFolder *folder);

/* Appends all of the rows or none. */
int run_folder_append(RunFolder *folder, TableId table, const Rows *rows);
int run_folder_replace(RunFolder *folder, Sheet sheet, const char *bytes, size_t length);
void run_folder_close(RunFolder *folder);

#endif
