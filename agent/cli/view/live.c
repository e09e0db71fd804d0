#include "live.h"

#include <stdlib.h>

enum { MAX_LINES = 65536 };

typedef void RowHandler(Live *live, const Cell *row);

bool live_open(Live *live, int folder_fd, Reason *reason) {
    *live = (Live){.at = {UNKNOWN, UNKNOWN}};
    const RunReader reader = {.folder_fd = folder_fd, .follow = true};
    live->jvm = live->threads.reader = live->budgets.reader = reader;
    live->jvm.table = TABLE_JVM;
    live->jvm.needed = BREAKDOWN_NEEDED | COLUMN_BIT(JVM_TIME);
    live->jvm.optional = BREAKDOWN_OPTIONAL;
    live->threads.reader.table = TABLE_THREADS;
    live->threads.reader.needed =
        THREADS_NEEDED | COLUMN_BIT(THREADS_STATE) | COLUMN_BIT(THREADS_CPU_TOTAL_NS);
    live->threads.reader.optional =
        COLUMN_BIT(THREADS_THROTTLED_NS) | COLUMN_BIT(THREADS_ALLOC_BYTES);
    live->budgets.reader.table = TABLE_BUDGETS;
    live->budgets.reader.needed = BUDGETS_NEEDED | COLUMN_BIT(BUDGETS_ACCOUNT_ID);
    live->budgets.reader.optional = BUDGETS_OPTIONAL | COLUMN_BIT(BUDGETS_THREADS);
    for (View view = 0; view < VIEW_COUNT; view++) {
        tally_init(&live->lines[view], MAX_LINES);
    }
    return run_read_facts(folder_fd, &live->facts, reason);
}

void live_close(Live *live) {
    run_reader_close(&live->jvm);
    run_reader_close(&live->threads.reader);
    run_reader_close(&live->budgets.reader);
    for (View view = 0; view < VIEW_COUNT; view++) {
        tally_clear(&live->lines[view]);
    }
}

static void start_dump(Line *line, int64_t uptime_ms) {
    if (line->uptime_ms != uptime_ms) {
        line->uptime_ms = uptime_ms;
        line->cpu_ns = 0;
        line->throttled_ns = 0;
        line->alloc_bytes = line->alloc_bytes == UNKNOWN ? UNKNOWN : 0;
    }
}

static bool line_has_ended(const Line *line) {
    return strcmp(line->state, "ended") == 0 || strcmp(line->state, "closed") == 0;
}

/* NULL when out of memory. */
static Line *line_of(TallyEntry *entry) {
    if (entry->extra == NULL && (entry->extra = malloc(sizeof(Line))) != NULL) {
        *(Line *)entry->extra = (Line){.alloc_bytes = UNKNOWN, .cpu_limit_ns = UNKNOWN};
    }
    return entry->extra;
}

/* What has ended is shown only in the dump in which it ended. */
static Line *find_line(Live *live, Tally *tally, const char *key, size_t length, const Cell *row,
                       const Cell *state) {
    TallyEntry *entry = tally_get(tally, key, length);
    int64_t uptime_ms = row[JVM_UPTIME_MS].number;
    Line *line = line_of(entry);
    if (line == NULL || entry == &tally->rest) {
        return NULL;
    }
    start_dump(line, uptime_ms);
    copy_text(line->state, WORD_BYTES, state);
    if (line_has_ended(line) && uptime_ms < live->at.uptime_ms) {
        tally_remove(tally, entry);
        return NULL;
    }
    return line;
}

static void take_thread(Live *live, const Cell *row) {
    ThreadKey key = thread_key(row);
    Line *line = find_line(live, &live->lines[VIEW_THREADS], key.bytes, key.length, row,
                           &row[THREADS_STATE]);
    if (line == NULL) {
        return;
    }
    add_known(&line->cpu_ns, row[THREADS_CPU_NS].number);
    add_known(&line->throttled_ns, row[THREADS_THROTTLED_NS].number);
    add_known(&line->alloc_bytes, row[THREADS_ALLOC_BYTES].number);
    line->cpu_total_ns = row[THREADS_CPU_TOTAL_NS].number;
    line->id_or_threads = row[THREADS_THREAD_ID].number;
    copy_text(line->kind, WORD_BYTES, &row[THREADS_KIND]);
    copy_text(line->name, sizeof line->name, &row[THREADS_NAME]);
    copy_text(line->pool, sizeof line->pool, &row[THREADS_POOL]);
    copy_text(line->account, sizeof line->account, &row[THREADS_ACCOUNT]);
}

