#include "../../agent/cli/view/cell_parse.h"
#include "../../agent/cli/view/table_reader.h"
#include "../report/fixture.h"
#include "rows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static TableReader *open_events(void) {
    uint32_t needed = COLUMN_BIT(EVENTS_UPTIME_MS) | COLUMN_BIT(EVENTS_NAME);
    return table_reader_open(open("file", O_RDONLY), table_file_name(TABLE_EVENTS, 0), TABLE_EVENTS,
                             needed, COLUMN_BIT(EVENTS_USED));
}

/* Each row as "uptime|name|used ", then "cut" or the message. */
static const char *read_all(const char *text) {
    static char result[1000];
    write_file("file", text);
    FILE *out = fmemopen(result, sizeof result, "w");
    result[0] = '\0';
    TableReader *reader = open_events();
    Cell row[MAX_COLUMNS];
    Reason reason = {""};
    bool cut = false;
    for (bool finished = false; !finished;) {
        ReadResult read = table_reader_next(reader, row, &reason);
        finished = read != READ_ROW;
        read = read == READ_END ? table_reader_finish(reader, row, &cut, &reason) : read;
        if (read == READ_ROW) {
            fprintf(out, "%" PRId64 "|%s|%" PRId64 " ", row[EVENTS_UPTIME_MS].number,
                    row[EVENTS_NAME].text, row[EVENTS_USED].number);
        }
    }
    fputs(cut ? "cut" : reason.text, out);
    fclose(out);
    table_reader_close(reader);
    return result;
}

static const char *const SAME_ROWS[] = {
    "uptime_ms,name,used\n1,\"a,b\",5\n2,é,\n",
    "uptime_ms,name,used\r\n1,\"a,b\",5\r\n2,é,\r\n",
    "uptime_ms,name,used\r1,\"a,b\",5\r2,é,\r",
    "\xEF\xBB\xBF\"uptime_ms\",name,used\n1,\"a,b\",5\n2,é,",
    "used;name;uptime_ms;note\n5,0;a,b;1;x\n;é;2;\n;;;\n",
    "Uptime_MS\t name \tUSED\n1\ta,b\t5.00\n\n2\té\t\n",
    "My run, day 2\n\nsep=;\nuptime_ms;name;used\n1;a,b;5\n2;é;\n",
};

START_TEST(saved_forms_read_alike) {
    ck_assert_str_eq(read_all(SAME_ROWS[_i]), "1|a,b|5 2|é|-1 ");
}
END_TEST

#define HEADER "uptime_ms,name,used\n"
static const char *const OUTCOMES[][2] = {
    {HEADER "1,a,5\n2,b", "1|a|5 cut"},
    {HEADER "1,a,5\n2,\"b\nc", "1|a|5 cut"},
    {"name,uptime_ms\na,1\n", "1|a|-1 "},
    {"uptime_ms,used\n", "events.csv, line 1: the column name is missing"},
    {"uptime_ms,name,name\n", "the column name appears twice"},
    {"1,a,5\n", "has no header row"},
    {HEADER "1,\"a\nb\",5\n2,b\n", "line 4: 2 cells, but the header has 3"},
    {HEADER "1,a,1.23457E+11\n", "line 2: used '1.23457E+11' was rounded by a spreadsheet"},
    {HEADER "1,a,1.000\n", "is not a plain number"},
    {HEADER "1,a,-1\n", "is not a plain number"},
    {HEADER "1,a,99999999999999999999\n", "is too large"},
    {HEADER ",Total,5\n", "uptime_ms '' is empty"},
    {HEADER "1,caf\xE9,5\n", "is not UTF-8"},
    {HEADER "1,a\"b,5\n", "line 2: a quote is out of place"},
};

START_TEST(damage_is_named) {
    const char *outcome = read_all(OUTCOMES[_i][0]);
    assert_has(outcome, OUTCOMES[_i][1]);
}
END_TEST

