/* What `top` and `report` make of folders that the agent's writer has filled. */
#include "../../agent/cli/view/live.h"
#include "../../agent/cli/view/report_output.h"
#include "../../agent/cli/view/run_finder.h"
#include "../report/fixture.h"

#include <stdlib.h>
#include <unistd.h>

static Reason reason;

static int open_run(void) {
    int fd = run_open_path("cpuwarden", &reason);
    ck_assert_msg(fd >= 0, "%s", reason.text);
    return fd;
}

static Analysis *analyse(Query query) {
    Analysis *analysis = analysis_read(open_run(), &query, &reason);
    ck_assert_msg(analysis != NULL, "%s", reason.text);
    return analysis;
}

static void write_seconds(Report *report, int first, int last) {
    for (int number = first; number <= last; number++) {
        ThreadRow rows[] = {thread_row(1, "web-1", 200 * NS_PER_MS),
                            thread_row(2, "web-2", 150 * NS_PER_MS),
                            thread_row(3, "batch", 250 * NS_PER_MS)};
        write_threads(report, number, rows, 3);
    }
}

static void write_run(const char *options, int seconds) {
    Report *report = open_report(options);
    write_seconds(report, 1, seconds);
    report_close(report, NULL);
}

START_TEST(sums_span_all_parts) {
    write_run("keep=128KiB", 100);
    ck_assert_int_eq(access("cpuwarden/latest/threads.2.csv", F_OK), 0);
    unlink("cpuwarden/latest");
    Analysis *analysis = analyse((Query){0});
    ck_assert_int_eq(analysis->total.process_cpu_ns, 100 * NS_PER_S);
    ck_assert_str_eq(analysis->pools.entries->name, "web");
    ck_assert_int_eq(analysis->pools.entries->cpu_ns, 35 * NS_PER_S);
    ck_assert_str_eq(((ThreadFacts *)analysis->threads.entries->extra)->name, "batch");
    ck_assert_uint_eq(analysis->note_count, 0);
    analysis_free(analysis);
}
END_TEST

START_TEST(removed_parts_are_noted_and_do_not_shrink_shares) {
    write_run("keep=64KiB", 200);
    Analysis *analysis = analyse((Query){0});
    assert_has(analysis->notes[0].text, "first parts of threads.csv are gone");
    Verdict verdict = report_verdict(analysis);
    assert_has(verdict.pools, "\"web\", with 58.3%");
    analysis_free(analysis);
}
END_TEST

START_TEST(lost_files_are_noted) {
    write_run("", 1);
    write_file("cpuwarden/latest/threads.csv", "");
    unlink("cpuwarden/latest/events.csv");
    Analysis *analysis = analyse((Query){0});
    ck_assert_uint_eq(analysis->note_count, 2);
    assert_has(analysis->notes[0].text, "threads.csv is missing or empty");
    analysis_free(analysis);
}
END_TEST

START_TEST(bounds_of_each_type_choose_the_same_dumps) {
    static const Bound bounds[][2] = {
        {{BOUND_AFTER_START, 4000}, {BOUND_AFTER_START, 8000}},
        {{BOUND_BEFORE_END, 6000}, {BOUND_BEFORE_END, 2000}},
        {{BOUND_CLOCK, START_UNIX_MS + 4000}, {BOUND_CLOCK, START_UNIX_MS + 8000}}};
    write_run("", 10);
    Analysis *analysis =
        analyse((Query){.since = bounds[_i][0], .until = bounds[_i][1], .step_ms = 2000});
    ck_assert_int_eq(analysis->from_ms, 4000);
    ck_assert_int_eq(analysis->to_ms, 8000);
    ck_assert_int_eq(analysis->pools.entries->cpu_ns, 1400 * NS_PER_MS);
    ck_assert_int_eq(analysis->steps[0].sums.gc_pauses, 4);
    ck_assert_int_eq(analysis->steps[1].sums.gc_pauses, 4);
    analysis_free(analysis);
}
END_TEST

static void assert_refused(Query query, const char *words) {
    ck_assert_ptr_null(analysis_read(open_run(), &query, &reason));
    assert_has(reason.text, words);
}

START_TEST(refusals_say_what_to_change) {
    write_run("", 0);
    assert_refused((Query){0}, "no rows yet");
    write_run("", 10);
    assert_refused((Query){.since = {BOUND_AFTER_START, 60000}}, "to 2027-01-15T08:00:10.000Z");
    assert_refused((Query){.step_ms = 1, .charts = true}, "use 6ms or more");
    write_file("cpuwarden/latest/run.csv", "key,value\nformat,2\n");
    assert_refused((Query){0}, "format 2");
}
END_TEST

