#include "run_reader.h"

#include "display.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECENT_BYTES = 64 * 1024 * 1024 };

static DIR *list_folder(int folder_fd) {
    int fd = openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    if (fd >= 0 && listing == NULL) {
        close(fd);
    }
    return listing;
}

typedef struct {
    int64_t next; /* the lowest number above the given one, or 0 */
    int64_t last;
    int64_t bytes;
} Parts;

static Parts list_parts(int folder_fd, TableId table, int64_t after) {
    Parts parts = {0};
    DIR *listing = list_folder(folder_fd);
    if (listing == NULL) {
        return parts;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const char *dot = strchr(entry->d_name, '.');
        int64_t part = dot != NULL ? strtoll(dot + 1, NULL, 10) : 0;
        struct stat status;
        if (part >= 0 && strcmp(entry->d_name, table_file_name(table, part).text) == 0 &&
            fstatat(folder_fd, entry->d_name, &status, 0) == 0) {
            parts.bytes += status.st_size;
            parts.last = part > parts.last ? part : parts.last;
            parts.next = part > after && (parts.next == 0 || part < parts.next) ? part : parts.next;
        }
    }
    closedir(listing);
    return parts;
}

int64_t run_table_bytes(int folder_fd, TableId table) {
    return list_parts(folder_fd, table, 0).bytes;
}

typedef struct {
    int fd; /* -1 if the file is missing, or is the one being read */
    int error;
    int64_t part;
    int64_t passed; /* no part up to this one comes after it */
    struct stat status;
} NextFile;

static NextFile open_part(const RunReader *reader, int64_t part) {
    NextFile next = {.part = part, .passed = part};
    next.fd = openat(reader->folder_fd, table_file_name(reader->table, part).text,
                     O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (next.fd < 0) {
        next.error = errno == ENOENT ? 0 : errno;
    } else if (fstat(next.fd, &next.status) == 0 && reader->file != NULL &&
               next.status.st_ino == reader->file_status.st_ino) {
        close(next.fd);
        next.fd = -1;
    }
    return next;
}

/* The growing file is opened before the parts are listed, so that no rotation falls between. */
static NextFile find_next_file(const RunReader *reader) {
    NextFile growing = open_part(reader, 0);
    growing.passed = reader->part;
    for (int64_t part;
         (part = list_parts(reader->folder_fd, reader->table, growing.passed).next) != 0;
         growing.passed = part) {
        NextFile next = open_part(reader, part);
        if (next.fd >= 0 || next.error != 0) {
            if (growing.fd >= 0) {
                close(growing.fd);
            }
            return next;
        }
    }
    return growing;
}

static bool has_next_file(const RunReader *reader) {
    NextFile next = find_next_file(reader);
    if (next.fd >= 0) {
        close(next.fd);
    }
    return next.fd >= 0 || next.error != 0;
}

/* READ_ROW if there was another file. */
static ReadResult advance(RunReader *reader, Reason *reason) {
    if (reader->follow && !reader->found) {
        int64_t last = list_parts(reader->folder_fd, reader->table, 0).last;
        reader->part = last > 0 ? last - 1 : 0;
    }
    NextFile next = find_next_file(reader);
    FileName name = table_file_name(reader->table, next.part);
    if (next.fd < 0 && next.error == 0) {
        return READ_END;
    }
    reader->starts_late |= !reader->found && next.part > 1;
    reader->found = true;
    reader->earlier_bytes = run_reader_bytes(reader);
    run_reader_close(reader);
    if (next.fd >= 0) {
        reader->file =
            table_reader_open(next.fd, name, reader->table, reader->needed, reader->optional);
    }
    if (reader->file == NULL) {
        refuse(reason, "cannot read %s: %s", name.text,
               strerror(next.fd < 0 ? next.error : ENOMEM));
        return READ_FAILED;
    }
    reader->file_status = next.status;
    reader->part = next.passed;
    reader->file_is_last = reader->follow;
    reader->file_finished = false;
    reader->fresh = true;
    return READ_ROW;
}

static ReadResult next_in_file(RunReader *reader, Reason *reason) {
    if (reader->file == NULL || reader->file_finished) {
        return READ_END;
    }
    ReadResult result = table_reader_next(reader->file, reader->cells, reason);
    if (result == READ_END && reader->file_is_last && has_next_file(reader)) {
        /* Rows may have come between that end and the rotation. */
        reader->file_is_last = false;
        result = table_reader_next(reader->file, reader->cells, reason);
    }
    if (result == READ_END && !reader->file_is_last) {
        reader->file_finished = true;
        result = table_reader_finish(reader->file, reader->cells, &reader->cut, reason);
    }
    if (result == READ_ROW && reader->follow && reader->fresh) {
        reader->fresh = false;
        table_reader_skip_to_last(reader->file, RECENT_BYTES);
    }
    return result;
}

ReadResult run_reader_next(RunReader *reader, Reason *reason) {
    for (;;) {
        ReadResult result = next_in_file(reader, reason);
        if (result != READ_END || reader->file_is_last) {
            return result;
        }
        result = advance(reader, reason);
        if (result != READ_ROW) {
            return result;
        }
    }
}

int64_t run_reader_bytes(const RunReader *reader) {
    return reader->earlier_bytes + (reader->file != NULL ? table_reader_offset(reader->file) : 0);
}

void run_reader_close(RunReader *reader) {
    table_reader_close(reader->file);
    reader->file = NULL;
}

void copy_text(char *out, size_t out_bytes, const Cell *cell) {
    size_t length = utf8_prefix_length(cell->text, cell->length, out_bytes - 1);
    memcpy(out, cell->text, length);
    out[length] = '\0';
}

static size_t find_fact(const Facts *facts, const char *key) {
    size_t i = 0;
    while (i < facts->count && strcmp(facts->items[i].key, key) != 0) {
        i++;
    }
    return i;
}

const char *run_fact(const Facts *facts, const char *key) {
    size_t i = find_fact(facts, key);
    return i < facts->count ? facts->items[i].value : "";
}

bool run_read_facts(int folder_fd, Facts *facts, Reason *reason) {
    RunReader reader = {.folder_fd = folder_fd,
                        .table = TABLE_RUN,
                        .needed = COLUMN_BIT(RUN_KEY) | COLUMN_BIT(RUN_VALUE)};
    facts->count = 0;
    ReadResult result;
    while ((result = run_reader_next(&reader, reason)) == READ_ROW) {
        size_t i = find_fact(facts, reader.cells[RUN_KEY].text);
        if (i < MAX_FACTS) {
            copy_text(facts->items[i].key, sizeof facts->items[i].key, &reader.cells[RUN_KEY]);
            copy_text(facts->items[i].value, FACT_BYTES, &reader.cells[RUN_VALUE]);
            facts->count += i == facts->count;
        }
    }
    run_reader_close(&reader);
    const char *format = run_fact(facts, "format");
    if (result == READ_END && format[0] != '\0' && strcmp(format, FORMAT_VERSION) != 0) {
        return refuse(reason, "run.csv says format %.20s, and this command reads format %s",
                      display_name(format).text, FORMAT_VERSION);
    }
    return result == READ_END;
}
