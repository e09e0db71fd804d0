#include "report_output.h"

#include "rows.h"

#include <stdlib.h>

enum {
    LISTED = 10,
    LISTED_ACCOUNTS = 20,
    /* In hundredths of a percent. */
    GC_HEAVY_CPU = 2500,
    GC_HEAVY_PAUSES = 1000,
    IDLE_CPU = 200
};

static const char *headline(const Breakdown *total) {
    const int64_t *cpu_ns = total->part_cpu_ns;
    if (percent_hundredths(total->gc_pause_ns, total->wall_ns) >= GC_HEAVY_PAUSES) {
        return "It is GC";
    }
    if (percent_hundredths(total->process_cpu_ns, total->wall_ns) < IDLE_CPU) {
        return "The JVM was mostly idle";
    }
    if (percent_hundredths(cpu_ns[PART_GC], total->process_cpu_ns) >= GC_HEAVY_CPU) {
        return "It is GC";
    }
    int largest = PART_APP;
    for (int part = 0; part < PART_COUNT; part++) {
        largest = cpu_ns[part] > cpu_ns[largest] ? part : largest;
    }
    if (largest == PART_APP) {
        return "It is your code, not GC";
    }
    return largest == PART_JIT ? "It is JIT warm-up, not GC" : "It is neither your code nor GC";
}

static bool is_application(const TallyEntry *pool) {
    const char *kind = ((const PoolFacts *)pool->extra)->kind;
    return strcmp(kind, KIND_NAMES[KIND_APP]) == 0 || strcmp(kind, KIND_NAMES[KIND_VIRTUAL]) == 0;
}

Verdict report_verdict(const Analysis *analysis) {
    const Breakdown *total = &analysis->total;
    Verdict verdict = {"", ""};
    snprintf(verdict.cause, sizeof verdict.cause,
             "%s: the application used %s of the CPU and GC %s, and GC pauses took %s of the time.",
             headline(total),
             display_percent(total->part_cpu_ns[PART_APP], total->process_cpu_ns).text,
             display_percent(total->part_cpu_ns[PART_GC], total->process_cpu_ns).text,
             display_percent(total->gc_pause_ns, total->wall_ns).text);
    const TallyEntry *busiest = NULL;
    const TallyEntry *hungriest = NULL;
    for (const TallyEntry *pool = analysis->pools.entries; pool != NULL; pool = pool->hh.next) {
        busiest = busiest == NULL && is_application(pool) ? pool : busiest;
        if (pool->alloc_bytes > (hungriest != NULL ? hungriest->alloc_bytes : 0)) {
            hungriest = pool;
        }
    }
    int length = 0;
    if (busiest != NULL) {
        length = snprintf(verdict.pools, sizeof verdict.pools,
                          "The busiest pool is \"%s\", with %s of the CPU.",
                          display_name(busiest->name).text,
                          display_percent(busiest->cpu_ns, analysis->threads_cpu_ns).text);
    }
    if (busiest != NULL && hungriest == busiest) {
        snprintf(verdict.pools + length, sizeof verdict.pools - (size_t)length,
                 " It also allocated the most, %s.", display_bytes(busiest->alloc_bytes).text);
    } else if (busiest != NULL && hungriest != NULL) {
        snprintf(verdict.pools + length, sizeof verdict.pools - (size_t)length,
                 " \"%s\" allocated the most, %s.", display_name(hungriest->name).text,
                 display_bytes(hungriest->alloc_bytes).text);
    }
    return verdict;
}

static void print_users(const Analysis *analysis, const Tally *tally, FILE *out) {
    bool pools = tally == &analysis->pools;
    const TallyEntry *entry = tally->entries;
    for (int i = 0; i < LISTED && entry != NULL && entry->cpu_ns > 0; i++, entry = entry->hh.next) {
        const PoolFacts *pool = entry->extra;
        const ThreadFacts *thread = entry->extra;
        if (i == 0) {
            fprintf(out, "\nTop %s\n  %10s %7s %11s  %-7s  name\n", pools ? "pools" : "threads",
                    "CPU", "share", "allocated", "kind");
        }
        fprintf(out, "  %10s %7s %11s  %-7s  %s\n", display_duration(entry->cpu_ns).text,
                display_percent(entry->cpu_ns, analysis->threads_cpu_ns).text,
                display_bytes(entry->alloc_bytes).text,
                display_name(pools ? pool->kind : thread->kind).text,
                display_name(pools ? entry->name : thread->name).text);
    }
}

void report_print_text(Analysis *analysis, FILE *out) {
    Verdict verdict = report_verdict(analysis);
    fprintf(out, "%s\n%s%s", verdict.cause, verdict.pools, verdict.pools[0] != '\0' ? "\n" : "");
    for (size_t i = 0; i < analysis->note_count; i++) {
        fprintf(out, "Note: %s\n", analysis->notes[i].text);
    }
    fprintf(out, "\nFrom %s to %s\n",
            display_time(analysis->origin_unix_ms + analysis->from_ms).text,
            display_time(analysis->origin_unix_ms + analysis->to_ms).text);
    breakdown_print(&analysis->total, out);
    print_users(analysis, &analysis->pools, out);
    print_users(analysis, &analysis->threads, out);
    fputs(analysis->accounts.entries != NULL ? "\n" : "", out);
    tally_print_accounts(&analysis->accounts, LISTED_ACCOUNTS, out);
    tally_print_events(analysis->event_counts, out);
    for (size_t i = 0; i < LISTED && i < analysis->method_count; i++) {
        const Method *method = &analysis->methods[i];
        fputs(i == 0 ? "\nTop methods, over the whole run\n" : "", out);
        tally_print_method(out, method->self_cpu_ns, analysis->sampled_cpu_ns, method->name,
                           method->account);
    }
}

static bool add_step(Rows *rows, const Step *step) {
    const Breakdown *sums = &step->sums;
    const Snapshot snapshot = {.at = step->end,
                               .interval_ns = sums->wall_ns,
                               .jvm = {.process_cpu_ns = sums->process_cpu_ns,
                                       .app_cpu_ns = sums->part_cpu_ns[PART_APP],
                                       .gc_cpu_ns = sums->part_cpu_ns[PART_GC],
                                       .jit_cpu_ns = sums->part_cpu_ns[PART_JIT],
                                       .vm_cpu_ns = sums->part_cpu_ns[PART_VM],
                                       .agent_cpu_ns = sums->part_cpu_ns[PART_AGENT],
                                       .other_cpu_ns = sums->part_cpu_ns[PART_OTHER],
                                       .gc_pause_ns = sums->gc_pause_ns,
                                       .gc_pauses = sums->gc_pauses,
                                       .gc_pause_max_ns = sums->gc_pause_max_ns,
                                       .threads = sums->threads,
                                       .container_throttled_ns = sums->container_throttled_ns}};
    Figure time = display_time(step->end.unix_ms);
    Cell cells[JVM_COLUMN_COUNT];
    rows_jvm_cells(cells, time.text, &snapshot);
    return rows_add(rows, &TABLES[TABLE_JVM], cells);
}

bool report_print_csv(const Analysis *analysis, FILE *out) {
    Rows rows = {0};
    bool whole = rows_add_header(&rows, &TABLES[TABLE_JVM]);
    for (size_t i = 0; whole && i < analysis->step_count; i++) {
        whole = analysis->steps[i].sums.wall_ns == 0 || add_step(&rows, &analysis->steps[i]);
        fwrite(rows.bytes, 1, rows.length, out);
        rows.length = 0;
    }
    free(rows.bytes);
    return whole;
}
