/* libFuzzer target for the CSV reader and all that `top` and `report` work out from its rows.
 * From the top folder:
 *
 *   clang -g -O1 -D_GNU_SOURCE -Iinclude -fsanitize=fuzzer,address,undefined -o /tmp/fuzz_csv
 *       -fno-sanitize-recover=all tests/fuzz/fuzz_csv.c agent/config/words.c -lcsv
 *       agent/report/{columns,display,rows,tally}.c agent/cli/view/{analysis,cell_parse,live}.c
 *       agent/cli/view/{report_text,run_reader,table_reader,top_text}.c
 *   mkdir /tmp/corpus && /tmp/fuzz_csv -max_total_time=60 -max_len=2000 /tmp/corpus
 * tests/cli/format-1
 *
 * The input stands in for the file whose columns it seems to have, beside the fixture's others. */
#include "../../agent/cli/view/report_output.h"
#include "../../agent/cli/view/top_text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static TableId table_of(const uint8_t *data, size_t size) {
    static const char *const marks[TABLE_RUN] = {"os_tid", "cpu_limit", "process", "detail",
                                                 "rank"};
    TableId table = 0;
    while (table < TABLE_RUN && memmem(data, size, marks[table], strlen(marks[table])) == NULL) {
        table++;
    }
    return table;
}

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static void fill_folder(int folder_fd, const uint8_t *data, size_t size) {
    TableId fuzzed = table_of(data, size);
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        FileName name = table_file_name(table, 0);
        if (table == fuzzed) {
            int fd = openat(folder_fd, name.text, O_WRONLY | O_CREAT | O_EXCL, 0600);
            require(write(fd, data, size) == (ssize_t)size);
            close(fd);
        } else {
            char target[PATH_MAX];
            snprintf(target, sizeof target, "/proc/self/cwd/tests/cli/format-1/%s", name.text);
            require(symlinkat(target, folder_fd, name.text) == 0);
        }
    }
}

static void view_folder(int folder_fd, FILE *out) {
    Reason reason = {""};
    Analysis *analysis = analysis_read(folder_fd, &(Query){.charts = true}, &reason);
    if (analysis != NULL) {
        report_print_csv(analysis, out);
        report_print_text(analysis, out);
        analysis_free(analysis);
    }
    require(analysis != NULL || reason.text[0] != '\0');
    Live live;
    if (live_open(&live, folder_fd, &reason) && live_update(&live, &reason)) {
        fputs(top_title(&live).text, out);
        for (View view = 0; view < VIEW_COUNT; view++) {
            size_t count = 0;
            const Line **lines = live_select(&live, &(Selection){.view = view}, &count);
            for (size_t i = 0; i < count; i++) {
                fputs(top_line(&live, view, false, lines[i]).text, out);
            }
            free(lines);
        }
    }
    live_close(&live);
    fputs(reason.text, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char folder[] = "/tmp/cpuwarden-fuzz-XXXXXX";
    require(mkdtemp(folder) != NULL);
    int folder_fd = open(folder, O_RDONLY | O_DIRECTORY);
    fill_folder(folder_fd, data, size);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    view_folder(folder_fd, out);
    fclose(out);
    require(memchr(text, '\033', length) == NULL && span_is_utf8((Span){text, length}));
    free(text);
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        unlinkat(folder_fd, table_file_name(table, 0).text, 0);
    }
    close(folder_fd);
    rmdir(folder);
    return 0;
}
