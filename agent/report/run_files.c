#include "run_files.h"

#include "display.h"
#include "pool_name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { BATCH_BYTES = 64 * 1024, BATCHES_IN_PART = 4 };

RunFiles *run_files_new(const Config *config, Moment start,
                        int64_t event_counts[EVENT_TYPE_COUNT]) {
    RunFiles *files = calloc(1, sizeof *files);
    if (files == NULL) {
        return NULL;
    }
    files->event_counts = event_counts;
    files->threads = TABLES[TABLE_THREADS];
    memcpy(files->thread_columns, files->threads.columns, THREADS_COLUMN_COUNT * sizeof(Column));
    files->threads.columns = files->thread_columns;
    for (size_t i = 0; i < config->counter_count; i++) {
        char *name = files->counter_names[i];
        snprintf(name, sizeof files->counter_names[i], "%s", config->counters[i].name);
        files->thread_columns[files->threads.column_count++] = (Column){name, CELL_INTEGER};
    }
    if (!run_folder_init(&files->folder, config, start.unix_ms, &files->threads) ||
        !rows_add_header(&files->facts, &TABLES[TABLE_RUN])) {
        run_files_free(files);
        return NULL;
    }
    /* One long text must not crowd the measurements out of a small `keep`. */
    files->pending.max_text_bytes = (size_t)(run_folder_part_bytes(&files->folder) / 2);
    files->facts.max_text_bytes = files->pending.max_text_bytes;
    return files;
}

void run_files_free(RunFiles *files) {
    run_folder_close(&files->folder);
    free(files->facts.bytes);
    free(files->pending.bytes);
    free(files);
}

void run_files_add_fact(RunFiles *files, RunFact fact) {
    rows_add(&files->facts, &TABLES[TABLE_RUN],
             (Cell[]){cell_text(fact.key), cell_text(fact.value)});
}

int run_files_prepare(RunFiles *files) {
    RunFolder *folder = &files->folder;
    int error = run_folder_prepare(folder);
    if (error == 0 && folder->sheet_bytes[SHEET_RUN] != (int64_t)files->facts.length) {
        error = run_folder_replace(folder, SHEET_RUN, files->facts.bytes, files->facts.length);
    }
    return error;
}

static void lose_rows(RunFiles *files, int64_t count, int error) {
    files->lost_rows += count;
    files->error = files->error != 0 ? files->error : error;
}

static void flush(RunFiles *files, TableId table) {
    if (files->pending_count > 0) {
        int error = run_folder_append(&files->folder, table, &files->pending);
        if (error != 0) {
            lose_rows(files, files->pending_count, error);
        }
    }
    files->pending_count = 0;
    files->pending.length = 0;
    if (files->pending.capacity / 2 > BATCH_BYTES) {
        free(files->pending.bytes);
        files->pending = (Rows){.max_text_bytes = files->pending.max_text_bytes};
    }
}

static void add_row(RunFiles *files, TableId table, const Cell *cells) {
    Rows *pending = &files->pending;
    if (!rows_add(pending, table == TABLE_THREADS ? &files->threads : &TABLES[table], cells)) {
        lose_rows(files, 1, ENOMEM);
        return;
    }
    files->pending_count++;
    if (pending->length >= BATCH_BYTES ||
        (int64_t)pending->length >= run_folder_part_bytes(&files->folder) / BATCHES_IN_PART) {
        flush(files, table);
    }
}

