/* The exit summary and the Prometheus file. */
#include "fixture.h"

#include <sys/stat.h>
#include <unistd.h>

static void write_budget(Report *report, int64_t number, BudgetRow row) {
    Snapshot snapshot = dump_at(number);
    EventRow event = exceeded_event(number, row.account);
    snapshot.budgets = &row;
    snapshot.budget_count = 1;
    snapshot.events = &event;
    snapshot.event_count = strcmp(row.state, "spent") == 0;
    report_write(report, &snapshot);
}

/* Each has a pool and an account of its own, and 1 us of CPU. */
static void write_crowd(Report *report, int64_t number, int64_t first_id) {
    enum { CROWD = 1000 };
    static char names[CROWD][24];
    static ThreadRow threads[CROWD];
    static BudgetRow budgets[CROWD];
    for (int i = 0; i < CROWD; i++) {
        snprintf(names[i], sizeof names[i], "n%dx", (int)first_id + i);
        threads[i] = thread_row(first_id + i, names[i], NS_PER_US);
        budgets[i] = budget_row(first_id + i, names[i], NS_PER_US);
    }
    Snapshot dump = dump_at(number);
    report_write(report,
                 &(Snapshot){dump.at, NS_PER_S, dump.jvm, threads, CROWD, budgets, CROWD, NULL, 0});
}

START_TEST(summary_needs_no_files) {
    Report *report = open_report("out=none");
    ThreadRow rows[] = {thread_row(1, "slow", 400 * NS_PER_MS),
                        thread_row(2, "\033[31mred", 200 * NS_PER_MS)};
    write_threads(report, 1, rows, 2);
    rows[1].cpu_total_ns = 800 * NS_PER_MS;
    write_threads(report, 2, &rows[1], 1);
    BudgetRow budget = budget_row(1, "jobs/a", 2 * NS_PER_S);
    budget.state = "spent";
    write_budget(report, 3, budget);
    report_close(report, &(StringList){(char *[]){"typo"}, 1});
    ck_assert_str_eq(read_file("stderr"),
                     "cpuwarden: 3.00 s of CPU in 3.00 s (100.0% of one core)\n"
                     "      1.80 s   60.0%  application\n"
                     "   750.00 ms   25.0%  GC\n"
                     "   300.00 ms   10.0%  JIT\n"
                     "    90.00 ms    3.0%  VM\n"
                     "    15.00 ms    0.5%  agent\n"
                     "    45.00 ms    1.5%  other\n"
                     "GC pauses: 6, 120.00 ms in all (4.0% of the time), the longest 30.00 ms\n"
                     "Top threads\n"
                     "   800.00 ms   26.7%  app      \\x1b[31mred\n"
                     "   400.00 ms   13.3%  app      slow\n"
                     "Budgets\n"
                     "         CPU      limit  throttled exceeded  state      account\n"
                     "      2.00 s     2.00 s          0        1  spent      jobs/a\n"
                     "Events: 1 exceeded\n"
                     "cpuwarden: budget=typo matched nothing\n");
    ck_assert_int_ne(access("cpuwarden", F_OK), 0);
}
END_TEST

START_TEST(unmatched_rules_reach_stderr_whatever_the_summary) {
    const StringList rules = {(char *[]){"typo"}, 1};
    write_file("log", "earlier\n");
    report_close(open_report("summary=log"), &rules);
    report_close(open_report("summary=none"), &rules);
    assert_has(read_file("log"), "earlier\ncpuwarden: ");
    ck_assert_str_eq(read_file("stderr"), "cpuwarden: budget=typo matched nothing\n"
                                          "cpuwarden: budget=typo matched nothing\n");
}
END_TEST

START_TEST(pipes_without_readers_neither_kill_nor_hang) {
    ck_assert_int_eq(mkfifo("fifo", 0600), 0);
    report_close(open_report("summary=fifo,prometheus=fifo"), NULL);
    ck_assert_int_eq(count_of(read_file("stderr"), "cannot write fifo"), 2);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
    report_close(open_report(""), NULL);
}
END_TEST

