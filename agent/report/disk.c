#include "disk.h"

#include "display.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool draft_open(Draft *draft) {
    *draft = (Draft){0};
    draft->stream = open_memstream(&draft->bytes, &draft->length);
    return draft->stream != NULL;
}

bool draft_finish(Draft *draft) {
    bool whole = !ferror(draft->stream);
    return fclose(draft->stream) == 0 && whole && draft->bytes != NULL;
}

static sigset_t write_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    return signals;
}

sigset_t disk_hold_signals(void) {
    sigset_t signals = write_signals();
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &signals, &previous);
    return previous;
}

void disk_release_signals(const sigset_t *previous) {
    sigset_t signals = write_signals();
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

int disk_write(int fd, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(fd, bytes, length);
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return written == 0 ? EIO : errno;
        }
    }
    return 0;
}

int disk_replace(int dir_fd, const char *path, const char *bytes, size_t length) {
    struct stat status;
    if (fstatat(dir_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status.st_mode)) {
        return S_ISDIR(status.st_mode) ? EISDIR : ERROR_NOT_REGULAR;
    }
    /* Not mkstemp, whose files only their owner can read. Containers share pids, hence the time. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%s.%d-%ld.tmp", path, (int)getpid(),
                 (long)now.tv_nsec) >= (int)sizeof temporary) {
        return ENAMETOOLONG;
    }
    int fd = openat(dir_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        return errno;
    }
    int error = disk_write(fd, bytes, length);
    if (close(fd) != 0 && error == 0) {
        error = errno;
    }
    if (error == 0 && renameat(dir_fd, temporary, dir_fd, path) != 0) {
        error = errno;
    }
    if (error != 0) {
        unlinkat(dir_fd, temporary, 0);
    }
    return error;
}

int disk_make_folders(const char *path) {
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof prefix) {
        return ENAMETOOLONG;
    }
    for (size_t end = 1; end <= length; end++) {
        if (path[end] == '/' || path[end] == '\0') {
            memcpy(prefix, path, end);
            prefix[end] = '\0';
            if (mkdir(prefix, 0777) != 0 && errno != EEXIST) {
                return errno;
            }
        }
    }
    return 0;
}

static const char *describe(int error) {
    if (error == ERROR_PAST_KEEP) {
        return "a row is too long for so small a keep=";
    }
    return error == ERROR_NOT_REGULAR ? "not a regular file" : strerror(error);
}

void disk_warn(Warnings *given, Output output, const char *path, int error) {
    bool whole_disk = error == ENOSPC || error == EDQUOT || error == EROFS || error == EFBIG;
    if (error == 0 || given->about_output[output] || (whole_disk && given->about_disk)) {
        return;
    }
    given->about_output[output] = true;
    given->about_disk |= whole_disk;
    dprintf(STDERR_FILENO, "cpuwarden: cannot write %s: %s; the application and its limits go on\n",
            display_name(path).text, describe(error));
}