static void write_threads(RunFiles *files, const Snapshot *snapshot, Cell time) {
    Cell cells[MAX_COLUMNS] = {[THREADS_TIME] = time,
                               [THREADS_UPTIME_MS] = cell_number(snapshot->at.uptime_ms),
                               [THREADS_INTERVAL_NS] = cell_number(snapshot->interval_ns)};
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        const ThreadRow *row = &snapshot->threads[i];
        cells[THREADS_THREAD_ID].number = row->thread_id;
        cells[THREADS_OS_TID].number = row->os_tid;
        cells[THREADS_NAME] = cell_text(row->name);
        cells[THREADS_POOL] = (Cell){.text = row->name, .length = pool_name_length(row->name)};
        cells[THREADS_GROUP] = cell_text(row->group);
        cells[THREADS_KIND] = cell_text(KIND_NAMES[row->kind]);
        cells[THREADS_ACCOUNT] = cell_text(row->account);
        cells[THREADS_STATE] = cell_text(row->state);
        cells[THREADS_CPU_NS].number = row->cpu_ns;
        cells[THREADS_CPU_TOTAL_NS].number = row->cpu_total_ns;
        cells[THREADS_CPU_PCT] = cell_percent(row->cpu_ns, snapshot->interval_ns);
        cells[THREADS_USER_NS].number = row->user_ns;
        cells[THREADS_SYSTEM_NS].number = row->system_ns;
        cells[THREADS_RUNQUEUE_NS].number = row->runqueue_ns;
        cells[THREADS_THROTTLED_NS].number = row->throttled_ns;
        cells[THREADS_ALLOC_BYTES].number = row->alloc_bytes;
        for (size_t c = THREADS_COLUMN_COUNT; c < files->threads.column_count; c++) {
            cells[c].number =
                row->counters != NULL ? row->counters[c - THREADS_COLUMN_COUNT] : UNKNOWN;
        }
        add_row(files, TABLE_THREADS, cells);
    }
    flush(files, TABLE_THREADS);
}

static int64_t limit_or_unknown(int64_t limit) {
    return limit == 0 || limit == NO_LIMIT ? UNKNOWN : limit;
}

static void write_budgets(RunFiles *files, const Snapshot *snapshot, Cell time) {
    for (size_t i = 0; i < snapshot->budget_count; i++) {
        const BudgetRow *row = &snapshot->budgets[i];
        const Cell cells[BUDGETS_COLUMN_COUNT] = {
            [BUDGETS_TIME] = time,
            [BUDGETS_UPTIME_MS] = cell_number(snapshot->at.uptime_ms),
            [BUDGETS_INTERVAL_NS] = cell_number(snapshot->interval_ns),
            [BUDGETS_ACCOUNT_ID] = cell_number(row->account_id),
            [BUDGETS_ACCOUNT] = cell_text(row->account),
            [BUDGETS_STATE] = cell_text(row->state),
            [BUDGETS_THREADS] = cell_number(row->threads),
            [BUDGETS_CPU_NS] = cell_number(row->cpu_ns),
            [BUDGETS_CPU_TOTAL_NS] = cell_number(row->cpu_total_ns),
            [BUDGETS_CPU_LIMIT_NS] = cell_number(row->cpu_limit_ns),
            [BUDGETS_CPU_PCT] = cell_percent(row->cpu_ns, snapshot->interval_ns),
            [BUDGETS_THROTTLED_NS] = cell_number(row->throttled_ns),
            [BUDGETS_ALLOC_BYTES] = cell_number(row->alloc_bytes),
            [BUDGETS_RATE_LIMIT_PCT] = cell_percent(limit_or_unknown(row->rate_ppm), PPM_PER_CORE),
            [BUDGETS_REFILL_NS] = cell_number(limit_or_unknown(row->refill_ns)),
        };
        add_row(files, TABLE_BUDGETS, cells);
    }
    flush(files, TABLE_BUDGETS);
}

