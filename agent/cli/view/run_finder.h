/* From what the user typed to a run folder. */
#ifndef CPUWARDEN_VIEW_RUN_FINDER_H
#define CPUWARDEN_VIEW_RUN_FINDER_H

#include "../../config/words.h"

/* Both return a descriptor of the folder, which the caller closes, or -1. A path may be the run
 * folder, a file in it, or the `out` folder above it, which stands for its latest run. */
int run_open_path(const char *path, Reason *reason);
int run_open_pid(const char *pid, Reason *reason);

#endif
