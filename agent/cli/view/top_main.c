#include "view.h"

#include "messages.h"
#include "run_finder.h"
#include "top_text.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: cpuwarden top [PID|DIR] [OPTION...]\n"
    "\n"
    "Shows a run's latest dump, and follows it. DIR is a run folder, or an out= folder for its\n"
    "latest run; the default is ./cpuwarden.\n"
    "\n"
    "      --view threads|pools|accounts\n"
    "      --sort cpu|total|alloc|name\n"
    "      --filter TEXT  only names and accounts that contain it, or that kind or state\n"
    "      --once         print plain text and exit, as when the output is not a terminal\n"
    "\n"
    "Keys: t, p, a or Tab for the view, s to sort, / to filter, Esc to clear that, q to quit.\n";

typedef struct {
    const char *target;
    Selection selection;
    bool one_view;
    bool once;
    bool help;
} Request;

/* -1 if the word is none of them. */
static int choose(const char *option, const char *const *names, int count, Reason *reason) {
    Nearest nearest = {.typed = span_of(optarg)};
    for (int i = 0; i < count; i++) {
        if (span_is(nearest.typed, names[i])) {
            return i;
        }
        nearest_offer(&nearest, names[i]);
    }
    refuse(reason, "%s '%.40s' is unknown; did you mean %s?", option, display_name(optarg).text,
           nearest.word);
    return -1;
}

static bool take_option(Request *request, int option, char **argv, Reason *reason) {
    Selection *selection = &request->selection;
    int choice = 0;
    switch (option) {
    case 'h':
        request->help = true;
        return true;
    case '1':
        request->once = true;
        return true;
    case 'f':
        return snprintf(selection->filter, sizeof selection->filter, "%s", optarg) <
                   (int)sizeof selection->filter ||
               refuse(reason, "--filter takes at most %zu bytes", sizeof selection->filter - 1);
    case 'v':
        choice = choose("--view", VIEW_NAMES, VIEW_COUNT, reason);
        selection->view = (View)choice;
        request->one_view = true;
        return choice >= 0;
    case 's':
        choice = choose("--sort", SORT_NAMES, SORT_COUNT, reason);
        selection->sort = (Sort)choice;
        return choice >= 0;
    default:
        return refuse_option(option, argv, reason);
    }
}

static bool parse_request(Request *request, int argc, char **argv, Reason *reason) {
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},         {"once", no_argument, NULL, '1'},
        {"view", required_argument, NULL, 'v'},   {"sort", required_argument, NULL, 's'},
        {"filter", required_argument, NULL, 'f'}, {0}};
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (!take_option(request, option, argv, reason)) {
            return false;
        }
    }
    return take_target(argc, argv, &request->target, reason);
}

static bool print_view(const Live *live, const Selection *selection, bool even_if_empty) {
    size_t count = 0;
    const Line **lines = live_select(live, selection, &count);
    if (count > 0 || even_if_empty) {
        printf("\n%s\n", top_heading(selection->view, false).text);
    }
    for (size_t i = 0; i < count; i++) {
        puts(top_line(live, selection->view, false, lines[i]).text);
    }
    bool selected = lines != NULL;
    free(lines);
    return selected;
}

static bool print_once(Live *live, const Request *request, Reason *reason) {
    if (!live_update(live, reason)) {
        return false;
    }
    if (live->at.uptime_ms == UNKNOWN) {
        return refuse(reason, NO_DUMP_YET);
    }
    puts(top_title(live).text);
    for (int part = 0; part < PART_COUNT; part++) {
        fputs(top_part(live, part).text, stdout);
    }
    printf("\n%s\n", top_totals(live).text);
    bool printed = true;
    Selection selection = request->selection;
    for (selection.view = 0; selection.view < VIEW_COUNT; selection.view++) {
        if (!request->one_view || selection.view == request->selection.view) {
            printed &= print_view(live, &selection, request->one_view);
        }
    }
    return (printed && fflush(stdout) == 0 && !ferror(stdout)) ||
           refuse(reason, "cannot write the output: %s", strerror(errno));
}

static bool run_top(const Request *request, Reason *reason) {
    const char *target = request->target;
    size_t digits = strspn(target, "0123456789");
    bool is_pid = digits > 0 && digits <= 10 && target[digits] == '\0';
    int folder_fd = is_pid ? run_open_pid(target, reason) : run_open_path(target, reason);
    if (folder_fd < 0) {
        return false;
    }
    bool plain = request->once || !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
    Live live;
    bool shown = live_open(&live, folder_fd, reason) &&
                 (plain ? print_once(&live, request, reason)
                        : top_run_screen(&live, request->selection, reason));
    live_close(&live);
    close(folder_fd);
    return shown;
}

int top_main(int argc, char **argv) {
    Request request = {0};
    Reason reason;
    if (!parse_request(&request, argc, argv, &reason)) {
        return usage_status("top", &reason);
    }
    if (request.help) {
        fputs(HELP, stdout);
        return EXIT_SUCCESS;
    }
    return exit_status(run_top(&request, &reason), &reason);
}
