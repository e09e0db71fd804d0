#include "run_folder.h"

#include "disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* The four logs, two sheets and a sheet's next version then fit in `keep` together. */
enum { PARTS_IN_KEEP = 8, MAX_NAME_ATTEMPTS = 10000 };

static const char *const SHEET_NAMES[SHEET_COUNT] = {"run.csv", "methods.csv", "stacks.collapsed"};

/* A path that is too long stays so, and fails when it is used. */
static void expand_host_name(char out[PATH_MAX], const char *pattern) {
    struct utsname host = {0};
    uname(&host);
    size_t used = 0;
    for (; *pattern != '\0' && used < PATH_MAX - 1; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'h') {
            size_t length = strnlen(host.nodename, PATH_MAX - 1 - used);
            memcpy(out + used, host.nodename, length);
            used += length;
            pattern++;
        } else {
            out[used++] = *pattern;
        }
    }
    out[used] = '\0';
}

bool run_folder_init(RunFolder *folder, const Config *config, int64_t start_unix_ms,
                     const Table *threads) {
    *folder =
        (RunFolder){.start_unix_ms = start_unix_ms, .fd = -1, .keep_bytes = config->keep_bytes};
    expand_host_name(folder->parent, config->out_dir);
    bool whole = true;
    for (int table = 0; table < LOG_COUNT; table++) {
        folder->logs[table].fd = -1;
        whole &= rows_add_header(&folder->logs[table].header,
                                 table == TABLE_THREADS ? threads : &TABLES[table]);
    }
    return whole;
}

