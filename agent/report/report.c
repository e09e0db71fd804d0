#include "report.h"

#include "disk.h"
#include "prometheus.h"
#include "run_files.h"
#include "summary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PRINTED_UNMATCHED_RULES = 20 };

struct Report {
    RunFiles *files;    /* or NULL */
    char *summary_path; /* "stderr", a path or NULL */
    Summary summary;
    Metrics metrics; /* in use if it has a path */
    Breakdown breakdown;
    int64_t event_counts[EVENT_TYPE_COUNT];
    Warnings warnings;
};

static void free_report(Report *report) {
    if (report->files != NULL) {
        run_files_free(report->files);
    }
    summary_free(&report->summary);
    prometheus_free(&report->metrics);
    free(report->summary_path);
    free(report);
}

static void check_files(Report *report, int error) {
    disk_warn(&report->warnings, OUTPUT_FOLDER, report->files->folder.parent, error);
}

static void prepare_files(Report *report) {
    sigset_t signals = disk_hold_signals();
    check_files(report, run_files_prepare(report->files));
    disk_release_signals(&signals);
}

static void add_own_facts(RunFiles *files, const Config *config, Moment start) {
    char pid[16];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    char *options = config_format(config);
    run_files_add_fact(files, (RunFact){"format", FORMAT_VERSION});
    run_files_add_fact(files, (RunFact){"agent_version", CPUWARDEN_VERSION});
    run_files_add_fact(files, (RunFact){"pid", pid});
    run_files_add_fact(files, (RunFact){"start_time", display_time(start.unix_ms).text});
    run_files_add_fact(files, (RunFact){"options", options});
    free(options);
}

Report *report_open(const Config *config, Moment start, const RunFact *facts, size_t fact_count) {
    Report *report = calloc(1, sizeof *report);
    if (report == NULL) {
        return NULL;
    }
    report->breakdown.container_throttled_ns = UNKNOWN;
    summary_init(&report->summary);
    bool whole = true;
    if (config->summary != NULL) {
        report->summary_path = strdup(config->summary);
        whole &= report->summary_path != NULL;
    }
    if (config->prometheus_file != NULL) {
        whole &= prometheus_init(&report->metrics, config->prometheus_file, start);
    }
    if (config->out_dir != NULL) {
        report->files = run_files_new(config, start, report->event_counts);
        whole &= report->files != NULL;
    }
    if (!whole) {
        free_report(report);
        return NULL;
    }
    if (report->files != NULL) {
        add_own_facts(report->files, config, start);
        for (size_t i = 0; i < fact_count; i++) {
            run_files_add_fact(report->files, facts[i]);
        }
        prepare_files(report);
    }
    return report;
}

void report_add_fact(Report *report, RunFact fact) {
    if (report->files != NULL) {
        run_files_add_fact(report->files, fact);
        prepare_files(report);
    }
}

static void write_metrics(Report *report, bool running) {
    int error =
        prometheus_write(&report->metrics, &report->breakdown, report->event_counts, running);
    disk_warn(&report->warnings, OUTPUT_PROMETHEUS, report->metrics.path, error);
}

void report_write(Report *report, const Snapshot *snapshot) {
    Figure time = display_time(snapshot->at.unix_ms);
    Cell jvm_cells[JVM_COLUMN_COUNT];
    rows_jvm_cells(jvm_cells, time.text, snapshot);
    breakdown_add(&report->breakdown, jvm_cells);
    for (size_t i = 0; i < snapshot->event_count; i++) {
        report->event_counts[snapshot->events[i].type]++;
    }
    if (report->summary_path != NULL) {
        summary_add(&report->summary, snapshot);
    }
    sigset_t signals = disk_hold_signals();
    if (report->files != NULL) {
        check_files(report, run_files_write(report->files, snapshot, jvm_cells));
    }
    if (report->metrics.path != NULL) {
        prometheus_add(&report->metrics, snapshot);
        write_metrics(report, true);
    }
    disk_release_signals(&signals);
}

void report_write_stacks(Report *report, const StackRow *stacks, size_t stack_count) {
    Ranking ranking;
    bool ranked = ranking_build(&ranking, stacks, stack_count);
    if (ranked) {
        summary_set_methods(&report->summary, &ranking);
    }
    if (report->files != NULL) {
        sigset_t signals = disk_hold_signals();
        check_files(report,
                    ranked ? run_files_write_stacks(report->files, &ranking, stacks, stack_count)
                           : ENOMEM);
        disk_release_signals(&signals);
    }
    free(ranking.rows);
}

static void print_unmatched(const StringList *rules, FILE *out) {
    size_t count = rules != NULL ? rules->count : 0;
    for (size_t i = 0; i < count && i < PRINTED_UNMATCHED_RULES; i++) {
        fprintf(out, "cpuwarden: budget=%s matched nothing\n", display_name(rules->items[i]).text);
    }
    if (count > PRINTED_UNMATCHED_RULES) {
        fprintf(out, "cpuwarden: %zu more rules matched nothing\n",
                count - PRINTED_UNMATCHED_RULES);
    }
}

/* Appends, since the path may be /dev/stdout or a log that others write too. */
static int append_to(const char *path, const char *bytes, size_t length) {
    if (strcmp(path, "stderr") == 0) {
        return disk_write(STDERR_FILENO, bytes, length);
    }
    /* O_NONBLOCK: a named pipe with no reader must not hold up the exit. */
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0) {
        return errno;
    }
    int error = disk_write(fd, bytes, length);
    close(fd);
    return error;
}

/* Without `full`, only the unmatched rules. */
static void write_last_words(Report *report, const char *path, bool full,
                             const StringList *unmatched_rules) {
    Draft draft;
    int error = ENOMEM;
    if (draft_open(&draft)) {
        if (full) {
            summary_print(&report->summary, &report->breakdown, report->event_counts, draft.stream);
        }
        if (full && report->files != NULL && report->files->folder.fd >= 0) {
            const RunFolder *folder = &report->files->folder;
            fprintf(draft.stream, "Files: %s/%s\n", display_name(folder->parent).text,
                    folder->name);
        }
        print_unmatched(unmatched_rules, draft.stream);
        error = draft_finish(&draft) ? append_to(path, draft.bytes, draft.length) : ENOMEM;
        free(draft.bytes);
    }
    disk_warn(&report->warnings, OUTPUT_SUMMARY, path, error);
}

void report_close(Report *report, const StringList *unmatched_rules) {
    sigset_t signals = disk_hold_signals();
    if (report->metrics.path != NULL) {
        write_metrics(report, false);
    }
    const char *path = report->summary_path;
    if (path != NULL) {
        write_last_words(report, path, true, unmatched_rules);
    }
    /* A limit that never applied is worth a line on stderr whatever `summary` says. */
    if (path == NULL || strcmp(path, "stderr") != 0) {
        write_last_words(report, "stderr", false, unmatched_rules);
    }
    disk_release_signals(&signals);
    free_report(report);
}
