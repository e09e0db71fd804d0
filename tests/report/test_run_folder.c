#include "fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define RUN "cpuwarden/latest/"

typedef struct {
    size_t count;
    int64_t bytes;
    int rows;
} Found;

static Found find(const char *pattern) {
    Found found = {0};
    glob_t paths = {0};
    glob(pattern, 0, NULL, &paths);
    for (; found.count < paths.gl_pathc; found.count++) {
        struct stat status;
        ck_assert_int_eq(stat(paths.gl_pathv[found.count], &status), 0);
        found.bytes += status.st_size;
        if (S_ISREG(status.st_mode)) {
            found.rows += count_of(read_file(paths.gl_pathv[found.count]), "\n2027-");
        }
    }
    globfree(&paths);
    return found;
}

static void write_busy_dump(Report *report, int number) {
    ThreadRow rows[20];
    for (int i = 0; i < COUNT_OF(rows); i++) {
        rows[i] = thread_row(i, "worker-1", NS_PER_MS);
    }
    write_threads(report, number, rows, COUNT_OF(rows));
}

START_TEST(files_have_the_documented_text) {
    Report *report = open_report("counters=task-clock+page-faults");
    ThreadRow threads[] = {thread_row(1, "job-12", 125 * NS_PER_MS), thread_row(2, "b", 0)};
    threads[0].group = "main";
    threads[0].account = "jobs/job-12";
    threads[0].counters = (int64_t[]){77, UNKNOWN};
    BudgetRow budget = budget_row(1, "jobs/job-12", 125 * NS_PER_MS);
    budget.rate_ppm = 250000;
    budget.refill_ns = NO_LIMIT;
    EventRow event = exceeded_event(1, "jobs/job-12");
    Snapshot dump = dump_at(1);
    report_write(report,
                 &(Snapshot){dump.at, NS_PER_S, dump.jvm, threads, 2, &budget, 1, &event, 1});
    report_add_fact(report, (RunFact){"cores", "2"});

    ck_assert_str_eq(
        read_file(RUN "jvm.csv"),
        "time,uptime_ms,interval_ns,process_cpu_ns,app_cpu_ns,gc_cpu_ns,jit_cpu_ns,vm_cpu_ns,"
        "agent_cpu_ns,other_cpu_ns,app_wall_ns,gc_pause_ns,gc_pauses,gc_pause_max_ns,threads,"
        "gc_cpu_pct,gc_pause_pct,container_throttled_ns\n"
        "2027-01-15T08:00:01.000Z,1000,1000000000,1000000000,600000000,250000000,100000000,"
        "30000000,5000000,15000000,960000000,40000000,2,30000000,7,25.00,4.00,\n");
    ck_assert_str_eq(
        read_file(RUN "threads.csv"),
        "time,uptime_ms,interval_ns,thread_id,os_tid,name,pool,group,kind,account,state,cpu_ns,"
        "cpu_total_ns,cpu_pct,user_ns,system_ns,runqueue_ns,throttled_ns,alloc_bytes,task-clock,"
        "page-faults\n"
        "2027-01-15T08:00:01.000Z,1000,1000000000,1,101,job-12,job,main,app,jobs/job-12,runnable,"
        "125000000,125000000,12.50,,,,0,1024,77,\n"
        "2027-01-15T08:00:01.000Z,1000,1000000000,2,102,b,b,,app,,runnable,0,0,0.00,,,,0,1024,,\n");
    ck_assert_str_eq(
        read_file(RUN "budgets.csv"),
        "time,uptime_ms,interval_ns,account_id,account,state,threads,cpu_ns,cpu_total_ns,"
        "cpu_limit_ns,cpu_pct,throttled_ns,alloc_bytes,rate_limit_pct,refill_ns\n"
        "2027-01-15T08:00:01.000Z,1000,1000000000,1,jobs/job-12,active,1,125000000,125000000,"
        "2000000000,12.50,0,,25.00,\n");
    ck_assert_str_eq(
        read_file(RUN "events.csv"),
        "time,uptime_ms,event,action,account_id,account,thread_id,name,limit,allowed,used,detail\n"
        "2027-01-15T08:00:01.000Z,1000,exceeded,stop,1,jobs/job-12,,,cpu,5,6,"
        "\"at A.b(A.java:1)\nat A.c(A.java:2)\"\n");
    const char *facts = read_file(RUN "run.csv");
    assert_has(facts, "key,value\nformat,1\n");
    assert_has(facts, "\ncollector,G1\ncores,2\n");
    report_close(report, NULL);
}
END_TEST

