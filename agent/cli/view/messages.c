#include "messages.h"

#include "../command.h"
#include "display.h"

#include <getopt.h>

bool refuse_option(int option, char **argv, Reason *reason) {
    bool is_short =
        option == '?' && optopt != 0 && !span_starts_with(span_of(argv[optind - 1]), "--");
    Label typed = display_name(is_short ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
    return option == ':' ? refuse(reason, "%s needs a value", typed.text)
                         : refuse(reason, "unknown option %s", typed.text);
}

bool take_target(int argc, char **argv, const char **target, Reason *reason) {
    *target = optind < argc ? argv[optind] : "cpuwarden";
    return argc - optind <= 1 || refuse(reason, "one run at a time: '%.160s' is one too many",
                                        display_name(argv[optind + 1]).text);
}

int usage_status(const char *subcommand, const Reason *reason) {
    return command_fail(EXIT_USAGE, "%s; see cpuwarden %s --help", reason->text, subcommand);
}

int exit_status(bool succeeded, const Reason *reason) {
    return succeeded ? EXIT_SUCCESS : command_fail(EXIT_FAILURE, "%s", reason->text);
}
