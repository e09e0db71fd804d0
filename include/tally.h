/* Sums over a run in bounded memory, for the exit summary, the metrics and the command.
 *
 * Ownership: a Tally owns its entries. Locks: none; one thread at a time.
 * Failure: a name that finds no memory is counted under `rest`. */
#ifndef CPUWARDEN_TALLY_H
#define CPUWARDEN_TALLY_H

#include "columns.h"
#include "display.h"

#include <uthash.h>

#define TALLY_REST_NAME "(others)"

typedef struct {
    int64_t cpu_ns;
    int64_t throttled_ns;
    int64_t alloc_bytes;
    int64_t exceeded; /* events */
    int64_t cpu_limit_ns;
    int64_t seen_uptime_ms;
    int64_t spent_account_id; /* the last account of this name to be spent, while it stays so */
    char state[16];
    char name[NAME_BYTES + 1];
    void *extra; /* the user's own, from malloc; freed with the entry */
    UT_hash_handle hh;
} TallyEntry;

typedef struct {
    TallyEntry *entries;
    TallyEntry rest; /* the names that had no room */
    size_t capacity;
} Tally;

/* The rows of jvm.csv, added up. */
typedef struct {
    int64_t wall_ns;
    int64_t process_cpu_ns;
    int64_t part_cpu_ns[PART_COUNT];
    int64_t gc_pause_ns;
    int64_t gc_pauses;
    int64_t gc_pause_max_ns;
    int64_t container_throttled_ns;
    int64_t threads; /* in the latest row */
} Breakdown;

void tally_init(Tally *tally, size_t capacity);
void tally_clear(Tally *tally);

/* The entry for the name's first NAME_BYTES, or `rest` when the tally is full. */
TallyEntry *tally_get(Tally *tally, const char *name, size_t length);

/* The same, but a full tally first moves its lighter names into `rest`. That ends the life of
 * their entries. */
TallyEntry *tally_get_heavy(Tally *tally, const char *name, size_t length);
void tally_remove(Tally *tally, TallyEntry *entry);
void tally_sort_by_cpu(Tally *tally);
void tally_add_budget(TallyEntry *entry, const BudgetRow *row);

/* Adds a known `amount`, and stops at INT64_MAX. */
void add_known(int64_t *sum, int64_t amount);

void breakdown_add(Breakdown *breakdown, const Cell jvm_row[JVM_COLUMN_COUNT]);

/* The sections that the exit summary and `cpuwarden report` have in common. */
void breakdown_print(const Breakdown *breakdown, FILE *out);
void tally_print_accounts(Tally *accounts, size_t count, FILE *out); /* sorts them */
void tally_print_events(const int64_t counts[EVENT_TYPE_COUNT], FILE *out);
void tally_print_method(FILE *out, int64_t self_cpu_ns, int64_t sampled_cpu_ns, const char *method,
                        const char *account);

#endif
