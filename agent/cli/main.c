/* The cpuwarden command: picks the subcommand. */
#include "../config/words.h"
#include "command.h"
#include "view.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *arguments;
    const char *summary;
    const char *details; /* NULL where the subcommand prints its own help */
} Subcommand;

static const Subcommand subcommands[] = {
    {"run", run_main, "[OPTIONS] -- java ...", "start a JVM with the agent",
     "Becomes the JVM, so signals and the exit status are the JVM's own. Any other program\n"
     "(mvn, a start script) gets JAVA_TOOL_OPTIONS, which reaches each JVM that it starts.\n"},
    {"attach", attach_main, "PID [OPTIONS]", "load into a running JVM, or change its rules",
     "Limits count from the attach. Attaching again replaces the rules; a rule that keeps its\n"
     "name keeps its spent totals. Needs jattach, and the JVM's user or root.\n"},
    {"top", top_main, "[PID|DIR]", "live view of threads, budgets and the breakdown", NULL},
    {"report", report_main, "[DIR] [-o FILE.html]", "text summary, or one offline page with charts",
     NULL},
    {"check", check_main, "OPTIONS", "explain options without starting a JVM",
     "Exits with 0 if the options are valid, and with 2 if not.\n"},
};

enum { SUBCOMMAND_COUNT = sizeof(subcommands) / sizeof(subcommands[0]) };

static void print_usage(FILE *out) {
    fputs("Per-thread CPU accounting and budgets for the JVM.\n\nUsage:\n", out);
    for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
        const Subcommand *subcommand = &subcommands[i];
        fprintf(out, "  cpuwarden %-6s %-22s %s\n", subcommand->name, subcommand->arguments,
                subcommand->summary);
    }
    fputs("  cpuwarden --help | --version\n\n"
          "Example:\n"
          "  cpuwarden run 'budget=jobs,thread=job-*,rate=25%,cpu=1min' -- java -jar app.jar\n\n"
          "`cpuwarden run --help` lists the OPTIONS. See also `man cpuwarden`.\n",
          out);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int start_subcommand(const Subcommand *subcommand, int argc, char **argv) {
    for (int i = 1; subcommand->details != NULL && i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (asks_for_help(argv[i])) {
            printf("Usage: cpuwarden %s %s\n\n%s\n", subcommand->name, subcommand->arguments,
                   subcommand->details);
            config_print_help(stdout);
            return EXIT_SUCCESS;
        }
    }
    return subcommand->main(argc, argv);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "version") == 0) {
        command_print_version();
        return EXIT_SUCCESS;
    }
    Nearest nearest = {.typed = span_of(argv[1])};
    for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
        if (strcmp(argv[1], subcommands[i].name) == 0) {
            return start_subcommand(&subcommands[i], argc - 1, argv + 1);
        }
        nearest_offer(&nearest, subcommands[i].name);
    }
    nearest_offer(&nearest, "--help");
    nearest_offer(&nearest, "--version");
    char shown[64];
    span_show(nearest.typed, shown, sizeof(shown));
    return command_fail(EXIT_USAGE, "unknown command \"%s\"; did you mean %s?", shown,
                        nearest.word);
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        return command_fail(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    }
    return status;
}
