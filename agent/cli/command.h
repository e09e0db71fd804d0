/* What the subcommands share. The command is single-threaded, and may exit on a fatal error. */
#ifndef CPUWARDEN_CLI_COMMAND_H
#define CPUWARDEN_CLI_COMMAND_H

#include "config.h"

#include <stdlib.h>

#define AGENT_FILE "libcpuwarden.so"

enum { EXIT_USAGE = 2 };

/* Each takes its own name in argv[0], and returns the exit status. */
int run_main(int argc, char **argv);
int attach_main(int argc, char **argv);
int check_main(int argc, char **argv);

/* Prints one line on stderr, and returns `status`. */
int command_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A string that the caller frees. Exits when out of memory. */
char *command_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns its argument, or exits if that is NULL. */
void *command_allocated(void *memory);

/* The words as one option string, which the caller frees. */
char *command_join_options(int count, char **words);
/* Returns NULL, with the exit status, when nothing is left to do: the options were bad or asked
 * for help or the version, and that has been printed. */
Config *command_parse_options(const char *options, int *status);
void command_print_version(void);

/* The agent's absolute path, which the caller frees, or NULL after a message. */
char *command_find_agent(void);

static inline void command_free_string(char **string) {
    free(*string);
}
#define AUTO_FREE __attribute__((cleanup(command_free_string)))

#endif