START_TEST(heavy_names_stand_out_of_a_million) {
    Report *report = open_report("out=none");
    for (int number = 1; number <= 1000; number++) {
        write_crowd(report, number, number * 1000);
        if (number > 500) {
            write_budget(report, number, budget_row(1, "heavy", 10 * NS_PER_MS));
            ThreadRow row = thread_row(1, "busy", (number - 500) * NS_PER_MS);
            write_threads(report, number, &row, 1);
        }
    }
    report_close(report, NULL);
    const char *text = read_file("stderr");
    assert_has(text, "Top threads\n   500.00 ms    0.0%  app      busy\n");
    assert_has(text, "account\n      5.00 s     2.00 s          0        0  active     heavy\n");
    assert_has(text, "  (others)\n");
    ck_assert_int_lt(count_of(text, "\n"), 50);
}
END_TEST

START_TEST(metrics_add_up_and_escape_labels) {
    Report *report = open_report("out=none,prometheus=./shop.prom");
    ThreadRow rows[] = {thread_row(1, "a\"\\\n-1", NS_PER_S), thread_row(2, "a\"\\\n-2", 5)};
    write_threads(report, 1, rows, 2);
    BudgetRow budget = budget_row(1, "jobs", NS_PER_MS);
    budget.state = "spent";
    write_budget(report, 2, budget);
    const char *text = read_file("shop.prom");
    assert_has(text, "\ncpuwarden_cpu_seconds_total{jvm=\"shop\",kind=\"gc\"} 0.500000000\n");
    assert_has(text, "pool_cpu_seconds_total{jvm=\"shop\",pool=\"a\\\"\\\\\\n\"} 1.000000005\n");
    assert_has(text, "account_spent{jvm=\"shop\",account=\"jobs\"} 1\n");
    assert_has(text, "account_exceeded_total{jvm=\"shop\",account=\"jobs\"} 1\n");
    assert_has(text, "running{jvm=\"shop\"} 1\n");
    assert_lacks(text, "container_throttled");
    budget.state = "active";
    write_budget(report, 3, budget);
    report_close(report, NULL);
    text = read_file("shop.prom");
    assert_has(text, "account_spent{jvm=\"shop\",account=\"jobs\"} 0\n");
    assert_has(text, "running{jvm=\"shop\"} 0\n");
}
END_TEST

START_TEST(series_are_bounded_and_idle_ones_make_room) {
    Report *report = open_report("out=none,prometheus=m.prom");
    write_crowd(report, 1, 1000);
    const char *text = read_file("m.prom");
    ck_assert_int_eq(count_of(text, "\ncpuwarden_pool_cpu_seconds_total{"), 101);
    ck_assert_int_eq(count_of(text, "\ncpuwarden_account_cpu_seconds_total{"), 101);
    assert_has(text, "pool=\"(others)\"} 0.000900000\n");
    write_budget(report, 2, budget_row(1, "late", 1));
    assert_lacks(read_file("m.prom"), "\"late\"");
    write_budget(report, 400, budget_row(1, "late", 1));
    assert_has(read_file("m.prom"), "\"late\"");
    report_close(report, NULL);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("summary and metrics");
    TCase *tests = scratch_case(suite);
    tcase_add_test(tests, summary_needs_no_files);
    tcase_add_test(tests, unmatched_rules_reach_stderr_whatever_the_summary);
    tcase_add_test(tests, pipes_without_readers_neither_kill_nor_hang);
    tcase_add_test(tests, heavy_names_stand_out_of_a_million);
    tcase_add_test(tests, metrics_add_up_and_escape_labels);
    tcase_add_test(tests, series_are_bounded_and_idle_ones_make_room);
    return suite;
}
