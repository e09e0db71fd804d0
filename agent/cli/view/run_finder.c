#include "run_finder.h"

#include "display.h"
#include "run_reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_folder(int dir_fd, const char *path) {
    return openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_if_run(int dir_fd, const char *path) {
    int fd = open_folder(dir_fd, path);
    if (fd >= 0 && run_table_bytes(fd, TABLE_JVM) == 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Copies and archives often lose the `latest` link, but names sort by time. */
static int open_newest_run(int out_fd) {
    int fd = open_if_run(out_fd, "latest");
    struct dirent **entries = NULL;
    for (int i = fd < 0 ? scandirat(out_fd, ".", &entries, NULL, versionsort) : 0; i-- > 0;) {
        if (fd < 0 && char_is_digit(entries[i]->d_name[0])) {
            fd = open_if_run(out_fd, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free(entries);
    return fd;
}

int run_open_path(const char *path, Reason *reason) {
    int dir_fd = open_folder(AT_FDCWD, path);
    const char *dot = strrchr(path, '.');
    if (dir_fd < 0 && errno == ENOTDIR && dot != NULL && strcmp(dot, ".csv") == 0) {
        char copy[PATH_MAX];
        snprintf(copy, sizeof copy, "%s", path);
        dir_fd = open_folder(AT_FDCWD, dirname(copy));
    }
    if (dir_fd < 0) {
        refuse(reason, "cannot open the folder '%.160s': %s", display_name(path).text,
               strerror(errno));
        return -1;
    }
    int fd = open_if_run(dir_fd, ".");
    fd = fd >= 0 ? fd : open_newest_run(dir_fd);
    close(dir_fd);
    if (fd < 0) {
        refuse(reason, "no run in '%.160s': there is no jvm.csv, and no run folder that has one",
               display_name(path).text);
    }
    return fd;
}

/* The agent holds its folder open. The descriptor leads there even from outside a container. */
int run_open_pid(const char *pid, Reason *reason) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/fd", pid);
    DIR *descriptors = opendir(path);
    if (descriptors == NULL) {
        refuse(reason, "cannot look at process %s: %s", pid,
               strerror(errno == ENOENT ? ESRCH : errno));
        return -1;
    }
    int fd = -1;
    for (const struct dirent *entry; fd < 0 && (entry = readdir(descriptors)) != NULL;) {
        fd = open_if_run(dirfd(descriptors), entry->d_name);
    }
    closedir(descriptors);
    if (fd < 0) {
        refuse(reason,
               "process %s writes no run folder: it has no agent, or out=none; "
               "try: cpuwarden attach %s",
               pid, pid);
    }
    return fd;
}
