#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse_errno(Reason *reason) {
    return refuse(reason, "cannot read the file: %s", strerror(errno));
}

static bool check_encoding(Span text, Reason *reason) {
    if (span_starts_with(text, "\xFF\xFE") || span_starts_with(text, "\xFE\xFF") ||
        memchr(text.start, '\0', text.length) != NULL) {
        return refuse(reason, "the file is UTF-16 or binary; save it as UTF-8");
    }
    return true;
}

/* Reads to the end rather than to st_size, so that a file that grows is never cut short. */
static bool read_all(int fd, char *buffer, size_t max_bytes, size_t *length, Reason *reason) {
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return refuse_errno(reason);
    }
    if (!S_ISREG(status.st_mode)) {
        return refuse(reason, "it is not a regular file");
    }
    for (*length = 0; *length <= max_bytes;) {
        ssize_t got = read(fd, buffer + *length, max_bytes + 1 - *length);
        if (got == 0) {
            return check_encoding((Span){buffer, *length}, reason);
        }
        if (got > 0) {
            *length += (size_t)got;
        } else if (errno != EINTR) {
            return refuse_errno(reason);
        }
    }
    return refuse(reason, "the config files exceed the limit of 1 MiB");
}

char *source_read(const char *path, size_t max_bytes, size_t *length, Reason *reason) {
    /* Without O_NONBLOCK, opening a FIFO would hang the JVM. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        refuse_errno(reason);
        return NULL;
    }
    char *buffer = malloc(max_bytes + 1);
    if (buffer == NULL) {
        refuse(reason, "out of memory");
    } else if (!read_all(fd, buffer, max_bytes, length, reason)) {
        free(buffer);
        buffer = NULL;
    }
    close(fd);
    return buffer;
}
