#include "../../agent/jvm/method_traits.h"
#include "hotspot.h"
#include "jvm_text.h"
#include "methods.h"
#include "suite.h"

#include <stdio.h>

static const struct {
    void (*convert)(char *);
    const char *from;
    const char *to;
} TEXTS[] = {
    {text_from_modified_utf8, "caf\xC3\xA9 \xED\x9F\xBF", "caf\xC3\xA9 \xED\x9F\xBF"},
    {text_from_modified_utf8, "\xED\xA0\xBD\xED\xB8\x80!", "\xF0\x9F\x98\x80!"},
    {text_from_modified_utf8, "\xED\xB8\x80\xED\xA0\xBD", "??"},
    {text_from_modified_utf8, "x\xC0\x80y", "x?y"},
    {text_from_modified_utf8, "\xED\xA0", "\xED\xA0"},
    {text_from_signature, "La/b/C$D;", "a.b.C$D"},
    {text_from_signature, "La/C$$Lambda.0x00007f01;", "a.C$$Lambda"},
    {text_from_signature, "La/C$$Lambda$1/123456;", "a.C$$Lambda$1"},
    {text_from_signature, "L", ""},
    {text_from_signature, "", ""},
};

START_TEST(spellings_become_plain_text) {
    char text[64];
    snprintf(text, sizeof text, "%s", TEXTS[_i].from);
    TEXTS[_i].convert(text);
    ck_assert_str_eq(text, TEXTS[_i].to);
}
END_TEST

static const struct {
    const char *name;
    unsigned has;
    unsigned lacks;
} JDK_METHODS[] = {
    {"java.util.regex.Pattern$Loop.match", METHOD_PURE, METHOD_CONCURRENT},
    {"java.lang.StringLatin1.indexOf", METHOD_PURE, 0},
    {"java.lang.StringBuffer.append", 0, METHOD_PURE},
    {"java.util.HashMap.resize", 0, METHOD_PURE},
    {"java.math.BigInteger.<clinit>", METHOD_INITIALISER, 0},
    {"java.lang.ClassLoader.loadClass", METHOD_INITIALISER, 0},
    {"java.lang.Thread.sleepNanos0", METHOD_PLAIN_WAIT, 0},
    {"java.util.concurrent.locks.AbstractQueuedSynchronizer.acquire", METHOD_QUEUED,
     METHOD_PLAIN_WAIT},
    {"java.lang.VirtualThread.park", METHOD_FRAGILE, 0},
    {"java.util.concurrent.ThreadPoolExecutor.getTask", METHOD_POOL_LOOP, 0},
    {"sun.nio.ch.Net.poll", 0, METHOD_PLUMBING},
};

START_TEST(only_the_jdk_earns_traits_by_its_names) {
    unsigned traits = traits_from_name(JDK_METHODS[_i].name, true);
    unsigned has = JDK_METHODS[_i].has | METHOD_JDK;
    ck_assert_uint_eq(traits & (has | JDK_METHODS[_i].lacks), has);
    ck_assert_uint_eq(traits_from_name(JDK_METHODS[_i].name, false) & ~(unsigned)METHOD_INITIALISER,
                      0);
}
END_TEST

START_TEST(threads_are_known_by_their_cut_names) {
    ck_assert_int_eq(hotspot_thread_kind("G1 Conc#0"), KIND_GC);
    ck_assert_int_eq(hotspot_thread_kind("ZWorkerYoung#1"), KIND_GC);
    ck_assert_int_eq(hotspot_thread_kind("C2 CompilerThre"), KIND_JIT);
    ck_assert_int_eq(hotspot_thread_kind("VM Periodic Tas"), KIND_VM);
    ck_assert_int_eq(hotspot_thread_kind("pool-1-thread-1"), KIND_APP);
    ck_assert_int_eq(hotspot_thread_kind(""), KIND_APP);
    ck_assert(hotspot_is_service_name("SIGTERM handler"));
    ck_assert(!hotspot_is_service_name("main"));
}
END_TEST

Suite *test_suite(void) {
    TCase *cases = tcase_create("names");
    tcase_add_loop_test(cases, spellings_become_plain_text, 0, COUNT_OF(TEXTS));
    tcase_add_loop_test(cases, only_the_jdk_earns_traits_by_its_names, 0, COUNT_OF(JDK_METHODS));
    tcase_add_test(cases, threads_are_known_by_their_cut_names);
    Suite *suite = suite_create("names");
    suite_add_tcase(suite, cases);
    return suite;
}
