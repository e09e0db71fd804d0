#include "summary.h"

#include <inttypes.h>

enum { TRACKED_ACCOUNTS = 512, PRINTED_ACCOUNTS = 20 };

void summary_init(Summary *summary) {
    *summary = (Summary){0};
    tally_init(&summary->accounts, TRACKED_ACCOUNTS);
}

void summary_free(Summary *summary) {
    tally_clear(&summary->accounts);
}

static unsigned hash_text(const char *text) {
    unsigned hash = 0;
    if (text != NULL) {
        HASH_VALUE(text, strlen(text), hash);
    }
    return hash;
}

static bool same_thread(const TopThread *top, const ThreadRow *row, unsigned virtual_key) {
    return top->thread_id == row->thread_id && top->virtual_key == virtual_key &&
           (row->thread_id != UNKNOWN || top->os_tid == row->os_tid);
}

/* Rows carry their thread's total, so the busiest threads are exact with no table of the rest. */
static void add_thread(TopThread top[SUMMARY_ROWS], const ThreadRow *row) {
    if (row->cpu_total_ns <= top[SUMMARY_ROWS - 1].cpu_total_ns) {
        return;
    }
    unsigned virtual_key =
        row->kind == KIND_VIRTUAL ? 31 * hash_text(row->name) + hash_text(row->account) : 0;
    size_t place = 0;
    while (place < SUMMARY_ROWS - 1 && !same_thread(&top[place], row, virtual_key)) {
        place++;
    }
    for (; place > 0 && top[place - 1].cpu_total_ns < row->cpu_total_ns; place--) {
        top[place] = top[place - 1];
    }
    top[place] = (TopThread){row->thread_id, row->os_tid,       virtual_key,
                             row->kind,      row->cpu_total_ns, display_name(row->name)};
}

static TallyEntry *find_account(Tally *accounts, const char *name) {
    return tally_get_heavy(accounts, name, strlen(name));
}

void summary_add(Summary *summary, const Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        add_thread(summary->threads, &snapshot->threads[i]);
    }
    for (size_t i = 0; i < snapshot->budget_count; i++) {
        const BudgetRow *row = &snapshot->budgets[i];
        tally_add_budget(find_account(&summary->accounts, row->account), row);
    }
    for (size_t i = 0; i < snapshot->event_count; i++) {
        const EventRow *event = &snapshot->events[i];
        if (event->type == EVENT_EXCEEDED && event->account != NULL) {
            find_account(&summary->accounts, event->account)->exceeded++;
        }
    }
}

void summary_set_methods(Summary *summary, const Ranking *ranking) {
    memset(summary->methods, 0, sizeof summary->methods);
    summary->sampled_cpu_ns = ranking->cpu_ns;
    for (size_t i = 0; i < SUMMARY_ROWS && i < ranking->count; i++) {
        const MethodRow *row = &ranking->rows[i];
        summary->methods[i] =
            (TopMethod){row->self_cpu_ns, display_name(row->method), display_name(row->account)};
    }
}

static void print_threads(const TopThread top[SUMMARY_ROWS], int64_t process_cpu_ns, FILE *out) {
    for (size_t i = 0; i < SUMMARY_ROWS && top[i].cpu_total_ns > 0; i++) {
        fprintf(out, "%s  %10s %7s  %-7s  %s\n", i == 0 ? "Top threads\n" : "",
                display_duration(top[i].cpu_total_ns).text,
                display_percent(top[i].cpu_total_ns, process_cpu_ns).text, KIND_NAMES[top[i].kind],
                top[i].name.text);
    }
}

static void print_methods(const Summary *summary, FILE *out) {
    for (size_t i = 0; i < SUMMARY_ROWS && summary->methods[i].self_cpu_ns > 0; i++) {
        const TopMethod *top = &summary->methods[i];
        if (i == 0) {
            fputs("Top methods\n", out);
        }
        tally_print_method(out, top->self_cpu_ns, summary->sampled_cpu_ns, top->method.text,
                           top->account.text);
    }
}

void summary_print(Summary *summary, const Breakdown *breakdown,
                   const int64_t event_counts[EVENT_TYPE_COUNT], FILE *out) {
    fputs("cpuwarden: ", out);
    breakdown_print(breakdown, out);
    print_threads(summary->threads, breakdown->process_cpu_ns, out);
    tally_print_accounts(&summary->accounts, PRINTED_ACCOUNTS, out);
    tally_print_events(event_counts, out);
    print_methods(summary, out);
}
