/* The text of one field to a cell: the inverse of what the agent writes. Pure functions. */
#ifndef CPUWARDEN_VIEW_CELL_PARSE_H
#define CPUWARDEN_VIEW_CELL_PARSE_H

#include "columns.h"

/* `text` ends in NUL, and a text cell points into it. Returns NULL, or what is wrong with it. */
const char *cell_parse(Cell *cell, CellType type, const char *text, size_t length);

/* ISO 8601 to Unix milliseconds. The seconds are optional, and no zone means UTC. */
bool cell_parse_time(const char *text, int64_t *unix_ms);

#endif