START_TEST(verdict_follows_the_figures) {
    static const struct {
        int app, gc, jit, paused;
        const char *words;
    } cases[] = {{800, 100, 100, 20, "It is your code"},
                 {600, 400, 0, 1, "It is GC"},
                 {900, 100, 0, 150, "It is GC"},
                 {300, 50, 600, 1, "It is JIT"},
                 {2, 8, 0, 5, "mostly idle"}};
    static Analysis analysis;
    analysis.total = (Breakdown){.wall_ns = 1000,
                                 .process_cpu_ns = cases[_i].app + cases[_i].gc + cases[_i].jit,
                                 .part_cpu_ns = {cases[_i].app, cases[_i].gc, cases[_i].jit},
                                 .gc_pause_ns = cases[_i].paused};
    Verdict verdict = report_verdict(&analysis);
    assert_has(verdict.cause, cases[_i].words);
}
END_TEST

START_TEST(following_loses_no_row_to_rotation) {
    Report *report = open_report("keep=64KiB");
    RunReader reader = {
        .folder_fd = open_run(), .table = TABLE_THREADS, .needed = TIMING, .follow = true};
    uint64_t seed = 3;
    int rows = 0;
    for (int written = 0; written < 1000;) {
        ReadResult result;
        while ((result = run_reader_next(&reader, &reason)) == READ_ROW) {
            ck_assert_int_eq(reader.cells[THREADS_UPTIME_MS].number, (rows++ / 3 + 1) * 1000);
        }
        ck_assert_int_eq(result, READ_END);
        ck_assert_int_eq(rows, 3 * written);
        /* Few enough that keep removes no part unread. */
        int more = (int)test_random(&seed, written < 150 ? 60 : 4);
        write_seconds(report, written + 1, written + more);
        written += more;
    }
    run_reader_close(&reader);
    report_close(report, NULL);
}
END_TEST

/* "name=CPU in ms " for each line. */
static const char *shown(Live *live, Selection selection) {
    static char text[1000];
    ck_assert_msg(live_update(live, &reason), "%s", reason.text);
    size_t count = 0;
    const Line **lines = live_select(live, &selection, &count);
    text[0] = '\0';
    for (size_t i = 0, used = 0; i < count; i++) {
        used += snprintf(text + used, sizeof text - used, "%s=%d ", lines[i]->name,
                         (int)(lines[i]->cpu_ns / NS_PER_MS));
    }
    free(lines);
    return text;
}

START_TEST(live_lines_follow_the_latest_complete_dump) {
    Report *report = open_report("");
    Live live;
    ck_assert(live_open(&live, open_run(), &reason));
    ck_assert_str_eq(shown(&live, (Selection){0}), "");
    write_seconds(report, 1, 2);
    FILE *ahead = fopen("cpuwarden/latest/threads.csv", "a");
    fputs("2027-01-15T08:00:03.000Z,3000,1000000000,3,103,batch,batch,,app,x,runnable,7000000,1,0,,"
          ",,0,0\n",
          ahead);
    fclose(ahead);
    ck_assert_str_eq(shown(&live, (Selection){0}), "batch=250 web-1=200 web-2=150 ");
    ck_assert_str_eq(shown(&live, (Selection){.view = VIEW_POOLS}), "web=350 batch=250 ");
    ck_assert_str_eq(shown(&live, (Selection){.filter = "WEB"}), "web-1=200 web-2=150 ");

    ThreadRow rows[] = {thread_row(2, "web-2", 90 * NS_PER_MS), thread_row(3, "batch", NS_PER_MS)};
    rows[0].state = "ended";
    write_threads(report, 3, rows, 2);
    ck_assert_str_eq(shown(&live, (Selection){.sort = SORT_NAME}), "batch=8 web-1=0 web-2=90 ");
    write_threads(report, 4, NULL, 0);
    ck_assert_str_eq(shown(&live, (Selection){0}), "web-1=0 batch=0 ");
    live_close(&live);
    report_close(report, NULL);
}
END_TEST

START_TEST(pid_leads_to_the_open_folder) {
    ck_assert_int_eq(run_open_pid("self", &reason), -1);
    assert_has(reason.text, "writes no run folder");
    Report *report = open_report("out=elsewhere");
    Facts facts;
    ck_assert(run_read_facts(run_open_pid("self", &reason), &facts, &reason));
    ck_assert_str_eq(run_fact(&facts, "collector"), "G1");
    report_close(report, NULL);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("views");
    TCase *tests = scratch_case(suite);
    tcase_add_test(tests, sums_span_all_parts);
    tcase_add_test(tests, removed_parts_are_noted_and_do_not_shrink_shares);
    tcase_add_test(tests, lost_files_are_noted);
    tcase_add_loop_test(tests, bounds_of_each_type_choose_the_same_dumps, 0, 3);
    tcase_add_test(tests, refusals_say_what_to_change);
    tcase_add_loop_test(tests, verdict_follows_the_figures, 0, 5);
    tcase_add_test(tests, following_loses_no_row_to_rotation);
    tcase_add_test(tests, live_lines_follow_the_latest_complete_dump);
    tcase_add_test(tests, pid_leads_to_the_open_folder);
    return suite;
}
