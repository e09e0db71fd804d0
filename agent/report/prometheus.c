#include "prometheus.h"

#include "disk.h"
#include "pool_name.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_POOLS = 100, MAX_ACCOUNTS = 100, IDLE_MS = 5 * 60 * 1000 };

typedef struct {
    const char *name;
    const char *type;
    const char *help;
    bool from_ns;
} Family;

typedef struct {
    FILE *out;
    const char *jvm;
    const Family *announced;
} Printer;

bool prometheus_init(Metrics *metrics, const char *path, Moment start) {
    *metrics = (Metrics){.path = strdup(path), .at = start};
    tally_init(&metrics->pools, MAX_POOLS);
    tally_init(&metrics->accounts, MAX_ACCOUNTS);
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    size_t length = dot != NULL && strcmp(dot, ".prom") == 0 ? (size_t)(dot - name) : strlen(name);
    memcpy(metrics->jvm, name, utf8_prefix_length(name, length, NAME_BYTES));
    return metrics->path != NULL;
}

void prometheus_free(Metrics *metrics) {
    tally_clear(&metrics->pools);
    tally_clear(&metrics->accounts);
    free(metrics->path);
}

/* Otherwise the names of the first minutes would hold every series for ever. */
static void retire_idle(Tally *tally, int64_t uptime_ms) {
    if (HASH_COUNT(tally->entries) < tally->capacity) {
        return;
    }
    TallyEntry *entry = NULL;
    TallyEntry *next = NULL;
    HASH_ITER(hh, tally->entries, entry, next) {
        if (uptime_ms - entry->seen_uptime_ms > IDLE_MS && entry->spent_account_id == UNKNOWN) {
            tally_remove(tally, entry);
        }
    }
}

static TallyEntry *find_series(Tally *tally, const char *name, size_t length, Moment at) {
    TallyEntry *entry = tally_get(tally, name, length);
    entry->seen_uptime_ms = at.uptime_ms;
    return entry;
}

void prometheus_add(Metrics *metrics, const Snapshot *snapshot) {
    Moment at = snapshot->at;
    metrics->at = at;
    retire_idle(&metrics->pools, at.uptime_ms);
    retire_idle(&metrics->accounts, at.uptime_ms);
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        const ThreadRow *row = &snapshot->threads[i];
        TallyEntry *pool = find_series(&metrics->pools, row->name, pool_name_length(row->name), at);
        add_known(&pool->cpu_ns, row->cpu_ns);
        add_known(&pool->alloc_bytes, row->alloc_bytes);
    }
    for (size_t i = 0; i < snapshot->budget_count; i++) {
        const BudgetRow *row = &snapshot->budgets[i];
        tally_add_budget(find_series(&metrics->accounts, row->account, strlen(row->account), at),
                         row);
    }
    for (size_t i = 0; i < snapshot->event_count; i++) {
        const char *account = snapshot->events[i].account;
        if (snapshot->events[i].type == EVENT_EXCEEDED && account != NULL) {
            find_series(&metrics->accounts, account, strlen(account), at)->exceeded++;
        }
    }
}

static void print_label(FILE *out, const char *name, const char *value) {
    fprintf(out, "%s=\"", name);
    for (; *value != '\0'; value++) {
        if (*value == '\\' || *value == '"' || *value == '\n') {
            fputc('\\', out);
        }
        fputc(*value == '\n' ? 'n' : *value, out);
    }
    fputc('"', out);
}

/* An unknown amount has no sample. `label` may be NULL. */
static void print_sample(Printer *printer, const Family *family, const char *label,
                         const char *value, int64_t amount) {
    FILE *out = printer->out;
    if (amount < 0) {
        return;
    }
    if (printer->announced != family) {
        printer->announced = family;
        fprintf(out, "# HELP cpuwarden_%s %s\n# TYPE cpuwarden_%s %s\n", family->name, family->help,
                family->name, family->type);
    }
    fprintf(out, "cpuwarden_%s{", family->name);
    print_label(out, "jvm", printer->jvm);
    if (label != NULL) {
        fputc(',', out);
        print_label(out, label, value);
    }
    if (family->from_ns) {
        fprintf(out, "} %" PRId64 ".%09" PRId64 "\n", amount / NS_PER_S, amount % NS_PER_S);
    } else {
        fprintf(out, "} %" PRId64 "\n", amount);
    }
}

