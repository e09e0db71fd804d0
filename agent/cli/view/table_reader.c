#include "table_reader.h"

#include "cell_parse.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 * 1024,
    MAX_ROW_BYTES = 4 * 1024 * 1024,
    MAX_FIELDS = 128,
    MAX_TITLE_LINES = 20,
    ABSENT = -1
};

typedef struct {
    uint32_t start;
    uint32_t length;
} Field;

struct TableReader {
    int fd;
    FileName name;
    const Table *table;
    uint32_t needed;
    uint32_t wanted;
    struct csv_parser parser;
    bool separator_known;
    size_t header_fields; /* 0 until the header is found */
    int field_of_column[MAX_COLUMNS];
    int64_t lines_read;
    int64_t row_line;
    int64_t offset;

    /* The row that the parser is in. */
    size_t raw_bytes;
    size_t text_bytes;
    size_t field_count;
    bool complete;
    Field fields[MAX_FIELDS];

    size_t block_start;
    size_t block_end;
    char block[BLOCK_BYTES + 1];
    char text[MAX_ROW_BYTES + MAX_FIELDS];
};

TableReader *table_reader_open(int fd, FileName name, TableId table, uint32_t needed,
                               uint32_t optional) {
    /* Not calloc: most of `text` is never touched. */
    TableReader *reader = malloc(sizeof *reader);
    if (reader == NULL) {
        close(fd);
        return NULL;
    }
    memset(reader, 0, offsetof(TableReader, block));
    reader->fd = fd;
    reader->name = name;
    reader->table = &TABLES[table];
    reader->needed = needed;
    reader->wanted = needed | optional;
    reader->row_line = 1;
    csv_init(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_blk_size(&reader->parser, BLOCK_BYTES);
    return reader;
}

void table_reader_close(TableReader *reader) {
    if (reader != NULL) {
        csv_free(&reader->parser);
        close(reader->fd);
        free(reader);
    }
}

int64_t table_reader_offset(const TableReader *reader) {
    return reader->offset;
}

static void on_field(void *bytes, size_t length, void *context) {
    TableReader *reader = context;
    if (reader->field_count < MAX_FIELDS) {
        char *text = reader->text + reader->text_bytes;
        if (length > 0) {
            memcpy(text, bytes, length);
        }
        text[length] = '\0';
        reader->fields[reader->field_count] = (Field){reader->text_bytes, length};
        reader->text_bytes += length + 1;
    }
    reader->field_count++;
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    ((TableReader *)context)->complete = true;
}

static void start_row(TableReader *reader) {
    reader->raw_bytes = 0;
    reader->text_bytes = 0;
    reader->field_count = 0;
    reader->complete = false;
    reader->row_line = reader->lines_read + 1;
}

static ReadResult fail(const TableReader *reader, Reason *reason, const char *cause) {
    refuse(reason, "%s, line %" PRId64 ": %s", reader->name.text, reader->row_line, cause);
    return READ_FAILED;
}

static ReadResult fail_without_header(const TableReader *reader, Reason *reason) {
    refuse(reason, "%s has no header row with cpuwarden's column names, in UTF-8",
           reader->name.text);
    return READ_FAILED;
}

/* Spreadsheets reorder columns and people put titles above them. Never gives READ_ROW. */
static ReadResult take_header(TableReader *reader, Reason *reason) {
    const Table *table = reader->table;
    Reason fault = {""};
    size_t known = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        const char *name = table->columns[column].name;
        int *found = &reader->field_of_column[column];
        *found = ABSENT;
        for (size_t i = 0; i < reader->field_count; i++) {
            Span field = {reader->text + reader->fields[i].start, reader->fields[i].length};
            if (span_is(span_trim(field), name)) {
                if (*found != ABSENT) {
                    refuse(&fault, "the column %s appears twice", name);
                }
                *found = (int)i;
                known++;
            }
        }
        if (*found == ABSENT && (reader->needed & COLUMN_BIT(column))) {
            refuse(&fault, "the column %s is missing", name);
        }
        *found = reader->wanted & COLUMN_BIT(column) ? *found : ABSENT;
    }
    if (known < 2) {
        reader->separator_known = false;
        return reader->lines_read > MAX_TITLE_LINES ? fail_without_header(reader, reason)
                                                    : READ_END;
    }
    reader->header_fields = reader->field_count;
    return fault.text[0] != '\0' ? fail(reader, reason, fault.text) : READ_END;
}