static void add_event(RunFiles *files, const EventRow *row) {
    Figure time = display_time(row->at.unix_ms);
    const Cell cells[EVENTS_COLUMN_COUNT] = {
        [EVENTS_TIME] = cell_text(time.text),
        [EVENTS_UPTIME_MS] = cell_number(row->at.uptime_ms),
        [EVENTS_EVENT] = cell_text(EVENT_NAMES[row->type]),
        [EVENTS_ACTION] = cell_text(row->action),
        [EVENTS_ACCOUNT_ID] = cell_number(row->account_id),
        [EVENTS_ACCOUNT] = cell_text(row->account),
        [EVENTS_THREAD_ID] = cell_number(row->thread_id),
        [EVENTS_NAME] = cell_text(row->name),
        [EVENTS_LIMIT] = cell_text(row->limit),
        [EVENTS_ALLOWED] = cell_number(row->allowed),
        [EVENTS_USED] = cell_number(row->used),
        [EVENTS_DETAIL] = cell_text(row->detail),
    };
    add_row(files, TABLE_EVENTS, cells);
}

static void write_own_event(RunFiles *files, Moment at, EventType type, const char *detail) {
    files->event_counts[type]++;
    add_event(files, &(EventRow){.at = at,
                                 .type = type,
                                 .account_id = UNKNOWN,
                                 .thread_id = UNKNOWN,
                                 .allowed = UNKNOWN,
                                 .used = UNKNOWN,
                                 .detail = detail});
    flush(files, TABLE_EVENTS);
}

static void announce_rotation(RunFiles *files, TableId table, Moment at) {
    Rotation before = files->announced[table];
    Rotation now = files->folder.logs[table].rotation;
    files->announced[table] = now;
    char detail[160];
    if (now.removed_parts > before.removed_parts) {
        snprintf(detail, sizeof detail, "removed the parts up to %s to stay within keep",
                 table_file_name(table, now.removed_parts).text);
    } else if (now.finished_parts > before.finished_parts) {
        snprintf(detail, sizeof detail, "%s became %s", table_file_name(table, 0).text,
                 table_file_name(table, now.finished_parts).text);
    } else {
        return;
    }
    write_own_event(files, at, EVENT_ROTATED, detail);
}

static void announce_loss(RunFiles *files, Moment at) {
    char detail[80];
    snprintf(detail, sizeof detail, "%" PRId64 " earlier rows could not be written",
             files->lost_rows);
    write_own_event(files, at, EVENT_ERROR, detail);
    files->lost_rows = files->error == 0 ? 0 : files->lost_rows - 1;
}

int run_files_write(RunFiles *files, const Snapshot *snapshot, const Cell *jvm_cells) {
    files->error = run_files_prepare(files);
    write_threads(files, snapshot, jvm_cells[JVM_TIME]);
    write_budgets(files, snapshot, jvm_cells[JVM_TIME]);
    for (size_t i = 0; i < snapshot->event_count; i++) {
        add_event(files, &snapshot->events[i]);
    }
    flush(files, TABLE_EVENTS);
    /* After the others, so that a reader who sees this row knows that the dump is complete. */
    add_row(files, TABLE_JVM, jvm_cells);
    flush(files, TABLE_JVM);
    for (TableId table = 0; table < (TableId)LOG_COUNT; table++) {
        announce_rotation(files, table, snapshot->at);
    }
    if (files->error == 0 && files->lost_rows > 0) {
        announce_loss(files, snapshot->at);
    }
    return files->error;
}

int run_files_write_stacks(RunFiles *files, const Ranking *ranking, const StackRow *stacks,
                           size_t stack_count) {
    RunFolder *folder = &files->folder;
    int64_t max_bytes = run_folder_part_bytes(folder);
    int error = run_files_prepare(files);
    if (error == 0) {
        Rows rows = {0};
        error = ranking_add_rows(&rows, ranking, max_bytes)
                    ? run_folder_replace(folder, SHEET_METHODS, rows.bytes, rows.length)
                    : ENOMEM;
        free(rows.bytes);
    }
    if (error == 0) {
        size_t length = 0;
        char *text = ranking_collapse_stacks(stacks, stack_count, max_bytes, &length);
        error = text != NULL ? run_folder_replace(folder, SHEET_STACKS, text, length) : ENOMEM;
        free(text);
    }
    return error;
}
