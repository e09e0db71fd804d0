/* Reading each table of a run folder, across rotation. */
#ifndef CPUWARDEN_VIEW_RUN_READER_H
#define CPUWARDEN_VIEW_RUN_READER_H

#include "table_reader.h"

#include <sys/stat.h>

/* The size of all parts of a table. */
int64_t run_table_bytes(int folder_fd, TableId table);

/* Set the first five members, and leave the rest zero. */
typedef struct {
    int folder_fd;
    TableId table;
    uint32_t needed;
    uint32_t optional;
    bool follow; /* start at the recent rows, and expect more after READ_END */

    Cell cells[MAX_COLUMNS]; /* the row of the last READ_ROW */
    bool found;              /* a file of the table exists */
    bool cut;                /* one of them ended in mid-row */
    bool starts_late;        /* the first parts are gone */

    TableReader *file;
    struct stat file_status;
    bool file_is_last; /* no newer file has been seen */
    bool file_finished;
    bool fresh;
    int64_t part;
    int64_t earlier_bytes;
} RunReader;

ReadResult run_reader_next(RunReader *reader, Reason *reason);
int64_t run_reader_bytes(const RunReader *reader);
void run_reader_close(RunReader *reader);

enum { MAX_FACTS = 32, FACT_BYTES = 1024 };

typedef struct {
    struct {
        char key[64];
        char value[FACT_BYTES];
    } items[MAX_FACTS];
    size_t count;
} Facts;

/* Refuses a run of another format. A folder without run.csv has no facts. */
bool run_read_facts(int folder_fd, Facts *facts, Reason *reason);

/* "" for an unknown key. */
const char *run_fact(const Facts *facts, const char *key);

/* Copies as many whole characters of a text cell as fit, and a NUL. */
void copy_text(char *out, size_t out_bytes, const Cell *cell);

#endif
