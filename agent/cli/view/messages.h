/* The command-line handling that `top` and `report` share. */
#ifndef CPUWARDEN_VIEW_MESSAGES_H
#define CPUWARDEN_VIEW_MESSAGES_H

#include "../../config/words.h"

/* For getopt_long's '?' and ':'. Always false. */
bool refuse_option(int option, char **argv, Reason *reason);

/* The one argument after the options, or the default `out` folder. */
bool take_target(int argc, char **argv, const char **target, Reason *reason);

/* These print the reason for a failure, and give the exit status. */
int usage_status(const char *subcommand, const Reason *reason);
int exit_status(bool succeeded, const Reason *reason);

#endif