static void take_budget(Live *live, const Cell *row) {
    const int64_t *id = &row[BUDGETS_ACCOUNT_ID].number;
    Line *line = find_line(live, &live->lines[VIEW_ACCOUNTS], (const char *)id, sizeof *id, row,
                           &row[BUDGETS_STATE]);
    if (line == NULL) {
        return;
    }
    add_known(&line->cpu_ns, row[BUDGETS_CPU_NS].number);
    add_known(&line->throttled_ns, row[BUDGETS_THROTTLED_NS].number);
    add_known(&line->alloc_bytes, row[BUDGETS_ALLOC_BYTES].number);
    line->cpu_total_ns = row[BUDGETS_CPU_TOTAL_NS].number;
    line->cpu_limit_ns = row[BUDGETS_CPU_LIMIT_NS].number;
    line->id_or_threads = row[BUDGETS_THREADS].number;
    copy_text(line->name, sizeof line->name, &row[BUDGETS_ACCOUNT]);
}

static bool catch_up(Live *live, Follower *follower, RowHandler *take, Reason *reason) {
    for (;;) {
        ReadResult result =
            follower->row_is_waiting ? READ_ROW : run_reader_next(&follower->reader, reason);
        const Cell *row = follower->reader.cells;
        follower->row_is_waiting =
            result == READ_ROW && row[JVM_UPTIME_MS].number > live->at.uptime_ms;
        if (result != READ_ROW || follower->row_is_waiting) {
            return result != READ_FAILED;
        }
        take(live, row);
    }
}

/* A line with no row in the latest dump has been idle. */
static void age_lines(Tally *tally, int64_t uptime_ms) {
    TallyEntry *entry = NULL;
    TallyEntry *next = NULL;
    HASH_ITER(hh, tally->entries, entry, next) {
        Line *line = entry->extra;
        if (line == NULL || (line_has_ended(line) && line->uptime_ms < uptime_ms)) {
            tally_remove(tally, entry);
        } else {
            start_dump(line, uptime_ms);
        }
    }
}

static void sum_pools(Live *live) {
    Tally *pools = &live->lines[VIEW_POOLS];
    tally_clear(pools);
    const TallyEntry *entry = live->lines[VIEW_THREADS].entries;
    for (; entry != NULL; entry = entry->hh.next) {
        const Line *thread = entry->extra;
        Line *pool = line_of(tally_get(pools, thread->pool, strlen(thread->pool)));
        if (pool != NULL) {
            memcpy(pool->name, thread->pool, sizeof pool->name);
            memcpy(pool->kind, thread->kind, sizeof pool->kind);
            pool->id_or_threads++;
            add_known(&pool->cpu_ns, thread->cpu_ns);
            add_known(&pool->throttled_ns, thread->throttled_ns);
            add_known(&pool->alloc_bytes, thread->alloc_bytes);
            add_known(&pool->cpu_total_ns, thread->cpu_total_ns);
        }
    }
}

bool live_update(Live *live, Reason *reason) {
    bool changed = false;
    ReadResult result;
    while ((result = run_reader_next(&live->jvm, reason)) == READ_ROW) {
        const Cell *row = live->jvm.cells;
        live->at = (Moment){row[JVM_TIME].number, row[JVM_UPTIME_MS].number};
        live->dump = (Breakdown){0};
        breakdown_add(&live->dump, row);
        changed = true;
    }
    if (result == READ_FAILED || !changed) {
        return result != READ_FAILED;
    }
    if (!catch_up(live, &live->threads, take_thread, reason) ||
        !catch_up(live, &live->budgets, take_budget, reason)) {
        return false;
    }
    age_lines(&live->lines[VIEW_THREADS], live->at.uptime_ms);
    age_lines(&live->lines[VIEW_ACCOUNTS], live->at.uptime_ms);
    sum_pools(live);
    return true;
}

static int compare_lines(const void *left, const void *right, void *sort) {
    const Line *a = *(const Line *const *)left;
    const Line *b = *(const Line *const *)right;
    const int64_t keys[SORT_NAME][2] = {[SORT_CPU] = {a->cpu_ns, b->cpu_ns},
                                        [SORT_TOTAL] = {a->cpu_total_ns, b->cpu_total_ns},
                                        [SORT_ALLOC] = {a->alloc_bytes, b->alloc_bytes}};
    /* Ties go to the keys that follow. */
    for (Sort key = *(const Sort *)sort; key < SORT_NAME; key++) {
        if (keys[key][0] != keys[key][1]) {
            return keys[key][0] > keys[key][1] ? -1 : 1;
        }
    }
    return strverscmp(a->name, b->name);
}

static bool matches(const Line *line, const char *filter) {
    return strcasestr(line->name, filter) != NULL || strcasestr(line->account, filter) != NULL ||
           strcmp(line->kind, filter) == 0 || strcmp(line->state, filter) == 0;
}

const Line **live_select(const Live *live, const Selection *selection, size_t *count) {
    const TallyEntry *entry = live->lines[selection->view].entries;
    const Line **lines = calloc(HASH_COUNT(entry) + 1, sizeof *lines);
    *count = 0;
    if (lines == NULL) {
        return NULL;
    }
    for (; entry != NULL; entry = entry->hh.next) {
        if (entry->extra != NULL && matches(entry->extra, selection->filter)) {
            lines[(*count)++] = entry->extra;
        }
    }
    Sort sort = selection->sort;
    qsort_r(lines, *count, sizeof *lines, compare_lines, &sort);
    return lines;
}