static ReadResult take_cells(TableReader *reader, Cell *cells, Reason *reason) {
    Reason fault;
    if (reader->field_count != reader->header_fields) {
        refuse(&fault, "%zu cells, but the header has %zu", reader->field_count,
               reader->header_fields);
        return fail(reader, reason, fault.text);
    }
    for (size_t i = 0; i < reader->table->column_count; i++) {
        if (reader->field_of_column[i] == ABSENT) {
            cells[i] = (Cell){.number = UNKNOWN, .text = ""};
            continue;
        }
        const Column *column = &reader->table->columns[i];
        Field field = reader->fields[reader->field_of_column[i]];
        const char *text = reader->text + field.start;
        const char *wrong = cell_parse(&cells[i], column->type, text, field.length);
        if (wrong == NULL && field.length == 0 && strcmp(column->name, "uptime_ms") == 0) {
            wrong = "is empty; remove rows that were added, such as totals";
        }
        if (wrong != NULL) {
            char shown[48];
            span_show((Span){text, field.length}, shown, sizeof shown);
            refuse(&fault, "%s '%s' %s", column->name, shown, wrong);
            return fail(reader, reason, fault.text);
        }
    }
    return READ_ROW;
}

/* READ_END for a row that holds no data. */
static ReadResult take_row(TableReader *reader, Cell *cells, Reason *reason) {
    ReadResult result = READ_END;
    if (reader->field_count > MAX_FIELDS) {
        result = fail(reader, reason, "more than 128 cells");
    } else if (reader->text_bytes > reader->field_count) {
        result = reader->header_fields == 0 ? take_header(reader, reason)
                                            : take_cells(reader, cells, reason);
    }
    start_row(reader);
    return result;
}

static ssize_t read_block(TableReader *reader) {
    ssize_t length = pread(reader->fd, reader->block, BLOCK_BYTES, reader->offset);
    reader->block_start = 0;
    reader->block_end = length > 0 ? (size_t)length : 0;
    reader->block[reader->block_end] = '\0';
    if (reader->offset == 0 && strncmp(reader->block, "\xEF\xBB\xBF", 3) == 0) {
        reader->block_start = 3;
    }
    reader->offset += (int64_t)reader->block_end;
    return length;
}

/* Gives the parser at most one line, so that it completes at most one row. */
static const char *parse_line(TableReader *reader) {
    const char *line = reader->block + reader->block_start;
    size_t available = reader->block_end - reader->block_start;
    size_t length = strcspn(line, "\r\n");
    if (!reader->separator_known) {
        size_t first = strcspn(line, ",;\t");
        reader->separator_known = first < length;
        csv_set_delim(&reader->parser, first < length ? line[first] : ',');
    }
    if (length < available) {
        if (line[length] == '\0') {
            return "a NUL byte; the file is damaged, or not saved as UTF-8";
        }
        length += line[length] == '\r' && line[length + 1] == '\n';
        reader->lines_read += line[length] == '\n';
        length++;
    }
    reader->block_start += length;
    reader->raw_bytes += length;
    if (reader->raw_bytes > MAX_ROW_BYTES) {
        return "a row of more than 4 MiB; is a quote left open?";
    }
    if (csv_parse(&reader->parser, line, length, on_field, on_row, reader) != length) {
        return csv_error(&reader->parser) == CSV_EPARSE ? "a quote is out of place"
                                                        : strerror(ENOMEM);
    }
    return NULL;
}

ReadResult table_reader_next(TableReader *reader, Cell cells[MAX_COLUMNS], Reason *reason) {
    for (;;) {
        if (reader->block_start == reader->block_end) {
            ssize_t length = read_block(reader);
            if (length <= 0) {
                return length == 0 ? READ_END : fail(reader, reason, strerror(errno));
            }
        }
        const char *wrong = parse_line(reader);
        if (wrong != NULL) {
            return fail(reader, reason, wrong);
        }
        ReadResult result = reader->complete ? take_row(reader, cells, reason) : READ_END;
        if (result != READ_END) {
            return result;
        }
    }
}

ReadResult table_reader_finish(TableReader *reader, Cell cells[MAX_COLUMNS], bool *cut,
                               Reason *reason) {
    bool had_header = reader->header_fields > 0;
    ReadResult result = READ_FAILED;
    if (csv_fini(&reader->parser, on_field, on_row, reader) == 0) {
        result = reader->complete ? take_row(reader, cells, reason) : READ_END;
    }
    if (!had_header && reader->lines_read > 0 && reader->header_fields == 0) {
        return fail_without_header(reader, reason);
    }
    *cut |= result == READ_FAILED;
    return result == READ_ROW ? READ_ROW : READ_END;
}

void table_reader_skip_to_last(TableReader *reader, int64_t bytes) {
    struct stat status;
    if (fstat(reader->fd, &status) != 0 || status.st_size - bytes <= reader->offset) {
        return;
    }
    reader->offset = status.st_size - bytes;
    /* A line end may lie inside a name, but a row also starts with its time. */
    while (read_block(reader) > 0) {
        for (const char *end = reader->block; (end = strchr(end, '\n')) != NULL;) {
            char time[sizeof "2027-01-15T08:00:00.000Z"];
            snprintf(time, sizeof time, "%.24s", ++end);
            int64_t unix_ms = 0;
            if (cell_parse_time(time, &unix_ms)) {
                reader->block_start = (size_t)(end - reader->block);
                return;
            }
        }
    }
}
