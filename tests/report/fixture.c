#include "fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch[64];
static char *last_read;

static void enter_scratch(void) {
    snprintf(scratch, sizeof scratch, "/tmp/cpuwarden-test-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(scratch));
    ck_assert_int_eq(chdir(scratch), 0);
    int fd = open("stderr", O_WRONLY | O_CREAT | O_APPEND, 0666);
    ck_assert_int_eq(dup2(fd, STDERR_FILENO), STDERR_FILENO);
    close(fd);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void leave_scratch(void) {
    ck_assert_int_eq(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

TCase *scratch_case(Suite *suite) {
    TCase *tests = tcase_create("scratch");
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_set_timeout(tests, 60);
    suite_add_tcase(suite, tests);
    return tests;
}

Moment second(int64_t number) {
    return (Moment){START_UNIX_MS + number * 1000, number * 1000};
}

Report *open_report(const char *options) {
    char error[CONFIG_ERROR_BYTES];
    Config *config = config_parse(options, error);
    ck_assert_msg(config != NULL, "%s", error);
    Report *report = report_open(config, second(0), &(RunFact){"collector", "G1"}, 1);
    ck_assert_ptr_nonnull(report);
    config_free(config);
    return report;
}

Snapshot dump_at(int64_t number) {
    return (Snapshot){.at = second(number),
                      .interval_ns = NS_PER_S,
                      .jvm = {.process_cpu_ns = NS_PER_S,
                              .app_cpu_ns = 600 * NS_PER_MS,
                              .gc_cpu_ns = 250 * NS_PER_MS,
                              .jit_cpu_ns = 100 * NS_PER_MS,
                              .vm_cpu_ns = 30 * NS_PER_MS,
                              .agent_cpu_ns = 5 * NS_PER_MS,
                              .other_cpu_ns = 15 * NS_PER_MS,
                              .gc_pause_ns = 40 * NS_PER_MS,
                              .gc_pauses = 2,
                              .gc_pause_max_ns = 30 * NS_PER_MS,
                              .threads = 7,
                              .container_throttled_ns = UNKNOWN}};
}

ThreadRow thread_row(int64_t id, const char *name, int64_t cpu_ns) {
    return (ThreadRow){.thread_id = id,
                       .os_tid = id + 100,
                       .name = name,
                       .state = "runnable",
                       .cpu_ns = cpu_ns,
                       .cpu_total_ns = cpu_ns,
                       .user_ns = UNKNOWN,
                       .system_ns = UNKNOWN,
                       .runqueue_ns = UNKNOWN,
                       .alloc_bytes = 1024};
}

BudgetRow budget_row(int64_t id, const char *account, int64_t cpu_ns) {
    return (BudgetRow){.account_id = id,
                       .account = account,
                       .state = "active",
                       .threads = 1,
                       .cpu_ns = cpu_ns,
                       .cpu_total_ns = cpu_ns,
                       .cpu_limit_ns = 2 * NS_PER_S,
                       .alloc_bytes = UNKNOWN};
}

EventRow exceeded_event(int64_t number, const char *account) {
    return (EventRow){.at = second(number),
                      .type = EVENT_EXCEEDED,
                      .action = "stop",
                      .account_id = 1,
                      .account = account,
                      .thread_id = UNKNOWN,
                      .limit = "cpu",
                      .allowed = 5,
                      .used = 6,
                      .detail = "at A.b(A.java:1)\nat A.c(A.java:2)"};
}

void write_threads(Report *report, int64_t number, const ThreadRow *rows, size_t count) {
    Snapshot snapshot = dump_at(number);
    snapshot.threads = rows;
    snapshot.thread_count = count;
    report_write(report, &snapshot);
}

const char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    ck_assert_msg(file != NULL, "no file %s", path);
    free(last_read);
    last_read = NULL;
    size_t capacity = 0;
    bool empty = getdelim(&last_read, &capacity, '\0', file) < 0;
    fclose(file);
    return empty ? "" : last_read;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

int count_of(const char *text, const char *part) {
    int count = 0;
    for (size_t length = strlen(part); *text != '\0'; text++) {
        count += *text == *part && strncmp(text, part, length) == 0;
    }
    return count;
}
