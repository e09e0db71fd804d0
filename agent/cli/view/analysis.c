#include "analysis.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    DEFAULT_STEPS = 600,
    MAX_CSV_STEPS = 500000,
    TRACKED_THREADS = 12288,
    TRACKED_NAMES = 2048,
    EVENTS_OF_ONE_KIND = 5,
    DETAIL_BYTES = 4096,
    ALL_DETAIL_BYTES = 256 * 1024,
    ROWS_BETWEEN_PROGRESS = 1 << 16
};

typedef struct {
    Analysis *analysis;
    const Query *query;
    int folder_fd;
    Reason *reason;
    int64_t first_ms; /* the uptimes that jvm.csv covers */
    int64_t last_ms;
    int64_t since_ms;
    int64_t until_ms;
    int64_t step_ms;
    size_t detail_bytes;
    int64_t read_bytes;
    int64_t all_bytes;
    bool out_of_memory;
    bool threads_start_late;
} Scan;

typedef void RowHandler(Scan *scan, const Cell *row);

static Reason *new_note(Analysis *analysis) {
    return &analysis->notes[analysis->note_count++];
}

static void note_gaps(Scan *scan, const RunReader *reader) {
    FileName name = table_file_name(reader->table, 0);
    if (reader->found ? run_reader_bytes(reader) == 0 : reader->table != TABLE_METHODS) {
        refuse(new_note(scan->analysis), "%s is missing or empty.", name.text);
    }
    if (reader->cut) {
        refuse(new_note(scan->analysis), "The last row of %s is cut, and was left out.", name.text);
    }
    if (reader->starts_late) {
        refuse(new_note(scan->analysis),
               "The first parts of %s are gone (see keep=), so its figures start later.",
               name.text);
        scan->threads_start_late |= reader->table == TABLE_THREADS;
    }
}

static void take_extent(Scan *scan, const Cell *row) {
    int64_t uptime_ms = row[JVM_UPTIME_MS].number;
    int64_t start_ms = uptime_ms - row[JVM_INTERVAL_NS].number / NS_PER_MS;
    scan->first_ms = MIN(scan->first_ms, MAX(start_ms, 0));
    if (uptime_ms >= scan->last_ms) {
        scan->last_ms = uptime_ms;
        scan->analysis->origin_unix_ms = MAX(row[JVM_TIME].number - uptime_ms, 0);
    }
}

static bool scan_table(Scan *scan, TableId table, uint32_t needed, uint32_t optional,
                       RowHandler *take) {
    RunReader reader = {
        .folder_fd = scan->folder_fd, .table = table, .needed = needed, .optional = optional};
    ReadResult result;
    for (int64_t rows = 1; (result = run_reader_next(&reader, scan->reason)) == READ_ROW; rows++) {
        take(scan, reader.cells);
        if (scan->query->progress && rows % ROWS_BETWEEN_PROGRESS == 0) {
            int64_t bytes = MIN(scan->read_bytes + run_reader_bytes(&reader), scan->all_bytes);
            fprintf(stderr, "\rReading: %s", display_percent(bytes, scan->all_bytes).text);
        }
    }
    scan->read_bytes += run_reader_bytes(&reader);
    if (take != take_extent) {
        note_gaps(scan, &reader);
    }
    run_reader_close(&reader);
    return scan->out_of_memory ? refuse(scan->reason, "%s", strerror(ENOMEM)) : result == READ_END;
}

static int64_t uptime_of(const Scan *scan, Bound bound, int64_t otherwise) {
    switch (bound.type) {
    case BOUND_AFTER_START:
        return bound.ms;
    case BOUND_BEFORE_END:
        return scan->last_ms - bound.ms;
    case BOUND_CLOCK:
        return bound.ms - scan->analysis->origin_unix_ms;
    default:
        return otherwise;
    }
}

static bool refuse_window(const Scan *scan) {
    int64_t origin_ms = scan->analysis->origin_unix_ms;
    return refuse(scan->reason,
                  "no dump lies between --since and --until; the run is from %s to %s",
                  display_time(origin_ms + scan->first_ms).text,
                  display_time(origin_ms + scan->last_ms).text);
}