START_TEST(runs_with_one_pid_and_time_do_not_collide) {
    Report *first = open_report("");
    Report *later = open_report("");
    write_busy_dump(first, 1);
    ck_assert_uint_eq(find("cpuwarden/20270115T080000Z-*").count, 2);
    ck_assert_int_eq(find("cpuwarden/2*/threads.csv").rows, 20);
    ck_assert_int_eq(find(RUN "threads.csv").rows, 0);
    ck_assert_uint_eq(find(RUN "*").count, 5);
    report_close(first, NULL);
    report_close(later, NULL);
}
END_TEST

START_TEST(out_expands_the_host_and_spares_a_file_named_latest) {
    struct utsname host;
    uname(&host);
    report_close(open_report("out=a/%h/b"), NULL);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "a/%s/b/latest/run.csv", host.nodename);
    ck_assert_uint_eq(find(path).count, 1);
    write_file("latest", "mine");
    report_close(open_report("out=."), NULL);
    ck_assert_str_eq(read_file("latest"), "mine");
}
END_TEST

START_TEST(descriptors_are_private_and_given_back) {
    int first_free = dup(0);
    close(first_free);
    Report *report = open_report("");
    int opened = 0;
    for (int fd = first_free; fd < first_free + 8; fd++) {
        opened += fcntl(fd, F_GETFD) == FD_CLOEXEC;
    }
    ck_assert_int_ge(opened, 5);
    report_close(report, NULL);
    ck_assert_int_eq(dup(0), first_free);
}
END_TEST

START_TEST(keep_bounds_all_files_at_every_dump) {
    static const int keep_kib[] = {4, 16, 100};
    char options[32];
    snprintf(options, sizeof options, "keep=%dKiB", keep_kib[_i]);
    Report *report = open_report(options);
    StackRow stacks[500];
    for (int i = 0; i < COUNT_OF(stacks); i++) {
        static const char *const frames[] = {"some.Class.method", "java.lang.Thread.run"};
        stacks[i] = (StackRow){NULL, frames, 2, NS_PER_MS, 1};
    }
    for (int number = 1; number <= 300; number++) {
        write_busy_dump(report, number);
        report_write_stacks(report, stacks, COUNT_OF(stacks));
        ck_assert_int_le(find(RUN "*").bytes, keep_kib[_i] * 1024);
    }
    ck_assert_str_eq(read_file("stderr"), "");
    assert_has(read_file(RUN "jvm.csv"), "Z,300000,");
    assert_has(read_file(RUN "threads.csv"), "time,uptime_ms");
    report_close(report, NULL);
}
END_TEST

START_TEST(threads_parts_go_first_and_an_event_says_so) {
    Report *report = open_report("keep=128KiB");
    int number = 0;
    while (number < 20) {
        write_busy_dump(report, ++number);
    }
    ck_assert_int_eq(find(RUN "threads*.csv").rows, 20 * 20);
    assert_has(read_file(RUN "events.csv"), ",rotated,,,,,,,,,threads.csv became threads.1.csv\n");
    while (number < 200) {
        write_busy_dump(report, ++number);
    }
    ck_assert_uint_eq(find(RUN "threads.1.csv").count, 0);
    ck_assert_uint_eq(find(RUN "jvm.1.csv").count, 1);
    ck_assert_int_eq(find(RUN "jvm*.csv").rows, 200);
    assert_has(read_file(RUN "events.csv"), "removed the parts up to threads.1.csv");
    report_close(report, NULL);
}
END_TEST

