/* The subcommands that read a run folder.
 *
 * Each takes the subcommand's name as argv[0], prints its own messages, and returns the exit
 * status: 0, 1 for a failure, or 2 for wrong usage. */
#ifndef CPUWARDEN_VIEW_H
#define CPUWARDEN_VIEW_H

int top_main(int argc, char **argv);
int report_main(int argc, char **argv);

#endif
