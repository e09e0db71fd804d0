#include "tally.h"

#include <inttypes.h>
#include <stdlib.h>

static const TallyEntry BLANK = {
    .cpu_limit_ns = UNKNOWN, .spent_account_id = UNKNOWN, .alloc_bytes = UNKNOWN};

void add_known(int64_t *sum, int64_t amount) {
    if (amount >= 0 && __builtin_add_overflow(*sum < 0 ? 0 : *sum, amount, sum)) {
        *sum = INT64_MAX;
    }
}

void tally_init(Tally *tally, size_t capacity) {
    *tally = (Tally){.rest = BLANK, .capacity = capacity};
    memcpy(tally->rest.name, TALLY_REST_NAME, sizeof TALLY_REST_NAME);
}

void tally_clear(Tally *tally) {
    TallyEntry *entry = tally->entries;
    HASH_CLEAR(hh, tally->entries);
    while (entry != NULL) {
        TallyEntry *next = entry->hh.next;
        free(entry->extra);
        free(entry);
        entry = next;
    }
    free(tally->rest.extra);
    tally_init(tally, tally->capacity);
}

TallyEntry *tally_get(Tally *tally, const char *name, size_t length) {
    length = utf8_prefix_length(name, length, NAME_BYTES);
    TallyEntry *entry = NULL;
    HASH_FIND(hh, tally->entries, name, length, entry);
    if (entry != NULL) {
        return entry;
    }
    bool is_rest = length == strlen(TALLY_REST_NAME) && memcmp(name, TALLY_REST_NAME, length) == 0;
    if (is_rest || HASH_COUNT(tally->entries) >= tally->capacity) {
        return &tally->rest;
    }
    entry = malloc(sizeof *entry);
    if (entry == NULL) {
        return &tally->rest;
    }
    *entry = BLANK;
    memcpy(entry->name, name, length);
    HASH_ADD(hh, tally->entries, name, length, entry);
    if (entry->hh.tbl == NULL) {
        free(entry);
        return &tally->rest;
    }
    return entry;
}

void tally_remove(Tally *tally, TallyEntry *entry) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the entry is in the table */
    HASH_DEL(tally->entries, entry);
    free(entry->extra);
    free(entry);
}

