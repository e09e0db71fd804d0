#include "columns.h"

#include <inttypes.h>
#include <string.h>

#define COLUMN(index, name, type) {name, type},
static const Column jvm[] = {JVM_COLUMNS(COLUMN)};
static const Column threads[] = {THREADS_COLUMNS(COLUMN)};
static const Column budgets[] = {BUDGETS_COLUMNS(COLUMN)};
static const Column events[] = {EVENTS_COLUMNS(COLUMN)};
static const Column methods[] = {METHODS_COLUMNS(COLUMN)};
static const Column run[] = {RUN_COLUMNS(COLUMN)};

const Table TABLES[TABLE_COUNT] = {
    [TABLE_THREADS] = {"threads", threads, THREADS_COLUMN_COUNT},
    [TABLE_BUDGETS] = {"budgets", budgets, BUDGETS_COLUMN_COUNT},
    [TABLE_JVM] = {"jvm", jvm, JVM_COLUMN_COUNT},
    [TABLE_EVENTS] = {"events", events, EVENTS_COLUMN_COUNT},
    [TABLE_METHODS] = {"methods", methods, METHODS_COLUMN_COUNT},
    [TABLE_RUN] = {"run", run, RUN_COLUMN_COUNT},
};

const char *const KIND_NAMES[KIND_COUNT] = {"app", "virtual", "gc", "jit", "vm", "agent"};
const char *const EVENT_NAMES[EVENT_TYPE_COUNT] = {"exceeded",    "stopped", "forced",
                                                   "unstoppable", "rotated", "error"};
const char *const PART_NAMES[PART_COUNT] = {"app", "gc", "jit", "vm", "agent", "other"};
const char *const PART_TITLES[PART_COUNT] = {"application", "GC", "JIT", "VM", "agent", "other"};

FileName table_file_name(TableId table, int64_t part) {
    FileName name;
    if (part == 0) {
        snprintf(name.text, sizeof name.text, "%s.csv", TABLES[table].stem);
    } else {
        snprintf(name.text, sizeof name.text, "%s.%" PRId64 ".csv", TABLES[table].stem, part);
    }
    return name;
}

bool cell_looks_like_formula(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (c != '\'' && c != ' ') {
            return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || c == '\r' ||
                   c == '\n';
        }
    }
    return false;
}

int64_t percent_hundredths(int64_t part, int64_t whole) {
    if (part < 0 || whole <= 0) {
        return UNKNOWN;
    }
    double hundredths = (double)part * 10000 / (double)whole + 0.5;
    return hundredths < (double)QUANTITY_MAX ? (int64_t)hundredths : QUANTITY_MAX;
}
