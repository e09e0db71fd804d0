/* The page is page.html with its assets, and the analysis as JSON that page.js draws. */
#include "report_output.h"

#include <inttypes.h>

enum { LISTED = 50, CHARTED_POOLS = 8, CHARTED_ACCOUNTS = 48 };

static const unsigned char PAGE_HTML[] = {
#include "page.html.inc"
    0};
static const unsigned char PAGE_CSS[] = {
#include "page.css.inc"
    0};
static const unsigned char PAGE_JS[] = {
#include "page.js.inc"
    0};
static const unsigned char CHART_JS[] = {
#include "dygraph.min.js.inc"
    0};

/* With `<` escaped, no name can end the script element that holds the JSON. */
static void print_string(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text != '\0'; text++) {
        if ((unsigned char)*text < ' ' || strchr("\"\\<", *text) != NULL) {
            fprintf(out, "\\u%04x", (unsigned)*text);
        } else {
            fputc(*text, out);
        }
    }
    fputc('"', out);
}

static void print_text(FILE *out, const char *before, const char *key, const char *text) {
    fprintf(out, "%s\"%s\":", before, key);
    print_string(out, text);
}

static void print_number(FILE *out, const char *key, int64_t number) {
    if (number < 0) {
        fprintf(out, ",\"%s\":null", key);
    } else {
        fprintf(out, ",\"%s\":%" PRId64, key, number);
    }
}

static const char *opening(size_t index) {
    return index == 0 ? "{" : ",{";
}

static void print_breakdown(FILE *out, const Breakdown *sums) {
    fprintf(out, "\"wall\":%" PRId64 ",\"parts\":[", sums->wall_ns);
    for (int part = 0; part < PART_COUNT; part++) {
        fprintf(out, "%" PRId64 "%c", sums->part_cpu_ns[part], part + 1 < PART_COUNT ? ',' : ']');
    }
    print_number(out, "pause", sums->gc_pause_ns);
    print_number(out, "pauseMax", sums->gc_pause_max_ns);
}

static void print_steps(FILE *out, const Analysis *analysis) {
    fputs(",\"steps\":[", out);
    size_t printed = 0;
    for (size_t i = 0; i < analysis->step_count; i++) {
        if (analysis->steps[i].sums.wall_ns > 0) {
            fputs(opening(printed++), out);
            print_breakdown(out, &analysis->steps[i].sums);
            print_number(out, "end", analysis->steps[i].end.uptime_ms);
            fputc('}', out);
        }
    }
    fputc(']', out);
}

/* In percent of one core, for each printed step. */
static void print_series(FILE *out, const Analysis *analysis, const float *cpu_ns) {
    const char *separator = "";
    fputs(",\"series\":[", out);
    for (size_t i = 0; i < analysis->step_count; i++) {
        int64_t wall_ns = analysis->steps[i].sums.wall_ns;
        if (wall_ns > 0) {
            double percent = 100 * (double)cpu_ns[i] / (double)wall_ns;
            fprintf(out, "%s%.4g", separator, percent < 0.01 ? 0 : percent);
            separator = ",";
        }
    }
    fputc(']', out);
}

static void print_usage(FILE *out, size_t index, const char *name, const TallyEntry *entry) {
    print_text(out, opening(index), "name", name);
    print_number(out, "cpu", entry->cpu_ns);
    print_number(out, "alloc", entry->alloc_bytes);
}

static void print_pools(FILE *out, const Analysis *analysis) {
    fputs(",\"pools\":[", out);
    const TallyEntry *entry = analysis->pools.entries;
    for (size_t i = 0; i < LISTED && entry != NULL; i++, entry = entry->hh.next) {
        const PoolFacts *facts = entry->extra;
        print_usage(out, i, entry->name, entry);
        print_text(out, ",", "kind", facts->kind);
        if (i < CHARTED_POOLS) {
            print_series(out, analysis, facts->cpu_ns);
        }
        fputc('}', out);
    }
    fputc(']', out);
}

static void print_threads(FILE *out, const Analysis *analysis) {
    fputs(",\"threads\":[", out);
    const TallyEntry *entry = analysis->threads.entries;
    for (size_t i = 0; i < LISTED && entry != NULL; i++, entry = entry->hh.next) {
        const ThreadFacts *facts = entry->extra;
        print_usage(out, i, facts->name, entry);
        print_text(out, ",", "kind", facts->kind);
        print_number(out, "id", facts->thread_id);
        fputc('}', out);
    }
    fputc(']', out);
}