START_TEST(endless_row_is_refused) {
    enum { BYTES = 5 << 20 };
    char *text = calloc(BYTES + 1, 1);
    memset(text, 'x', BYTES);
    text[snprintf(text, BYTES, HEADER "1,\"")] = 'x';
    const char *outcome = read_all(text);
    assert_has(outcome, "more than 4 MiB");
    free(text);
}
END_TEST

/* The file grows by one byte at a time, so the reader meets every half-written row. */
START_TEST(any_name_comes_back_from_a_growing_file) {
    static const char *const pieces[] = {"'",  "=",  "-", " ", "\t", "\r",
                                         "\n", "\"", ",", ";", "a",  "😀"};
    int fd = open("file", O_WRONLY | O_CREAT, 0600);
    TableReader *reader = open_events();
    Rows rows = {0};
    rows_add_header(&rows, &TABLES[TABLE_EVENTS]);
    uint64_t seed = 7;
    for (int i = 0; i < 1000; i++, rows.length = 0) {
        char name[32] = "";
        char *end = name;
        for (int64_t n = test_random(&seed, 6); n > 0; n--) {
            end = stpcpy(end, pieces[test_random(&seed, COUNT_OF(pieces))]);
        }
        Cell row[MAX_COLUMNS] = {[EVENTS_NAME] = cell_text(name)};
        rows_add(&rows, &TABLES[TABLE_EVENTS], row);
        Reason reason;
        for (size_t byte = 0; byte < rows.length; byte++) {
            ck_assert(write(fd, rows.bytes + byte, 1) == 1 &&
                      table_reader_next(reader, row, &reason) ==
                          (byte + 1 < rows.length ? READ_END : READ_ROW));
        }
        ck_assert_str_eq(row[EVENTS_NAME].text, name);
    }
    free(rows.bytes);
    table_reader_close(reader);
}
END_TEST

START_TEST(skipping_lands_on_a_row) {
    FILE *file = fopen("file", "w");
    fputs("time,uptime_ms,name\n", file);
    for (int i = 1; i <= 10000; i++) {
        fprintf(file, "2027-01-15T08:00:00.000Z,%d,\"a\nb\nc\"\n", i);
    }
    fclose(file);
    TableReader *reader = open_events();
    Cell row[MAX_COLUMNS];
    Reason reason;
    ck_assert_int_eq(table_reader_next(reader, row, &reason), READ_ROW);
    table_reader_skip_to_last(reader, 50);
    ck_assert_int_eq(table_reader_next(reader, row, &reason), READ_ROW);
    ck_assert_int_eq(row[EVENTS_UPTIME_MS].number, 10000);
    table_reader_close(reader);
}
END_TEST

START_TEST(times_heed_their_zone) {
    static const char *const same[] = {"2027-01-15T08:00:00.000Z", "2027-01-15 08:00",
                                       "2027-01-15T09:30:00+01:30"};
    int64_t unix_ms = 0;
    for (int i = 0; i < COUNT_OF(same); i++) {
        ck_assert(cell_parse_time(same[i], &unix_ms));
        ck_assert_int_eq(unix_ms, START_UNIX_MS);
    }
    ck_assert(!cell_parse_time("01/02/2027 08:00", &unix_ms));
    ck_assert(!cell_parse_time("15-01-27 08:00", &unix_ms));
    ck_assert(!cell_parse_time("2027-01-15 08:00 PM", &unix_ms));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("table reader");
    TCase *tests = scratch_case(suite);
    tcase_add_loop_test(tests, saved_forms_read_alike, 0, COUNT_OF(SAME_ROWS));
    tcase_add_loop_test(tests, damage_is_named, 0, COUNT_OF(OUTCOMES));
    tcase_add_test(tests, endless_row_is_refused);
    tcase_add_test(tests, any_name_comes_back_from_a_growing_file);
    tcase_add_test(tests, skipping_lands_on_a_row);
    tcase_add_test(tests, times_heed_their_zone);
    return suite;
}
