/* Preloaded into a child JVM, this spoils writes to CSV files for as long as the working folder has
 * a file named disk-stalled, disk-full or disk-read-only. It needs no privilege, unlike a mount. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_csv(int fd) {
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".csv") != NULL;
}

static bool exists(const char *name) {
    return access(name, F_OK) == 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
ssize_t write(int fd, const void *bytes, size_t length) {
    if (is_csv(fd)) {
        while (exists("disk-stalled")) {
            close(creat("writer-waits", 0600));
            usleep(5000);
        }
        if (exists("disk-full") || exists("disk-read-only")) {
            errno = exists("disk-full") ? ENOSPC : EROFS;
            return -1;
        }
    }
    return syscall(SYS_write, fd, bytes, length);
}
