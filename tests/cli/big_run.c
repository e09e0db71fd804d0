/* Writes a made-up run of any size through the agent's own writer, to time that and the readers.
 *
 *   meson compile -C build big_run
 *   build/tests/cli/big_run OPTIONS DUMPS THREADS [churn]
 *
 * With `churn`, each row is a new thread of a new pool. */
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { POOLS = 20, ACCOUNTS = 8, NAME_SIZE = 64 };

typedef char Name[NAME_SIZE];

static int64_t cpu_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static Moment second(int64_t number) {
    return (Moment){INT64_C(1800000000000) + number * 1000, number * 1000};
}

static void fill(Snapshot *dump, ThreadRow *rows, Name *names, BudgetRow *budgets, bool churn) {
    static const char *const accounts[ACCOUNTS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    int64_t number = dump->at.uptime_ms / 1000;
    int64_t count = (int64_t)dump->thread_count;
    for (int64_t i = 0; i < count; i++) {
        int64_t id = churn ? number * count + i : i;
        int64_t cpu_ns = (number * 7919 + i * 104729) % 1000003 * (i % POOLS + 1) * 100 / count;
        snprintf(names[i], NAME_SIZE, "pool-%" PRId64 "-thread-%" PRId64, churn ? id : id % POOLS,
                 i);
        rows[i] = (ThreadRow){id,
                              id + 1000,
                              names[i],
                              "main",
                              accounts[i % ACCOUNTS],
                              "runnable",
                              KIND_APP,
                              cpu_ns,
                              rows[i].cpu_total_ns + cpu_ns,
                              cpu_ns,
                              0,
                              1234,
                              0,
                              cpu_ns,
                              NULL};
        dump->jvm.app_cpu_ns += cpu_ns;
    }
    for (size_t i = 0; i < dump->budget_count; i++) {
        int64_t cpu_ns = dump->jvm.app_cpu_ns / ACCOUNTS;
        budgets[i] = (BudgetRow){.account_id = (int64_t)i,
                                 .account = accounts[i],
                                 .state = "active",
                                 .cpu_ns = cpu_ns,
                                 .cpu_total_ns = budgets[i].cpu_total_ns + cpu_ns,
                                 .cpu_limit_ns = UNKNOWN};
    }
    dump->jvm.process_cpu_ns = dump->jvm.app_cpu_ns;
}

int main(int argc, char **argv) {
    char error[CONFIG_ERROR_BYTES] = "usage: big_run OPTIONS DUMPS THREADS [churn]";
    Config *config = argc >= 4 ? config_parse(argv[1], error) : NULL;
    if (config == NULL) {
        fprintf(stderr, "%s\n", error);
        return EXIT_FAILURE;
    }
    int64_t dumps = strtol(argv[2], NULL, 10);
    size_t count = strtoul(argv[3], NULL, 10);
    ThreadRow *rows = calloc(count + 1, sizeof *rows);
    Name *names = calloc(count + 1, sizeof *names);
    BudgetRow budgets[ACCOUNTS] = {0};
    int64_t opening_ns = -cpu_now_ns();
    Report *report = rows != NULL && names != NULL ? report_open(config, second(0), NULL, 0) : NULL;
    opening_ns += cpu_now_ns();
    int64_t writing_ns = 0;
    for (int64_t number = 1; report != NULL && number <= dumps; number++) {
        Snapshot dump = {.at = second(number),
                         .interval_ns = NS_PER_S,
                         .threads = rows,
                         .thread_count = count,
                         .budgets = budgets,
                         .budget_count = count > 0 ? ACCOUNTS : 0};
        fill(&dump, rows, names, budgets, argc > 4);
        writing_ns -= cpu_now_ns();
        report_write(report, &dump);
        writing_ns += cpu_now_ns();
    }
    if (report != NULL) {
        opening_ns -= cpu_now_ns();
        report_close(report, NULL);
        printf("open_and_close_cpu_ns=%" PRId64 "\nwrite_cpu_ns=%" PRId64 "\n",
               opening_ns + cpu_now_ns(), writing_ns);
    }
    free(rows);
    free(names);
    config_free(config);
    return report != NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}