static bool plan_steps(Scan *scan) {
    const Query *query = scan->query;
    if (scan->last_ms < 0) {
        return refuse(scan->reason, NO_DUMP_YET);
    }
    scan->since_ms = MAX(uptime_of(scan, query->since, 0), scan->first_ms);
    scan->until_ms = uptime_of(scan, query->until, INT64_MAX);
    int64_t span_ms = MIN(scan->until_ms, scan->last_ms) - scan->since_ms;
    if (span_ms < 0) {
        return refuse_window(scan);
    }
    int64_t most_steps = query->charts ? MAX_CHART_STEPS : MAX_CSV_STEPS;
    scan->step_ms = query->step_ms > 0 ? query->step_ms : span_ms / DEFAULT_STEPS + 1;
    if (span_ms / scan->step_ms >= most_steps) {
        return refuse(scan->reason,
                      "--step gives more than %" PRId64 " steps; use %" PRId64
                      "ms or more, or --since and --until",
                      most_steps, span_ms / most_steps + 1);
    }
    Analysis *analysis = scan->analysis;
    analysis->step_count = (size_t)(span_ms / scan->step_ms + 1);
    analysis->steps = calloc(analysis->step_count, sizeof *analysis->steps);
    if (analysis->steps == NULL) {
        return refuse(scan->reason, "%s", strerror(ENOMEM));
    }
    for (size_t i = 0; i < analysis->step_count; i++) {
        analysis->steps[i].sums.container_throttled_ns = UNKNOWN;
    }
    return true;
}

/* A dump goes by its middle, so that jitter does not move it to the next step. -1 for one that is
 * not chosen, or that jvm.csv does not have yet. */
static int64_t step_of(const Scan *scan, const Cell *row) {
    int64_t uptime_ms = row[JVM_UPTIME_MS].number;
    int64_t middle_ms = MAX(uptime_ms - row[JVM_INTERVAL_NS].number / NS_PER_MS / 2, 0);
    if (middle_ms < scan->since_ms || middle_ms > scan->until_ms || uptime_ms > scan->last_ms) {
        return -1;
    }
    return (middle_ms - scan->since_ms) / scan->step_ms;
}

static void take_jvm(Scan *scan, const Cell *row) {
    Analysis *analysis = scan->analysis;
    int64_t index = step_of(scan, row);
    if (index < 0) {
        return;
    }
    int64_t uptime_ms = row[JVM_UPTIME_MS].number;
    Step *step = &analysis->steps[index];
    breakdown_add(&step->sums, row);
    breakdown_add(&analysis->total, row);
    step->end.uptime_ms = MAX(step->end.uptime_ms, uptime_ms);
    step->end.unix_ms = analysis->origin_unix_ms + step->end.uptime_ms;
    int64_t start_ms = MAX(uptime_ms - row[JVM_INTERVAL_NS].number / NS_PER_MS, 0);
    analysis->from_ms = MIN(analysis->from_ms, start_ms);
    analysis->to_ms = MAX(analysis->to_ms, uptime_ms);
}

static void *extra_of(Scan *scan, TallyEntry *entry, size_t bytes) {
    if (entry->extra == NULL) {
        entry->extra = calloc(1, bytes);
        scan->out_of_memory |= entry->extra == NULL;
    }
    return entry->extra;
}

static size_t series_bytes(const Scan *scan) {
    return scan->query->charts ? scan->analysis->step_count * sizeof(float) : 0;
}

static void add_usage(TallyEntry *entry, const Cell *row) {
    add_known(&entry->cpu_ns, row[THREADS_CPU_NS].number);
    add_known(&entry->alloc_bytes, row[THREADS_ALLOC_BYTES].number);
}

static void take_thread(Scan *scan, const Cell *row) {
    Analysis *analysis = scan->analysis;
    int64_t step = step_of(scan, row);
    if (step < 0) {
        return;
    }
    add_known(&analysis->threads_cpu_ns, row[THREADS_CPU_NS].number);
    TallyEntry *pool =
        tally_get_heavy(&analysis->pools, row[THREADS_POOL].text, row[THREADS_POOL].length);
    add_usage(pool, row);
    PoolFacts *pool_facts = extra_of(scan, pool, sizeof *pool_facts + series_bytes(scan));
    ThreadKey key = thread_key(row);
    TallyEntry *thread = tally_get_heavy(&analysis->threads, key.bytes, key.length);
    add_usage(thread, row);
    ThreadFacts *facts = extra_of(scan, thread, sizeof *facts);
    if (scan->out_of_memory) {
        return;
    }
    if (pool_facts->kind[0] == '\0') {
        copy_text(pool_facts->kind, WORD_BYTES, &row[THREADS_KIND]);
    }
    if (scan->query->charts) {
        pool_facts->cpu_ns[step] += (float)MAX(row[THREADS_CPU_NS].number, 0);
    }
    if (row[THREADS_UPTIME_MS].number >= thread->seen_uptime_ms) {
        thread->seen_uptime_ms = row[THREADS_UPTIME_MS].number;
        facts->thread_id = row[THREADS_THREAD_ID].number;
        copy_text(facts->kind, WORD_BYTES, &row[THREADS_KIND]);
        copy_text(facts->name, sizeof facts->name, &row[THREADS_NAME]);
    }
}

