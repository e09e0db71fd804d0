/* Writing files from inside someone else's process. Calls return 0 or an errno value. */
#ifndef CPUWARDEN_REPORT_DISK_H
#define CPUWARDEN_REPORT_DISK_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Errors of our own, as errno values that the calls here give for no other reason. */
enum { ERROR_PAST_KEEP = ENOBUFS, ERROR_NOT_REGULAR = EEXIST };

/* Text that is printed to memory and then written in one piece. */
typedef struct {
    FILE *stream;
    char *bytes;
    size_t length;
} Draft;

bool draft_open(Draft *draft);

/* Whether all the text found memory. Either way the caller then frees `bytes`. */
bool draft_finish(Draft *draft);

/* Between these two, a closed pipe or a file size limit is an error and not a signal. The JVM
 * ignores both signals, but only once it has started. */
sigset_t disk_hold_signals(void);
void disk_release_signals(const sigset_t *previous);

int disk_write(int fd, const char *bytes, size_t length);

/* Readers see the old file or the new one, whole. Only a regular file is replaced. */
int disk_replace(int dir_fd, const char *path, const char *bytes, size_t length);

/* Makes the folder and its parents. */
int disk_make_folders(const char *path);

typedef enum { OUTPUT_FOLDER, OUTPUT_PROMETHEUS, OUTPUT_SUMMARY, OUTPUT_COUNT } Output;

typedef struct {
    bool about_output[OUTPUT_COUNT];
    bool about_disk;
} Warnings;

/* Warns of a non-zero `error` once for each output, and once in all for a full or read-only disk.
 */
void disk_warn(Warnings *given, Output output, const char *path, int error);

#endif