static int by_cpu(const TallyEntry *a, const TallyEntry *b) {
    if (a->cpu_ns != b->cpu_ns) {
        return a->cpu_ns > b->cpu_ns ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

void tally_sort_by_cpu(Tally *tally) {
    HASH_SORT(tally->entries, by_cpu);
}

static void add_sums(TallyEntry *sum, const TallyEntry *entry) {
    add_known(&sum->cpu_ns, entry->cpu_ns);
    add_known(&sum->throttled_ns, entry->throttled_ns);
    add_known(&sum->alloc_bytes, entry->alloc_bytes);
    add_known(&sum->exceeded, entry->exceeded);
}

/* At most half of any numbers lie above twice their mean, so this frees half without sorting. */
static void drop_light_entries(Tally *tally) {
    int64_t total_ns = 0;
    TallyEntry *entry = NULL;
    TallyEntry *next = NULL;
    HASH_ITER(hh, tally->entries, entry, next) {
        add_known(&total_ns, entry->cpu_ns);
    }
    double mean_ns = (double)total_ns / (double)tally->capacity;
    HASH_ITER(hh, tally->entries, entry, next) {
        if ((double)entry->cpu_ns <= 2 * mean_ns) {
            add_sums(&tally->rest, entry);
            tally_remove(tally, entry);
        }
    }
}

TallyEntry *tally_get_heavy(Tally *tally, const char *name, size_t length) {
    TallyEntry *entry = tally_get(tally, name, length);
    if (entry == &tally->rest && HASH_COUNT(tally->entries) >= tally->capacity) {
        drop_light_entries(tally);
        entry = tally_get(tally, name, length);
    }
    return entry;
}

void tally_add_budget(TallyEntry *entry, const BudgetRow *row) {
    add_known(&entry->cpu_ns, row->cpu_ns);
    add_known(&entry->throttled_ns, row->throttled_ns);
    add_known(&entry->alloc_bytes, row->alloc_bytes);
    entry->cpu_limit_ns = row->cpu_limit_ns;
    size_t length = strnlen(row->state, sizeof entry->state - 1);
    memcpy(entry->state, row->state, length);
    entry->state[length] = '\0';
    if (strcmp(row->state, "spent") == 0) {
        entry->spent_account_id = row->account_id;
    } else if (entry->spent_account_id == row->account_id) {
        entry->spent_account_id = UNKNOWN;
    }
}

void breakdown_add(Breakdown *breakdown, const Cell jvm_row[JVM_COLUMN_COUNT]) {
    add_known(&breakdown->wall_ns, jvm_row[JVM_INTERVAL_NS].number);
    add_known(&breakdown->process_cpu_ns, jvm_row[JVM_PROCESS_CPU_NS].number);
    for (int part = 0; part < PART_COUNT; part++) {
        add_known(&breakdown->part_cpu_ns[part], jvm_row[JVM_APP_CPU_NS + part].number);
    }
    add_known(&breakdown->gc_pause_ns, jvm_row[JVM_GC_PAUSE_NS].number);
    add_known(&breakdown->gc_pauses, jvm_row[JVM_GC_PAUSES].number);
    add_known(&breakdown->container_throttled_ns, jvm_row[JVM_CONTAINER_THROTTLED_NS].number);
    if (jvm_row[JVM_GC_PAUSE_MAX_NS].number > breakdown->gc_pause_max_ns) {
        breakdown->gc_pause_max_ns = jvm_row[JVM_GC_PAUSE_MAX_NS].number;
    }
    breakdown->threads = jvm_row[JVM_THREADS].number;
}

void breakdown_print(const Breakdown *breakdown, FILE *out) {
    fprintf(out, "%s of CPU in %s (%s of one core)\n",
            display_duration(breakdown->process_cpu_ns).text,
            display_duration(breakdown->wall_ns).text,
            display_percent(breakdown->process_cpu_ns, breakdown->wall_ns).text);
    for (int part = 0; part < PART_COUNT; part++) {
        int64_t cpu_ns = breakdown->part_cpu_ns[part];
        fprintf(out, "  %10s %7s  %s\n", display_duration(cpu_ns).text,
                display_percent(cpu_ns, breakdown->process_cpu_ns).text, PART_TITLES[part]);
    }
    fprintf(out, "GC pauses: %" PRId64, breakdown->gc_pauses);
    if (breakdown->gc_pauses > 0) {
        fprintf(out, ", %s in all (%s of the time), the longest %s",
                display_duration(breakdown->gc_pause_ns).text,
                display_percent(breakdown->gc_pause_ns, breakdown->wall_ns).text,
                display_duration(breakdown->gc_pause_max_ns).text);
    }
    fputc('\n', out);
    if (breakdown->container_throttled_ns > 0) {
        fprintf(out, "The container's CPU quota held the JVM back for %s\n",
                display_duration(breakdown->container_throttled_ns).text);
    }
}

static void print_account(const TallyEntry *entry, FILE *out) {
    fprintf(out, "  %10s %10s %10s %8" PRId64 "  %-9s  %s\n", display_duration(entry->cpu_ns).text,
            display_duration(entry->cpu_limit_ns).text, display_duration(entry->throttled_ns).text,
            entry->exceeded, display_name(entry->state).text, display_name(entry->name).text);
}

void tally_print_accounts(Tally *accounts, size_t count, FILE *out) {
    if (accounts->entries == NULL) {
        return;
    }
    tally_sort_by_cpu(accounts);
    fprintf(out, "Budgets\n  %10s %10s %10s %8s  %-9s  %s\n", "CPU", "limit", "throttled",
            "exceeded", "state", "account");
    TallyEntry rest = accounts->rest;
    size_t printed = 0;
    for (const TallyEntry *entry = accounts->entries; entry != NULL; entry = entry->hh.next) {
        if (printed++ < count) {
            print_account(entry, out);
        } else {
            add_sums(&rest, entry);
        }
    }
    if (rest.cpu_ns > 0 || rest.exceeded > 0) {
        print_account(&rest, out);
    }
}

void tally_print_events(const int64_t counts[EVENT_TYPE_COUNT], FILE *out) {
    bool any = false;
    for (int type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (counts[type] > 0) {
            fprintf(out, "%s%" PRId64 " %s", any ? ", " : "Events: ", counts[type],
                    EVENT_NAMES[type]);
            any = true;
        }
    }
    fputs(any ? "\n" : "", out);
}

void tally_print_method(FILE *out, int64_t self_cpu_ns, int64_t sampled_cpu_ns, const char *method,
                        const char *account) {
    fprintf(out, "  %10s %7s  %s", display_duration(self_cpu_ns).text,
            display_percent(self_cpu_ns, sampled_cpu_ns).text, display_name(method).text);
    if (account[0] != '\0') {
        fprintf(out, "  [%s]", display_name(account).text);
    }
    fputc('\n', out);
}
