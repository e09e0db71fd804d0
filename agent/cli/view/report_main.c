#include "view.h"

#include "../../config/quantity.h"
#include "cell_parse.h"
#include "messages.h"
#include "report_output.h"
#include "run_finder.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: cpuwarden report [DIR] [OPTION...]\n"
    "\n"
    "Says where a run's CPU went. DIR is a run folder, or an out= folder for its latest run;\n"
    "the default is ./cpuwarden.\n"
    "\n"
    "  -o, --output FILE  write one offline HTML page with charts; - is standard output\n"
    "      --csv          give the breakdown as CSV instead, one row for each step\n"
    "      --since TIME   leave out what came before\n"
    "      --until TIME   leave out what came after\n"
    "      --step SPAN    the time that one point or row covers, such as 10s or 1min\n"
    "\n"
    "TIME is 90s for that long after the JVM's start, -5min for that long before the last dump,\n"
    "or a time such as 2027-01-15T08:00:00Z (UTC unless it has an offset).\n";

typedef struct {
    const char *folder;
    const char *output; /* or NULL */
    bool csv;
    bool help;
    Query query;
} Request;

static bool parse_span(const char *option, const char *text, int64_t *ms, Reason *reason) {
    Reason cause;
    int64_t ns = 0;
    if (!quantity_parse(span_of(text), UNIT_NS, &ns, &cause)) {
        return refuse(reason, "%s '%.40s': %s", option, display_name(text).text, cause.text);
    }
    *ms = ns / NS_PER_MS;
    return true;
}

static bool parse_bound(const char *option, const char *text, Bound *bound, Reason *reason) {
    if (text[0] != '\0' && strpbrk(text + 1, "-:/") != NULL) {
        bound->type = BOUND_CLOCK;
        return cell_parse_time(text, &bound->ms) ||
               refuse(reason, "%s '%.40s': expected a time such as 2027-01-15T08:00:00Z", option,
                      display_name(text).text);
    }
    bound->type = text[0] == '-' ? BOUND_BEFORE_END : BOUND_AFTER_START;
    return parse_span(option, text + (text[0] == '-'), &bound->ms, reason);
}

static bool take_option(Request *request, int option, char **argv, Reason *reason) {
    Query *query = &request->query;
    switch (option) {
    case 'h':
        request->help = true;
        return true;
    case 'o':
        request->output = optarg;
        return true;
    case 'c':
        request->csv = true;
        return true;
    case 's':
        return parse_bound("--since", optarg, &query->since, reason);
    case 'u':
        return parse_bound("--until", optarg, &query->until, reason);
    case 'p':
        return parse_span("--step", optarg, &query->step_ms, reason) &&
               (query->step_ms > 0 || refuse(reason, "--step must be 1ms or more"));
    default:
        return refuse_option(option, argv, reason);
    }
}

static bool parse_request(Request *request, int argc, char **argv, Reason *reason) {
    static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"csv", no_argument, NULL, 'c'},
                                            {"since", required_argument, NULL, 's'},
                                            {"until", required_argument, NULL, 'u'},
                                            {"step", required_argument, NULL, 'p'},
                                            {0}};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, ":ho:", options, NULL)) != -1;) {
        if (!take_option(request, option, argv, reason)) {
            return false;
        }
    }
    request->query.charts = request->output != NULL && !request->csv;
    request->query.breakdown_only = request->csv;
    request->query.progress = isatty(STDERR_FILENO);
    if (request->query.step_ms > 0 && request->output == NULL && !request->csv) {
        return refuse(reason, "--step needs --csv or -o FILE.html");
    }
    return take_target(argc, argv, &request->folder, reason);
}

static bool write_output(const Request *request, Analysis *analysis, Reason *reason) {
    bool to_file = request->output != NULL && strcmp(request->output, "-") != 0;
    FILE *out = to_file ? fopen(request->output, "we") : stdout;
    bool written = out != NULL;
    if (written && request->csv) {
        written = report_print_csv(analysis, out);
        for (size_t i = 0; i < analysis->note_count; i++) {
            fprintf(stderr, "Note: %s\n", analysis->notes[i].text);
        }
    } else if (written && request->output != NULL) {
        report_print_page(analysis, out);
    } else if (written) {
        report_print_text(analysis, out);
    }
    if (out != NULL) {
        written &= !ferror(out);
        written &= (to_file ? fclose(out) : fflush(out)) == 0;
    }
    return written ||
           refuse(reason, "cannot write %.160s: %s",
                  to_file ? display_name(request->output).text : "the output", strerror(errno));
}

static bool run_report(const Request *request, Reason *reason) {
    int folder_fd = run_open_path(request->folder, reason);
    if (folder_fd < 0) {
        return false;
    }
    Analysis *analysis = analysis_read(folder_fd, &request->query, reason);
    close(folder_fd);
    if (analysis == NULL) {
        return false;
    }
    bool written = write_output(request, analysis, reason);
    analysis_free(analysis);
    return written;
}

int report_main(int argc, char **argv) {
    Request request = {0};
    Reason reason;
    if (!parse_request(&request, argc, argv, &reason)) {
        return usage_status("report", &reason);
    }
    if (request.help) {
        fputs(HELP, stdout);
        return EXIT_SUCCESS;
    }
    return exit_status(run_report(&request, &reason), &reason);
}
