#include "rows.h"

#include "display.h"

#include <stdlib.h>
#include <sys/param.h>

/* The longest number with its point, or a text's quotes and apostrophe; and the comma. */
enum { CELL_OVERHEAD_BYTES = 24 };

static char *put_two_digits(char *out, uint64_t number) {
    out[0] = (char)('0' + number / 10);
    out[1] = (char)('0' + number % 10);
    return out + 2;
}

static char *put_integer(char *out, uint64_t number) {
    size_t length = 1;
    for (uint64_t bound = 10; length < 19 && number >= bound; bound *= 10) {
        length++;
    }
    char *digit = out + length;
    for (; number >= 10; number /= 100) {
        digit -= 2;
        put_two_digits(digit, number % 100);
    }
    if (digit > out) {
        *out = (char)('0' + number);
    }
    return out + length;
}

/* Beyond RFC 4180: spreadsheets also split at semicolons and tabs, and some readers trim spaces. */
static bool needs_quotes(const char *text, size_t length) {
    static const bool special[256] = {
        [','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true, [';'] = true, ['\t'] = true};
    bool found = text[0] == ' ' || text[length - 1] == ' ';
    for (size_t i = 0; i < length; i++) {
        found |= special[(unsigned char)text[i]];
    }
    return found;
}

static char *put_text(char *out, const char *text, size_t length) {
    bool quoted = needs_quotes(text, length);
    if (quoted) {
        *out++ = '"';
    }
    if (cell_looks_like_formula(text, length)) {
        *out++ = '\'';
    }
    if (!quoted) {
        return mempcpy(out, text, length);
    }
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            *out++ = '"';
        }
        *out++ = text[i];
    }
    *out++ = '"';
    return out;
}

static char *put_cell(char *out, CellType type, const Cell *cell, size_t max_text_bytes) {
    if (type == CELL_TEXT || type == CELL_TIME) {
        size_t length = utf8_prefix_length(cell->text, cell->length, max_text_bytes);
        return length > 0 ? put_text(out, cell->text, length) : out;
    }
    if (cell->number < 0) {
        return out;
    }
    uint64_t number = (uint64_t)cell->number;
    if (type == CELL_INTEGER) {
        return put_integer(out, number);
    }
    out = put_integer(out, number / 100);
    *out++ = '.';
    return put_two_digits(out, number % 100);
}

static bool reserve(Rows *rows, size_t more_bytes) {
    size_t needed = rows->length + more_bytes;
    if (needed <= rows->capacity) {
        return true;
    }
    size_t capacity = needed + needed / 2;
    char *bytes = realloc(rows->bytes, capacity);
    if (bytes == NULL) {
        return false;
    }
    rows->bytes = bytes;
    rows->capacity = capacity;
    return true;
}

bool rows_add(Rows *rows, const Table *table, const Cell *cells) {
    size_t count = table->column_count;
    size_t max_text_bytes = rows->max_text_bytes > 0 && rows->max_text_bytes < MAX_TEXT_BYTES
                                ? rows->max_text_bytes
                                : MAX_TEXT_BYTES;
    size_t most_bytes = 1;
    for (size_t i = 0; i < count; i++) {
        most_bytes += CELL_OVERHEAD_BYTES + 2 * MIN(cells[i].length, max_text_bytes);
    }
    if (!reserve(rows, most_bytes)) {
        return false;
    }
    char *out = rows->bytes + rows->length;
    for (size_t i = 0; i < count; i++) {
        out = put_cell(out, table->columns[i].type, &cells[i], max_text_bytes);
        *out++ = i + 1 < count ? ',' : '\n';
    }
    rows->length = (size_t)(out - rows->bytes);
    return true;
}

bool rows_add_header(Rows *rows, const Table *table) {
    Column columns[MAX_COLUMNS];
    Cell names[MAX_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++) {
        columns[i] = (Column){.type = CELL_TEXT};
        names[i] = cell_text(table->columns[i].name);
    }
    return rows_add(rows, &(Table){table->stem, columns, table->column_count}, names);
}

void rows_jvm_cells(Cell cells[JVM_COLUMN_COUNT], const char *time, const Snapshot *snapshot) {
    const JvmRow *row = &snapshot->jvm;
    int64_t interval_ns = snapshot->interval_ns;
    int64_t app_wall_ns = interval_ns > row->gc_pause_ns ? interval_ns - row->gc_pause_ns : 0;
    cells[JVM_TIME] = cell_text(time);
    cells[JVM_UPTIME_MS] = cell_number(snapshot->at.uptime_ms);
    cells[JVM_INTERVAL_NS] = cell_number(interval_ns);
    cells[JVM_PROCESS_CPU_NS] = cell_number(row->process_cpu_ns);
    cells[JVM_APP_CPU_NS] = cell_number(row->app_cpu_ns);
    cells[JVM_GC_CPU_NS] = cell_number(row->gc_cpu_ns);
    cells[JVM_JIT_CPU_NS] = cell_number(row->jit_cpu_ns);
    cells[JVM_VM_CPU_NS] = cell_number(row->vm_cpu_ns);
    cells[JVM_AGENT_CPU_NS] = cell_number(row->agent_cpu_ns);
    cells[JVM_OTHER_CPU_NS] = cell_number(row->other_cpu_ns);
    cells[JVM_APP_WALL_NS] = cell_number(row->gc_pause_ns < 0 ? UNKNOWN : app_wall_ns);
    cells[JVM_GC_PAUSE_NS] = cell_number(row->gc_pause_ns);
    cells[JVM_GC_PAUSES] = cell_number(row->gc_pauses);
    cells[JVM_GC_PAUSE_MAX_NS] = cell_number(row->gc_pause_max_ns);
    cells[JVM_THREADS] = cell_number(row->threads);
    cells[JVM_GC_CPU_PCT] = cell_percent(row->gc_cpu_ns, row->process_cpu_ns);
    cells[JVM_GC_PAUSE_PCT] = cell_percent(row->gc_pause_ns, interval_ns);
    cells[JVM_CONTAINER_THROTTLED_NS] = cell_number(row->container_throttled_ns);
}