static void print_account(FILE *out, size_t index, const Analysis *analysis,
                          const TallyEntry *entry) {
    const AccountFacts *facts = entry->extra;
    print_usage(out, index, entry->name, entry);
    print_text(out, ",", "state", entry->state);
    print_number(out, "throttled", entry->throttled_ns);
    print_number(out, "exceeded", entry->exceeded);
    print_number(out, "total", facts->cpu_total_ns);
    print_number(out, "limit", entry->cpu_limit_ns);
    print_number(out, "refill", facts->refill_ns);
    print_number(out, "rateHundredths", facts->rate_limit_hundredths);
    print_series(out, analysis, facts->cpu_ns);
    fputc('}', out);
}

/* Those that passed a limit come first. */
static void print_accounts(FILE *out, const Analysis *analysis) {
    print_number(out, "accountCount", HASH_COUNT(analysis->accounts.entries));
    fputs(",\"accounts\":[", out);
    size_t printed = 0;
    for (int exceeded = 1; exceeded >= 0; exceeded--) {
        const TallyEntry *entry = analysis->accounts.entries;
        for (; entry != NULL && printed < CHARTED_ACCOUNTS; entry = entry->hh.next) {
            if ((entry->exceeded > 0) == exceeded) {
                print_account(out, printed++, analysis, entry);
            }
        }
    }
    fputc(']', out);
}

static void print_events(FILE *out, const Analysis *analysis) {
    int64_t count = 0;
    for (int type = 0; type < EVENT_TYPE_COUNT; type++) {
        count += analysis->event_counts[type];
    }
    print_number(out, "eventCount", count);
    fputs(",\"events\":[", out);
    for (size_t i = 0; i < analysis->event_count; i++) {
        const Event *event = &analysis->events[i];
        print_text(out, opening(i), "type", event->type);
        print_text(out, ",", "action", event->action);
        print_text(out, ",", "limit", event->limit);
        print_text(out, ",", "account", event->account);
        print_text(out, ",", "thread", event->thread);
        print_text(out, ",", "detail", event->detail);
        print_number(out, "at", event->uptime_ms);
        print_number(out, "allowed", event->allowed);
        print_number(out, "used", event->used);
        fputc('}', out);
    }
    fputc(']', out);
}

static void print_methods(FILE *out, const Analysis *analysis) {
    print_number(out, "sampled", analysis->sampled_cpu_ns);
    fputs(",\"methods\":[", out);
    for (size_t i = 0; i < analysis->method_count; i++) {
        const Method *method = &analysis->methods[i];
        print_text(out, opening(i), "name", method->name);
        print_text(out, ",", "account", method->account);
        print_number(out, "cpu", method->self_cpu_ns);
        print_number(out, "total", method->total_cpu_ns);
        fputc('}', out);
    }
    fputc(']', out);
}

static void print_overview(FILE *out, const Analysis *analysis) {
    Verdict verdict = report_verdict(analysis);
    print_breakdown(out, &analysis->total);
    print_number(out, "cpu", analysis->total.process_cpu_ns);
    print_number(out, "pauses", analysis->total.gc_pauses);
    print_number(out, "containerThrottled", analysis->total.container_throttled_ns);
    print_number(out, "threadsCpu", analysis->threads_cpu_ns);
    print_number(out, "origin", analysis->origin_unix_ms);
    print_number(out, "from", analysis->from_ms);
    print_number(out, "to", analysis->to_ms);
    print_text(out, ",", "cause", verdict.cause);
    print_text(out, ",", "busiest", verdict.pools);
    fputs(",\"partTitles\":[", out);
    for (int part = 0; part < PART_COUNT; part++) {
        print_string(out, PART_TITLES[part]);
        fputc(part + 1 < PART_COUNT ? ',' : ']', out);
    }
    fputs(",\"notes\":[", out);
    for (size_t i = 0; i < analysis->note_count; i++) {
        fputs(i > 0 ? "," : "", out);
        print_string(out, analysis->notes[i].text);
    }
    fputs("],\"facts\":[", out);
    for (size_t i = 0; i < analysis->facts.count; i++) {
        print_text(out, opening(i), "key", analysis->facts.items[i].key);
        print_text(out, ",", "value", analysis->facts.items[i].value);
        fputc('}', out);
    }
    fputc(']', out);
}

void report_print_page(const Analysis *analysis, FILE *out) {
    fprintf(out, "%s<style>\n%s</style>\n", PAGE_HTML, PAGE_CSS);
    fputs("<script id=\"data\" type=\"application/json\">{", out);
    print_overview(out, analysis);
    print_steps(out, analysis);
    print_pools(out, analysis);
    print_threads(out, analysis);
    print_accounts(out, analysis);
    print_events(out, analysis);
    print_methods(out, analysis);
    fprintf(out, "}</script>\n<script>\n%s\n</script>\n<script>\n%s</script>\n", CHART_JS, PAGE_JS);
}
