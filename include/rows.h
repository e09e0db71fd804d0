/* Cells to CSV text in memory.
 *
 * Ownership: the caller frees `bytes`. Locks: none.
 * Failure: a row that finds no memory is left out whole, and the call returns false. */
#ifndef CPUWARDEN_ROWS_H
#define CPUWARDEN_ROWS_H

#include "columns.h"

#include <string.h>

/* A longer text is cut, so that readers can bound a row. */
enum { MAX_TEXT_BYTES = 256 * 1024 };

typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
    size_t max_text_bytes; /* if not 0, a tighter bound than MAX_TEXT_BYTES */
} Rows;

bool rows_add(Rows *rows, const Table *table, const Cell *cells);
bool rows_add_header(Rows *rows, const Table *table);

static inline Cell cell_number(int64_t number) {
    return (Cell){.number = number};
}

static inline Cell cell_percent(int64_t part, int64_t whole) {
    return cell_number(percent_hundredths(part, whole));
}

/* NULL is an empty cell. */
static inline Cell cell_text(const char *text) {
    return (Cell){.text = text, .length = text != NULL ? strlen(text) : 0};
}

/* The cells of a row of jvm.csv, derived ones included. */
void rows_jvm_cells(Cell cells[JVM_COLUMN_COUNT], const char *time, const Snapshot *snapshot);

#endif