static TallyEntry *find_account(Scan *scan, const Cell *name) {
    TallyEntry *entry = tally_get_heavy(&scan->analysis->accounts, name->text, name->length);
    if (entry->extra == NULL && extra_of(scan, entry, sizeof(AccountFacts) + series_bytes(scan))) {
        *(AccountFacts *)entry->extra = (AccountFacts){UNKNOWN, UNKNOWN, UNKNOWN};
    }
    return entry;
}

static void take_budget(Scan *scan, const Cell *row) {
    int64_t step = step_of(scan, row);
    if (step < 0) {
        return;
    }
    TallyEntry *entry = find_account(scan, &row[BUDGETS_ACCOUNT]);
    AccountFacts *facts = entry->extra;
    if (facts == NULL) {
        return;
    }
    add_known(&entry->cpu_ns, row[BUDGETS_CPU_NS].number);
    add_known(&entry->throttled_ns, row[BUDGETS_THROTTLED_NS].number);
    add_known(&entry->alloc_bytes, row[BUDGETS_ALLOC_BYTES].number);
    if (scan->query->charts) {
        facts->cpu_ns[step] += (float)MAX(row[BUDGETS_CPU_NS].number, 0);
    }
    if (row[BUDGETS_UPTIME_MS].number >= entry->seen_uptime_ms) {
        entry->seen_uptime_ms = row[BUDGETS_UPTIME_MS].number;
        entry->cpu_limit_ns = row[BUDGETS_CPU_LIMIT_NS].number;
        copy_text(entry->state, sizeof entry->state, &row[BUDGETS_STATE]);
        facts->cpu_total_ns = row[BUDGETS_CPU_TOTAL_NS].number;
        facts->rate_limit_hundredths = row[BUDGETS_RATE_LIMIT_PCT].number;
        facts->refill_ns = row[BUDGETS_REFILL_NS].number;
    }
}

/* One account's storm of events must not crowd out the others'. */
static void keep_event(Scan *scan, const Cell *row) {
    Analysis *analysis = scan->analysis;
    Event *event = &analysis->events[analysis->event_count];
    copy_text(event->type, WORD_BYTES, &row[EVENTS_EVENT]);
    copy_text(event->account, sizeof event->account, &row[EVENTS_ACCOUNT]);
    int alike = 0;
    for (const Event *kept = analysis->events; kept < event; kept++) {
        alike += strcmp(kept->account, event->account) == 0 && strcmp(kept->type, event->type) == 0;
        if (alike == EVENTS_OF_ONE_KIND) {
            return;
        }
    }
    const Cell *detail = &row[EVENTS_DETAIL];
    size_t room = MIN((size_t)DETAIL_BYTES, ALL_DETAIL_BYTES - scan->detail_bytes);
    size_t length = utf8_prefix_length(detail->text, detail->length, room);
    event->detail = strndup(detail->text, length);
    scan->out_of_memory |= event->detail == NULL;
    scan->detail_bytes += length;
    copy_text(event->action, WORD_BYTES, &row[EVENTS_ACTION]);
    copy_text(event->limit, WORD_BYTES, &row[EVENTS_LIMIT]);
    copy_text(event->thread, sizeof event->thread, &row[EVENTS_NAME]);
    event->uptime_ms = row[EVENTS_UPTIME_MS].number;
    event->allowed = row[EVENTS_ALLOWED].number;
    event->used = row[EVENTS_USED].number;
    analysis->event_count++;
}

static void take_event(Scan *scan, const Cell *row) {
    Analysis *analysis = scan->analysis;
    int64_t uptime_ms = row[EVENTS_UPTIME_MS].number;
    if ((scan->query->since.type != BOUND_NONE && uptime_ms < scan->since_ms) ||
        uptime_ms > scan->until_ms) {
        return;
    }
    const char *name = row[EVENTS_EVENT].text;
    for (int type = 0; type < EVENT_TYPE_COUNT; type++) {
        analysis->event_counts[type] += strcmp(name, EVENT_NAMES[type]) == 0;
    }
    if (strcmp(name, EVENT_NAMES[EVENT_EXCEEDED]) == 0 && row[EVENTS_ACCOUNT].length > 0) {
        find_account(scan, &row[EVENTS_ACCOUNT])->exceeded++;
    }
    if (analysis->event_count < MAX_EVENTS) {
        keep_event(scan, row);
    }
}