/* A file size limit takes part of a write as a full disk does, and raises SIGXFSZ too. */
START_TEST(full_disk_warns_once_tears_no_row_and_recovers) {
    Report *report = open_report("prometheus=m.prom");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1500, limit.rlim_max});
    for (int number = 1; number <= 3; number++) {
        write_busy_dump(report, number);
    }
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(count_of(read_file("stderr"), "\n"), 1);
    ck_assert_str_eq(strchr(read_file(RUN "threads.csv"), '\n'), "\n");
    ck_assert_uint_eq(find("m.prom*").count, 0);

    write_busy_dump(report, 4);
    ck_assert_int_eq(find(RUN "threads.csv").rows, 20);
    assert_has(read_file(RUN "events.csv"), "error,,,,,,,,,60 earlier rows could not be written\n");
    report_close(report, NULL);
}
END_TEST

START_TEST(folder_that_cannot_be_made_is_tried_again) {
    write_file("cpuwarden", "in the way");
    Report *report = open_report("");
    write_busy_dump(report, 1);
    ck_assert_int_eq(count_of(read_file("stderr"), "cpuwarden: cannot write cpuwarden: "), 1);
    unlink("cpuwarden");
    write_busy_dump(report, 2);
    ck_assert_int_eq(find(RUN "threads.csv").rows, 20);
    assert_has(read_file(RUN "run.csv"), "collector,G1");
    report_close(report, NULL);
}
END_TEST

START_TEST(methods_rank_by_account_and_count_recursion_once) {
    Report *report = open_report("methods");
    const StackRow stacks[] = {
        {"b;c", (const char *[]){"A.leaf", "A.main"}, 2, 100 * NS_PER_MS, 10},
        {NULL, (const char *[]){"A.leaf", "A.leaf", "A.main"}, 3, 200 * NS_PER_MS, 20},
        {NULL, (const char *[]){"A.leaf", "A.main"}, 2, 100 * NS_PER_MS + 4000, 10},
        {NULL, (const char *[]){"A.wait"}, 1, 0, 0},
    };
    report_write_stacks(report, stacks, 1);
    report_write_stacks(report, stacks, COUNT_OF(stacks));
    report_close(report, NULL);
    ck_assert_str_eq(read_file(RUN "methods.csv"),
                     "rank,self_pct,accum_pct,self_cpu_ns,total_cpu_ns,samples,account,method\n"
                     "1,75.00,75.00,300004000,300004000,30,,A.leaf\n"
                     "2,25.00,100.00,100000000,100000000,10,\"b;c\",A.leaf\n"
                     "3,0.00,100.00,0,300004000,0,,A.main\n"
                     "4,0.00,100.00,0,100000000,0,\"b;c\",A.main\n");
    ck_assert_str_eq(read_file(RUN "stacks.collapsed"), "A.main;A.leaf;A.leaf 200000\n"
                                                        "A.main;A.leaf 100004\n"
                                                        "[b_c];A.main;A.leaf 100000\n");
    assert_has(read_file("stderr"), "25.0%  A.leaf  [b;c]\n");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("run folder");
    TCase *tests = scratch_case(suite);
    tcase_add_test(tests, files_have_the_documented_text);
    tcase_add_test(tests, runs_with_one_pid_and_time_do_not_collide);
    tcase_add_test(tests, out_expands_the_host_and_spares_a_file_named_latest);
    tcase_add_test(tests, descriptors_are_private_and_given_back);
    tcase_add_loop_test(tests, keep_bounds_all_files_at_every_dump, 0, 3);
    tcase_add_test(tests, threads_parts_go_first_and_an_event_says_so);
    tcase_add_test(tests, full_disk_warns_once_tears_no_row_and_recovers);
    tcase_add_test(tests, folder_that_cannot_be_made_is_tried_again);
    tcase_add_test(tests, methods_rank_by_account_and_count_recursion_once);
    return suite;
}
