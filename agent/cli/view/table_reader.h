/* One CSV file to rows of cells, by column name, whether it is finished or still growing. */
#ifndef CPUWARDEN_VIEW_TABLE_READER_H
#define CPUWARDEN_VIEW_TABLE_READER_H

#include "../../config/words.h"
#include "columns.h"

/* A set of a table's columns. */
#define COLUMN_BIT(index) (UINT32_C(1) << (index))

typedef enum { READ_ROW, READ_END, READ_FAILED } ReadResult;

typedef struct TableReader TableReader;

/* Takes over `fd`. The file must have the `needed` columns; `optional` ones that it lacks are
 * unknown, and all others are not looked at. NULL when out of memory. */
TableReader *table_reader_open(int fd, FileName name, TableId table, uint32_t needed,
                               uint32_t optional);

/* The cells last until the next call. Texts are valid UTF-8 that ends in NUL, and a time is in
 * `number`, as Unix milliseconds. After READ_END, a later call gives what was added since. */
ReadResult table_reader_next(TableReader *reader, Cell cells[MAX_COLUMNS], Reason *reason);

/* For a file that will not grow, after READ_END: gives a last row that lacks only its line end.
 * Sets `cut` if there is less than a row. */
ReadResult table_reader_finish(TableReader *reader, Cell cells[MAX_COLUMNS], bool *cut,
                               Reason *reason);

/* After a first row of a log: goes on at a row about `bytes` before the end, if that is ahead. */
void table_reader_skip_to_last(TableReader *reader, int64_t bytes);
int64_t table_reader_offset(const TableReader *reader);
void table_reader_close(TableReader *reader);

#endif