static void print_process(Printer *printer, const Breakdown *breakdown, Moment at, bool running) {
    static const Family cpu = {"cpu_seconds_total", "counter", "CPU of the process.", true};
    static const Family families[] = {
        {"gc_pause_seconds_total", "counter", "Time in GC pauses.", true},
        {"gc_pauses_total", "counter", "GC pauses.", false},
        {"container_throttled_seconds_total", "counter", "Time held back by the CPU quota.", true},
        {"threads", "gauge", "Live Java platform threads.", false},
        {"last_dump_timestamp_seconds", "gauge", "When these figures were read.", true},
        {"running", "gauge", "0 once the JVM has exited.", false},
    };
    const int64_t amounts[] = {
        breakdown->gc_pause_ns, breakdown->gc_pauses,   breakdown->container_throttled_ns,
        breakdown->threads,     at.unix_ms * NS_PER_MS, running};
    for (int part = 0; part < PART_COUNT; part++) {
        print_sample(printer, &cpu, "kind", PART_NAMES[part], breakdown->part_cpu_ns[part]);
    }
    for (size_t i = 0; i < sizeof amounts / sizeof amounts[0]; i++) {
        print_sample(printer, &families[i], NULL, NULL, amounts[i]);
    }
}

typedef enum { SUM_CPU, SUM_ALLOC, SUM_THROTTLED, SUM_EXCEEDED, SUM_SPENT, SUM_COUNT } Sum;

static int64_t amount_of(const TallyEntry *entry, Sum sum) {
    const int64_t amounts[SUM_COUNT] = {entry->cpu_ns, entry->alloc_bytes, entry->throttled_ns,
                                        entry->exceeded, entry->spent_account_id != UNKNOWN};
    return amounts[sum];
}

/* A family with no name is not exported for this tally. */
static void print_tally(Printer *printer, const Tally *tally, const char *label,
                        const Family families[SUM_COUNT]) {
    for (Sum sum = 0; sum < SUM_COUNT && families[sum].name != NULL; sum++) {
        for (const TallyEntry *entry = tally->entries; entry != NULL; entry = entry->hh.next) {
            print_sample(printer, &families[sum], label, entry->name, amount_of(entry, sum));
        }
        if (tally->rest.cpu_ns > 0 || tally->rest.exceeded > 0) {
            print_sample(printer, &families[sum], label, tally->rest.name,
                         amount_of(&tally->rest, sum));
        }
    }
}

int prometheus_write(const Metrics *metrics, const Breakdown *breakdown,
                     const int64_t event_counts[EVENT_TYPE_COUNT], bool running) {
    static const Family events = {"events_total", "counter", "Rows of events.csv.", false};
    static const Family pools[SUM_COUNT] = {
        {"pool_cpu_seconds_total", "counter", "CPU of a pool's threads.", true},
        {"pool_allocated_bytes_total", "counter", "Heap allocated by a pool's threads.", false},
    };
    static const Family accounts[SUM_COUNT] = {
        {"account_cpu_seconds_total", "counter", "CPU charged to an account.", true},
        {"account_allocated_bytes_total", "counter", "Heap allocated by an account.", false},
        {"account_throttled_seconds_total", "counter", "Time paused by a rate limit.", true},
        {"account_exceeded_total", "counter", "Times that an account passed a limit.", false},
        {"account_spent", "gauge", "1 while an account has used up a total.", false},
    };
    Draft draft;
    if (!draft_open(&draft)) {
        return ENOMEM;
    }
    Printer printer = {.out = draft.stream, .jvm = metrics->jvm};
    print_process(&printer, breakdown, metrics->at, running);
    for (int type = 0; type < EVENT_TYPE_COUNT; type++) {
        print_sample(&printer, &events, "event", EVENT_NAMES[type], event_counts[type]);
    }
    print_tally(&printer, &metrics->pools, "pool", pools);
    print_tally(&printer, &metrics->accounts, "account", accounts);
    int error = draft_finish(&draft)
                    ? disk_replace(AT_FDCWD, metrics->path, draft.bytes, draft.length)
                    : ENOMEM;
    free(draft.bytes);
    return error;
}
