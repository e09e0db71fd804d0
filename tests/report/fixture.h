/* A scratch folder and plain snapshots, for tests that go through report.h. */
#ifndef CPUWARDEN_TESTS_REPORT_FIXTURE_H
#define CPUWARDEN_TESTS_REPORT_FIXTURE_H

#include "report.h"
#include "suite.h"

#include <string.h>

#define START_UNIX_MS INT64_C(1800000000000) /* 2027-01-15T08:00:00Z */

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no '%s' in:\n%.3000s", part, text)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "'%s' in:\n%.3000s", part, text)

/* Each test of the case runs in an empty folder, with stderr going to the file "stderr". */
TCase *scratch_case(Suite *suite);

Report *open_report(const char *options);
Moment second(int64_t number);

/* The dump at that second: 1 s of CPU, of which 0.6 s is the application's and 0.25 s GC's. */
Snapshot dump_at(int64_t number);
ThreadRow thread_row(int64_t id, const char *name, int64_t cpu_ns);
BudgetRow budget_row(int64_t id, const char *account, int64_t cpu_ns);
EventRow exceeded_event(int64_t number, const char *account);
void write_threads(Report *report, int64_t number, const ThreadRow *rows, size_t count);

/* The text lasts until the next call. */
const char *read_file(const char *path);
void write_file(const char *path, const char *text);
int count_of(const char *text, const char *part);

#endif