static void take_method(Scan *scan, const Cell *row) {
    Analysis *analysis = scan->analysis;
    Method *top = analysis->methods;
    int64_t self_cpu_ns = row[METHODS_SELF_CPU_NS].number;
    add_known(&analysis->sampled_cpu_ns, self_cpu_ns);
    if (self_cpu_ns <= top[MAX_METHODS - 1].self_cpu_ns) {
        return;
    }
    size_t place = MIN(analysis->method_count, (size_t)MAX_METHODS - 1);
    analysis->method_count = place + 1;
    for (; place > 0 && top[place - 1].self_cpu_ns < self_cpu_ns; place--) {
        top[place] = top[place - 1];
    }
    top[place].self_cpu_ns = self_cpu_ns;
    top[place].total_cpu_ns = row[METHODS_TOTAL_CPU_NS].number;
    copy_text(top[place].account, sizeof top[place].account, &row[METHODS_ACCOUNT]);
    copy_text(top[place].name, sizeof top[place].name, &row[METHODS_METHOD]);
}

static bool scan_breakdown(Scan *scan) {
    return scan_table(scan, TABLE_JVM, TIMING | COLUMN_BIT(JVM_TIME), 0, take_extent) &&
           plan_steps(scan) &&
           scan_table(scan, TABLE_JVM, BREAKDOWN_NEEDED, BREAKDOWN_OPTIONAL, take_jvm) &&
           (scan->analysis->from_ms <= scan->analysis->to_ms || refuse_window(scan));
}

static bool scan_details(Scan *scan) {
    const uint32_t event_needed =
        COLUMN_BIT(EVENTS_UPTIME_MS) | COLUMN_BIT(EVENTS_EVENT) | COLUMN_BIT(EVENTS_ACCOUNT);
    const uint32_t event_optional = COLUMN_BIT(EVENTS_ACTION) | COLUMN_BIT(EVENTS_NAME) |
                                    COLUMN_BIT(EVENTS_LIMIT) | COLUMN_BIT(EVENTS_ALLOWED) |
                                    COLUMN_BIT(EVENTS_USED) | COLUMN_BIT(EVENTS_DETAIL);
    return scan_table(scan, TABLE_THREADS, THREADS_NEEDED, COLUMN_BIT(THREADS_ALLOC_BYTES),
                      take_thread) &&
           scan_table(scan, TABLE_BUDGETS, BUDGETS_NEEDED, BUDGETS_OPTIONAL, take_budget) &&
           scan_table(scan, TABLE_EVENTS, event_needed, event_optional, take_event) &&
           scan_table(scan, TABLE_METHODS,
                      COLUMN_BIT(METHODS_SELF_CPU_NS) | COLUMN_BIT(METHODS_METHOD),
                      COLUMN_BIT(METHODS_TOTAL_CPU_NS) | COLUMN_BIT(METHODS_ACCOUNT), take_method);
}

static void conclude(Scan *scan) {
    Analysis *analysis = scan->analysis;
    if (!scan->threads_start_late) {
        analysis->threads_cpu_ns = analysis->total.process_cpu_ns;
    }
    if (analysis->threads.rest.cpu_ns > 0 || analysis->pools.rest.cpu_ns > 0 ||
        analysis->accounts.rest.cpu_ns > 0) {
        refuse(new_note(analysis), "There were too many threads, pools or accounts to track each "
                                   "one, so the figures of light ones may be too low.");
    }
    tally_sort_by_cpu(&analysis->threads);
    tally_sort_by_cpu(&analysis->pools);
    tally_sort_by_cpu(&analysis->accounts);
}

Analysis *analysis_read(int folder_fd, const Query *query, Reason *reason) {
    Analysis *analysis = calloc(1, sizeof *analysis);
    if (analysis == NULL) {
        refuse(reason, "%s", strerror(ENOMEM));
        return NULL;
    }
    analysis->from_ms = INT64_MAX;
    tally_init(&analysis->threads, TRACKED_THREADS);
    tally_init(&analysis->pools, TRACKED_NAMES);
    tally_init(&analysis->accounts, TRACKED_NAMES);
    Scan scan = {.analysis = analysis,
                 .query = query,
                 .folder_fd = folder_fd,
                 .reason = reason,
                 .first_ms = INT64_MAX,
                 .last_ms = UNKNOWN};
    for (TableId table = 0; table < TABLE_RUN; table++) {
        int passes = table == TABLE_JVM ? 2 : !query->breakdown_only;
        scan.all_bytes += passes * run_table_bytes(folder_fd, table);
    }
    bool read = run_read_facts(folder_fd, &analysis->facts, reason) && scan_breakdown(&scan) &&
                (query->breakdown_only || scan_details(&scan));
    if (query->progress) {
        fputs("\r\033[K", stderr);
    }
    if (!read) {
        analysis_free(analysis);
        return NULL;
    }
    conclude(&scan);
    return analysis;
}

void analysis_free(Analysis *analysis) {
    for (size_t i = 0; i < analysis->event_count; i++) {
        free(analysis->events[i].detail);
    }
    tally_clear(&analysis->threads);
    tally_clear(&analysis->pools);
    tally_clear(&analysis->accounts);
    free(analysis->steps);
    free(analysis);
}
