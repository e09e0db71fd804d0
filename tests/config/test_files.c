/* config=FILE, with files as people save them. */
#include "expect.h"

#include <sys/stat.h>
#include <unistd.h>

#define CLEAN DEFAULTS ",api,budget=jobs,thread=job-*,cpu=2s"

static char folder[] = "/tmp/cpuwarden-config-XXXXXX";

static void enter_folder(void) {
    ck_assert(mkdtemp(folder) != NULL && chdir(folder) == 0);
}

static void remove_folder(void) {
    unlink("f");
    unlink("fifo");
    ck_assert_int_eq(rmdir(folder), 0);
}

static void save(const char *bytes, size_t length) {
    FILE *file = fopen("f", "w");
    ck_assert(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

static void save_text(const char *text) {
    save(text, strlen(text));
}

static const char *const saved_forms[] = {
    "api\nbudget=jobs\nthread=job-*\ncpu=2s\n",
    "api,budget=jobs,thread=job-*,cpu=2s",
    "api\r\nbudget=jobs\r\nthread=job-*\r\ncpu=2s\r\n",
    "api\rbudget=jobs\rthread=job-*\rcpu=2s\r",
    "\uFEFFapi\n\uFEFFbudget=jobs,thread=job-*,cpu=2s",
    "API\n\nBudget = jobs,\n\tTHREAD\t=\tjob-* \n  Cpu = 2 S\n\n",
    "api\nbudget=jobs\nthread=job-*\xC2\xA0\ncpu=2\xC2\xA0s",
    "# Größe, \"日本語\n# caf\xE9\napi #on\nbudget=jobs,thread=job-* # all, cpu=9s\ncpu=2s #max",
    "api,# wall=1s\nbudget=\"jobs\"# quoted\nthread=\"job-*\" #1\ncpu=\"2s\"\n#",
};

START_TEST(saved_forms_read_like_the_clean_one) {
    save_text(saved_forms[_i]);
    expect_effective("config=f", CLEAN);
}
END_TEST

START_TEST(a_hash_inside_a_word_is_text) {
    save_text("budget=a,thread=GC Thread#1 # the second\n");
    expect_effective("config=f", DEFAULTS ",budget=a,thread=\"GC Thread#1\"");
}
END_TEST

START_TEST(later_settings_override_the_file) {
    save_text("interval=5s,keep=all\nbudget=a,thread=t");
    expect_effective("keep=1MB,config=f,interval=2s,budget=b,thread=u",
                     "out=cpuwarden,interval=2s,keep=all,summary=stderr," A_RULE
                     "budget=b,thread=u");
}
END_TEST

static const struct {
    const char *text, *options, *quote, *advice;
} refusals[] = {
    {"# a\r\n\r\napi\r\ncup=1s\r\n", "config=f", "f:4: bad option \"cup=1s\"", "cpu=1s"},
    {"api\nbudget=a\ncpu=1s\n", "config=f", "f:2: bad option \"budget=a\"", "no selector"},
    {"budget=a\nthread=Worker #1\n", "config=f", "f:2:", "ambiguous"},
    {"budget=a\nthread=\"x\ncpu=1s\"", "config=f", "f:2:", "closing quote"},
    {"config=f", "config=f", "f:1:", "cannot name another"},
    {"budget=a,thread=t", "config=f,cpu=1s", "\"cpu=1s\"", "a rule ends where a file"},
    {"cpu=1s", A_RULE "config=f", "f:1:", "a rule ends where a file"},
    {"budget=a,thread=t", "config=f,config=f", "f:1:", "the same name"},
    {"", "config=missing", "config=missing", "No such file"},
    {"", "config=.", "config=.", "not a regular file"},
};

START_TEST(the_message_names_file_and_line) {
    save_text(refusals[_i].text);
    expect_refusal(refusals[_i].options, refusals[_i].quote, refusals[_i].advice);
}
END_TEST

START_TEST(utf16_is_named) {
    save("\xFF\xFE"
         "a\0p\0i\0",
         8);
    expect_refusal("config=f", "config=f", "UTF-16");
    save("\0a\0p\0i", 6);
    expect_refusal("config=f", "config=f", "UTF-16");
}
END_TEST

START_TEST(a_fifo_is_refused_without_waiting) {
    ck_assert_int_eq(mkfifo("fifo", 0600), 0);
    expect_refusal("config=fifo", "config=fifo", "not a regular file");
}
END_TEST

START_TEST(files_share_one_mebibyte) {
    static char text[CONFIG_MAX_BYTES + 1];
    memset(text, ' ', sizeof(text));
    save(text, CONFIG_MAX_BYTES);
    expect_effective("config=f", DEFAULTS);
    expect_refusal("config=f,config=f", "config=f", "1 MiB");
    save(text, CONFIG_MAX_BYTES + 1);
    expect_refusal("config=f", "config=f", "1 MiB");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("config files");
    TCase *tests = tcase_create("files");
    tcase_add_unchecked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, saved_forms_read_like_the_clean_one, 0, COUNT_OF(saved_forms));
    tcase_add_test(tests, a_hash_inside_a_word_is_text);
    tcase_add_test(tests, later_settings_override_the_file);
    tcase_add_loop_test(tests, the_message_names_file_and_line, 0, COUNT_OF(refusals));
    tcase_add_test(tests, utf16_is_named);
    tcase_add_test(tests, a_fifo_is_refused_without_waiting);
    tcase_add_test(tests, files_share_one_mebibyte);
    suite_add_tcase(suite, tests);
    return suite;
}