/* mkdir settles who gets a name, also between containers whose JVMs have the same pid. */
static int claim_name(RunFolder *folder, int parent_fd) {
    time_t seconds = (time_t)(folder->start_unix_ms / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    char *name = folder->name;
    size_t length = strftime(name, sizeof folder->name, "%Y%m%dT%H%M%SZ", &utc);
    length += (size_t)snprintf(name + length, sizeof folder->name - length, "-%d", (int)getpid());
    for (int attempt = 2; mkdirat(parent_fd, name, 0777) != 0; attempt++) {
        if (errno != EEXIST || attempt > MAX_NAME_ATTEMPTS) {
            name[0] = '\0';
            return errno;
        }
        snprintf(name + length, sizeof folder->name - length, "-%d", attempt);
    }
    return 0;
}

/* The link is a convenience: a file system without links, or a user's own `latest`, is no error. */
static void link_latest(const RunFolder *folder, int parent_fd) {
    struct stat status;
    if (fstatat(parent_fd, "latest", &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISLNK(status.st_mode)) {
        return;
    }
    if (symlinkat(folder->name, folder->fd, "latest") == 0 &&
        renameat(folder->fd, "latest", parent_fd, "latest") != 0) {
        unlinkat(folder->fd, "latest", 0);
    }
}

static int open_folder(int dir_fd, const char *path) {
    return openat(dir_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int make_folder(RunFolder *folder) {
    int error = disk_make_folders(folder->parent);
    if (error != 0) {
        return error;
    }
    int parent_fd = open_folder(AT_FDCWD, folder->parent);
    if (parent_fd < 0) {
        return errno;
    }
    error = folder->name[0] == '\0' ? claim_name(folder, parent_fd) : 0;
    if (error == 0) {
        folder->fd = open_folder(parent_fd, folder->name);
        if (folder->fd < 0) {
            error = errno;
        } else {
            link_latest(folder, parent_fd);
        }
    }
    close(parent_fd);
    return error;
}

static bool remove_oldest_part(RunFolder *folder) {
    for (TableId table = 0; table < (TableId)LOG_COUNT; table++) {
        Rotation *rotation = &folder->logs[table].rotation;
        if (rotation->removed_parts < rotation->finished_parts) {
            FileName name = table_file_name(table, ++rotation->removed_parts);
            unlinkat(folder->fd, name.text, 0);
            return true;
        }
    }
    return false;
}

static int64_t file_bytes(const RunFolder *folder, TableId table, int64_t part) {
    struct stat status;
    FileName name = table_file_name(table, part);
    return fstatat(folder->fd, name.text, &status, 0) == 0 ? status.st_size : 0;
}

static int64_t unremovable_bytes(const RunFolder *folder) {
    int64_t bytes = 0;
    for (int sheet = 0; sheet < SHEET_COUNT; sheet++) {
        bytes += folder->sheet_bytes[sheet];
    }
    for (int table = 0; table < LOG_COUNT; table++) {
        bytes += folder->logs[table].size_bytes;
    }
    return bytes;
}

/* Asks the disk about the finished parts, since users may move them away. */
static int64_t measure_used_bytes(const RunFolder *folder) {
    int64_t bytes = unremovable_bytes(folder);
    for (TableId table = 0; table < (TableId)LOG_COUNT; table++) {
        const Rotation *rotation = &folder->logs[table].rotation;
        for (int64_t part = rotation->finished_parts; part > rotation->removed_parts; part--) {
            bytes += file_bytes(folder, table, part);
        }
    }
    return bytes;
}

static int make_room(RunFolder *folder, size_t length) {
    int64_t most_bytes = folder->keep_bytes - (int64_t)length;
    if (folder->used_bytes <= most_bytes) {
        return 0;
    }
    if (unremovable_bytes(folder) > most_bytes) {
        return ERROR_PAST_KEEP;
    }
    do {
        folder->used_bytes = measure_used_bytes(folder);
    } while (folder->used_bytes > most_bytes && remove_oldest_part(folder));
    return 0;
}

static int write_whole(RunFolder *folder, Log *log, const Rows *rows) {
    int error = make_room(folder, rows->length);
    if (error == 0) {
        error = disk_write(log->fd, rows->bytes, rows->length);
    }
    if (error != 0) {
        /* A full disk takes what still fits, which would leave half a row. */
        return ftruncate(log->fd, log->size_bytes) == 0 ? error : errno;
    }
    log->size_bytes += (int64_t)rows->length;
    folder->used_bytes += (int64_t)rows->length;
    return 0;
}

static int open_log(RunFolder *folder, TableId table) {
    Log *log = &folder->logs[table];
    if (log->fd < 0) {
        log->fd = openat(folder->fd, table_file_name(table, 0).text,
                         O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (log->fd < 0) {
            return errno;
        }
    }
    return log->size_bytes == 0 ? write_whole(folder, log, &log->header) : 0;
}

int run_folder_prepare(RunFolder *folder) {
    int error = folder->fd < 0 ? make_folder(folder) : 0;
    for (TableId table = 0; error == 0 && table < (TableId)LOG_COUNT; table++) {
        error = open_log(folder, table);
    }
    return error;
}

int64_t run_folder_part_bytes(const RunFolder *folder) {
    return folder->keep_bytes / PARTS_IN_KEEP;
}

static int finish_part(RunFolder *folder, TableId table) {
    Log *log = &folder->logs[table];
    FileName part = table_file_name(table, log->rotation.finished_parts + 1);
    if (renameat(folder->fd, table_file_name(table, 0).text, folder->fd, part.text) != 0 &&
        errno != ENOENT) {
        return errno;
    }
    log->rotation.finished_parts++;
    close(log->fd);
    log->fd = -1;
    log->size_bytes = 0;
    return 0;
}

int run_folder_append(RunFolder *folder, TableId table, const Rows *rows) {
    Log *log = &folder->logs[table];
    bool full = log->size_bytes > (int64_t)log->header.length &&
                log->size_bytes + (int64_t)rows->length > run_folder_part_bytes(folder);
    int error = full ? finish_part(folder, table) : 0;
    if (error == 0) {
        error = open_log(folder, table);
    }
    return error != 0 ? error : write_whole(folder, log, rows);
}

int run_folder_replace(RunFolder *folder, Sheet sheet, const char *bytes, size_t length) {
    int error = make_room(folder, length);
    if (error == 0) {
        error = disk_replace(folder->fd, SHEET_NAMES[sheet], bytes, length);
    }
    if (error == 0) {
        folder->used_bytes += (int64_t)length - folder->sheet_bytes[sheet];
        folder->sheet_bytes[sheet] = (int64_t)length;
    }
    return error;
}

void run_folder_close(RunFolder *folder) {
    for (int table = 0; table < LOG_COUNT; table++) {
        if (folder->logs[table].fd >= 0) {
            close(folder->logs[table].fd);
        }
        free(folder->logs[table].header.bytes);
    }
    if (folder->fd >= 0) {
        close(folder->fd);
    }
}
