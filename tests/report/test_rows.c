#include "display.h"
#include "pool_name.h"
#include "rows.h"
#include "suite.h"

#include <inttypes.h>
#include <stdlib.h>

static void assert_cell(CellType type, Cell cell, const char *expected) {
    Rows rows = {0};
    ck_assert(rows_add(&rows, &(Table){"t", &(Column){"c", type}, 1}, &cell));
    ck_assert_uint_gt(rows.length, 0);
    rows.bytes[rows.length - 1] = '\0';
    ck_assert_str_eq(rows.bytes, expected);
    free(rows.bytes);
}

static const char *const TEXTS[][2] = {
    {"main", "main"},
    {"", ""},
    {"a,b", "\"a,b\""},
    {"a\"b", "\"a\"\"b\""},
    {"a\r\nb", "\"a\r\nb\""},
    {"a;=b", "\"a;=b\""},
    {" a", "\" a\""},
    {"😀", "😀"},
    {"=1+2", "'=1+2"},
    {"+1", "'+1"},
    {"-1", "'-1"},
    {"@a", "'@a"},
    {"\t=1", "\"'\t=1\""},
    {" =1", "\"' =1\""},
    {"'=1", "''=1"},
    {"'tis", "'tis"},
    {"=A(1,2)", "\"'=A(1,2)\""},
};

START_TEST(text_is_quoted_and_never_a_formula) {
    assert_cell(CELL_TEXT, cell_text(TEXTS[_i][0]), TEXTS[_i][1]);
}
END_TEST

START_TEST(integers_match_printf) {
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        int64_t number = (INT64_MAX - test_random(&seed, INT64_C(1) << 47) * (i % 2 * 65535)) >>
                         test_random(&seed, 64);
        char expected[24];
        snprintf(expected, sizeof expected, "%" PRId64, number);
        assert_cell(CELL_INTEGER, cell_number(number), expected);
    }
    assert_cell(CELL_INTEGER, cell_number(1000), "1000");
    assert_cell(CELL_INTEGER, cell_number(UNKNOWN), "");
}
END_TEST

START_TEST(percentages_round_and_need_a_whole) {
    assert_cell(CELL_PERCENT, cell_percent(2, 3), "66.67");
    assert_cell(CELL_PERCENT, cell_percent(1, 2000), "0.05");
    assert_cell(CELL_PERCENT, cell_percent(5, 2), "250.00");
    ck_assert_int_eq(strcmp(display_percent(16346, 100000).text, "16.3%"), 0);
    assert_cell(CELL_PERCENT, cell_percent(0, 0), "");
    assert_cell(CELL_PERCENT, cell_percent(UNKNOWN, 5), "");
}
END_TEST

START_TEST(long_text_is_cut_between_characters) {
    Rows rows = {.max_text_bytes = 6};
    ck_assert(rows_add(&rows, &TABLES[TABLE_RUN], (Cell[]){cell_text("k"), cell_text("😀😀")}));
    ck_assert_uint_eq(rows.length, strlen("k,😀\n"));
    ck_assert_mem_eq(rows.bytes, "k,😀\n", rows.length);
    free(rows.bytes);
}
END_TEST

static const char *const POOLS[][2] = {
    {"pool-1-thread-17", "pool-1-thread"},
    {"GC Thread#0", "GC Thread"},
    {"worker7", "worker"},
    {"main", "main"},
    {"dash-", "dash-"},
    {"42", "42"},
    {"#42", "#42"},
    {"", ""},
};

START_TEST(pool_drops_the_trailing_number) {
    ck_assert_uint_eq(pool_name_length(POOLS[_i][0]), strlen(POOLS[_i][1]));
}
END_TEST

START_TEST(names_cannot_drive_a_terminal) {
    Label label = display_name("\033[2J\n\xC2\x9B\xE2\x80\xAE" /* NOLINT: the point of the test */
                               "é😀");
    ck_assert_str_eq(label.text, "\\x1b[2J\\x0a\\u009b\\u202eé😀");
    char escapes[1000] = {0};
    memset(escapes, '\033', sizeof escapes - 1);
    label = display_name(escapes);
    ck_assert_str_eq(label.text + NAME_BYTES - 4, "\\x1b...");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("rows");
    TCase *tests = tcase_create("rows");
    tcase_add_loop_test(tests, text_is_quoted_and_never_a_formula, 0, COUNT_OF(TEXTS));
    tcase_add_test(tests, integers_match_printf);
    tcase_add_test(tests, percentages_round_and_need_a_whole);
    tcase_add_test(tests, long_text_is_cut_between_characters);
    tcase_add_loop_test(tests, pool_drops_the_trailing_number, 0, COUNT_OF(POOLS));
    tcase_add_test(tests, names_cannot_drive_a_terminal);
    suite_add_tcase(suite, tests);
    return suite;
}
