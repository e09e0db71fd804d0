/* The process that `attach` aims at, as /proc describes it. */
#ifndef CPUWARDEN_CLI_ATTACH_TARGET_H
#define CPUWARDEN_CLI_ATTACH_TARGET_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    int pid;
    uid_t user;
    char root[32];               /* our path to its root folder, which a container changes */
    char loaded_agent[PATH_MAX]; /* empty if it has none */
} AttachTarget;

/* False, after a message, unless the process is a JVM that can safely be asked to attach. */
bool attach_target_inspect(int pid, AttachTarget *target);

#endif
