#include "ranking.h"

#include "disk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uthash.h>

typedef struct {
    MethodRow row;
    const StackRow *counted_in; /* a recursive method counts once in its stack's total */
    UT_hash_handle hh;
} Method;

static int compare_descending(int64_t a, int64_t b) {
    return (a < b) - (a > b);
}

static const char *account_of(const StackRow *stack) {
    return stack->account != NULL ? stack->account : "";
}

static int by_account(const void *a, const void *b) {
    return strcmp(account_of(a), account_of(b));
}

static int by_cpu(const void *a, const void *b) {
    return compare_descending(((const StackRow *)a)->cpu_ns, ((const StackRow *)b)->cpu_ns);
}

static int by_rank(const void *left, const void *right) {
    const MethodRow *a = left;
    const MethodRow *b = right;
    int order = compare_descending(a->self_cpu_ns, b->self_cpu_ns);
    order = order != 0 ? order : compare_descending(a->total_cpu_ns, b->total_cpu_ns);
    order = order != 0 ? order : strcmp(a->method, b->method);
    return order != 0 ? order : strcmp(a->account, b->account);
}

static StackRow *sorted_copy(const StackRow *stacks, size_t count,
                             int (*compare)(const void *, const void *)) {
    StackRow *copy = calloc(count + 1, sizeof *copy);
    if (copy != NULL && count > 0) {
        memcpy(copy, stacks, count * sizeof *copy);
        qsort(copy, count, sizeof *copy, compare);
    }
    return copy;
}

static Method *find_or_add(Method **methods, const char *account, const char *name) {
    size_t length = strlen(name);
    Method *method = NULL;
    HASH_FIND(hh, *methods, name, length, method);
    if (method != NULL) {
        return method;
    }
    method = calloc(1, sizeof *method);
    if (method == NULL) {
        return NULL;
    }
    method->row = (MethodRow){.account = account, .method = name};
    HASH_ADD_KEYPTR(hh, *methods, name, length, method);
    if (method->hh.tbl == NULL) {
        free(method);
        return NULL;
    }
    return method;
}

static bool count_stack(Method **methods, const StackRow *stack) {
    for (size_t depth = 0; depth < stack->frame_count; depth++) {
        Method *method = find_or_add(methods, account_of(stack), stack->frames[depth]);
        if (method == NULL) {
            return false;
        }
        if (depth == 0) {
            method->row.self_cpu_ns += stack->cpu_ns;
            method->row.samples += stack->samples;
        }
        if (method->counted_in != stack) {
            method->counted_in = stack;
            method->row.total_cpu_ns += stack->cpu_ns;
        }
    }
    return true;
}

/* Empties `methods` into the ranking. */
static bool collect(Ranking *ranking, Method **methods) {
    size_t count = ranking->count + HASH_COUNT(*methods);
    MethodRow *rows = realloc(ranking->rows, (count + 1) * sizeof *rows);
    ranking->rows = rows != NULL ? rows : ranking->rows;
    Method *method = *methods;
    HASH_CLEAR(hh, *methods);
    while (method != NULL) {
        Method *next = method->hh.next;
        if (rows != NULL && method->row.total_cpu_ns > 0) {
            rows[ranking->count++] = method->row;
            ranking->cpu_ns += method->row.self_cpu_ns;
        }
        free(method);
        method = next;
    }
    return rows != NULL;
}

bool ranking_build(Ranking *ranking, const StackRow *stacks, size_t stack_count) {
    *ranking = (Ranking){0};
    StackRow *sorted = sorted_copy(stacks, stack_count, by_account);
    bool whole = sorted != NULL;
    Method *methods = NULL;
    for (size_t i = 0; whole && i < stack_count; i++) {
        whole = count_stack(&methods, &sorted[i]);
        if (!whole || i + 1 == stack_count || by_account(&sorted[i], &sorted[i + 1]) != 0) {
            whole &= collect(ranking, &methods);
        }
    }
    free(sorted);
    if (ranking->count > 0) {
        qsort(ranking->rows, ranking->count, sizeof *ranking->rows, by_rank);
    }
    return whole;
}

bool ranking_add_rows(Rows *rows, const Ranking *ranking, int64_t max_bytes) {
    bool whole = rows_add_header(rows, &TABLES[TABLE_METHODS]);
    int64_t accumulated_ns = 0;
    for (size_t i = 0; whole && i < ranking->count; i++) {
        const MethodRow *row = &ranking->rows[i];
        accumulated_ns += row->self_cpu_ns;
        const Cell cells[METHODS_COLUMN_COUNT] = {
            [METHODS_RANK] = cell_number((int64_t)i + 1),
            [METHODS_SELF_PCT] = cell_percent(row->self_cpu_ns, ranking->cpu_ns),
            [METHODS_ACCUM_PCT] = cell_percent(accumulated_ns, ranking->cpu_ns),
            [METHODS_SELF_CPU_NS] = cell_number(row->self_cpu_ns),
            [METHODS_TOTAL_CPU_NS] = cell_number(row->total_cpu_ns),
            [METHODS_SAMPLES] = cell_number(row->samples),
            [METHODS_ACCOUNT] = cell_text(row->account),
            [METHODS_METHOD] = cell_text(row->method),
        };
        size_t length = rows->length;
        whole = rows_add(rows, &TABLES[TABLE_METHODS], cells);
        if ((int64_t)rows->length > max_bytes) {
            rows->length = length;
            break;
        }
    }
    return whole;
}

/* The format has no escapes, so what would split a frame or a line becomes an underscore. */
static void print_frame(FILE *out, const char *name) {
    for (; *name != '\0'; name++) {
        putc_unlocked(*name == ';' || (unsigned char)*name < ' ' ? '_' : *name, out);
    }
}

static void print_stack(FILE *out, const StackRow *stack) {
    if (stack->account != NULL) {
        fputc('[', out);
        print_frame(out, stack->account);
        fputs("];", out);
    }
    for (size_t depth = stack->frame_count; depth-- > 0;) {
        print_frame(out, stack->frames[depth]);
        fputc(depth > 0 ? ';' : ' ', out);
    }
    fprintf(out, "%" PRId64 "\n", (stack->cpu_ns + NS_PER_US - 1) / NS_PER_US);
}

char *ranking_collapse_stacks(const StackRow *stacks, size_t stack_count, int64_t max_bytes,
                              size_t *length) {
    StackRow *sorted = sorted_copy(stacks, stack_count, by_cpu);
    Draft draft;
    if (sorted == NULL || !draft_open(&draft)) {
        free(sorted);
        return NULL;
    }
    *length = 0;
    for (size_t i = 0; i < stack_count && sorted[i].cpu_ns > 0; i++) {
        if (sorted[i].frame_count > 0) {
            print_stack(draft.stream, &sorted[i]);
        }
        long end = ftell(draft.stream);
        if (end < 0 || end > max_bytes) {
            break;
        }
        *length = (size_t)end;
    }
    free(sorted);
    if (!draft_finish(&draft)) {
        free(draft.bytes);
        return NULL;
    }
    return draft.bytes;
}
