#include "classfile.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define BYTES(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* 1 "<init>", 2 "Code", 3 "lock", 4 a name and type of 3, 5 a method of 4, 6 and 7 a long. */
#define POOL "\1\0\6<init>\1\0\4Code\1\0\4lock\14\0\3\0\1\12\0\1\0\4\5\0\0\0\0\0\0\0\0"
enum { POOL_COUNT = 8 };
#define HEAD "\xCA\xFE\xBA\xBE\0\0\0\64"
/* No interfaces or fields, and one constructor, up to its Code attribute's length. */
#define MEMBERS "\0\1\0\1\0\1\0\0\0\0\0\1\0\1\0\1\0\1\0\1\0\2"
#define TAIL "\0\0\0\0\0\0"
#define CLASS HEAD "\0\10" POOL MEMBERS "\0\0\0\16\0\1\0\1\0\0\0\2\0\xB1" TAIL

static const Patch HOOK = {PATCH_CONSTRUCTORS, "H", "h", "(Ljava/lang/Object;)V"};

static const Patch WIRE = {PATCH_LOOPS, "H", "w", "I"};

/* As above, but 1 is a method's name, 3 "StackMapTable" and 4 "LineNumberTable". */
#define LOOP_POOL "\1\0\1m\1\0\4Code\1\0\15StackMapTable\1\0\17LineNumberTable"
#define WIRE_ENTRIES "\1\0\1H\1\0\1w\1\0\1I\7\0\5\14\0\6\0\7\11\0\10\0\11"
#define NOPS "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
/* 0 nop; 1 new; 4 invokestatic; 7 ifeq 1; 10 nop; 11 goto 10; 14 nops. A handler at 14 covers 1 to
 * 10. The frames are at 1, and at 63 with what 1 made. The last attribute is not known. */
#define LOOP_CLASS                                                                                 \
    HEAD "\0\5" LOOP_POOL MEMBERS "\0\0\0\171\0\1\0\1\0\0\0\106"                                   \
         "\0\xBB\0\1\xB8\0\1\x99\xFF\xFA\0\xA7\xFF\xFF" NOPS NOPS "\0\1\0\1\0\12\0\16\0\0\0\3"     \
         "\0\3\0\0\0\7\0\2\1\175\10\0\1"                                                           \
         "\0\4\0\0\0\6\0\1\0\4\0\11"                                                               \
         "\0\1\0\0\0\0\0\0"

static unsigned site_at(Bytes code, size_t at) {
    uint8_t sites[64] = {0};
    bytecode_find_sites(code, sites);
    return sites[at];
}

START_TEST(sites_are_found) {
    /* nop; invokestatic; ifeq +4; athrow; goto -7; return */
    Bytes loop = BYTES("\0\xB8\0\5\x99\0\4\xBF\xA7\xFF\xF9\xB1");
    ck_assert_uint_eq(site_at(loop, 0), SITE_ENTRY);
    ck_assert_uint_eq(site_at(loop, 1), SITE_CALL | SITE_LOOP_HEAD);
    ck_assert_uint_eq(site_at(loop, 4), 0);
    ck_assert_uint_eq(site_at(loop, 7), SITE_THROW);
    ck_assert_uint_eq(site_at(loop, 8), SITE_BACK_EDGE);
    ck_assert_uint_eq(site_at(loop, 11), SITE_RETURN);
    ck_assert_uint_eq(site_at(BYTES("\0\xC8\0\0\0\0"), 1), SITE_BACK_EDGE | SITE_LOOP_HEAD);
}
END_TEST

START_TEST(switches_can_loop_and_operands_are_no_instructions) {
    Bytes table = BYTES("\0\xAA\0\0\0\0\0\23\0\0\0\5\0\0\0\5\xFF\xFF\xFF\xFF\xB1");
    Bytes lookup = BYTES("\0\xAB\0\0\0\0\0\23\0\0\0\1\0\0\0\5\xFF\xFF\xFF\xFF\xB1");
    for (int i = 0; i < 2; i++) {
        ck_assert_uint_eq(site_at(i ? table : lookup, 0), SITE_ENTRY | SITE_LOOP_HEAD);
        ck_assert_uint_eq(site_at(i ? table : lookup, 1), SITE_BACK_EDGE);
        ck_assert_uint_eq(site_at(i ? table : lookup, 20), SITE_RETURN);
    }
    Bytes wide = BYTES("\xC4\x84\xBF\xBF\xBF\xBF\xB1");
    ck_assert_uint_eq(site_at(wide, 4), 0);
    ck_assert_uint_eq(site_at(wide, 6), SITE_RETURN);
}
END_TEST

START_TEST(locks_are_noticed) {
    ck_assert(bytecode_uses_locks(BYTES("\x2A\xC2"), BYTES(POOL), POOL_COUNT));
    ck_assert(bytecode_uses_locks(BYTES("\xB6\0\5"), BYTES(POOL), POOL_COUNT));
    ck_assert(!bytecode_uses_locks(BYTES("\x10\xC2\xB6\0\77"), BYTES(POOL), POOL_COUNT));
    ck_assert(bytecode_uses_locks(BYTES("\xB1"), BYTES(POOL), POOL_COUNT + 1));
}
END_TEST

static void assert_patched(Bytes class, const Patch *patch, Bytes expected) {
    size_t length = 0;
    uint8_t *patched = classfile_patch(class, patch, &length);
    ck_assert_ptr_nonnull(patched);
    ck_assert_uint_eq(length, expected.length);
    ck_assert_mem_eq(patched, expected.data, length);
    free(patched);
}

START_TEST(a_constructor_ends_with_the_hook) {
    Bytes expected = BYTES(HEAD "\0\16" POOL "\1\0\1H\1\0\1h\1\0\25(Ljava/lang/Object;)V"
                                "\7\0\10\14\0\11\0\12\12\0\13\0\14" MEMBERS
                                "\0\0\0\22\0\2\0\1\0\0\0\6\0\x2A\xB8\0\15\xB1" TAIL);
    assert_patched(BYTES(CLASS), &HOOK, expected);
}
END_TEST

START_TEST(only_a_loop_that_calls_gets_a_wire_and_the_offsets_follow) {
    Bytes expected =
        BYTES(HEAD "\0\13" LOOP_POOL WIRE_ENTRIES MEMBERS "\0\0\0\171\0\2\0\1\0\0\0\112"
                   "\0\xB2\0\12\x57\xBB\0\1\xB8\0\1\x99\xFF\xF6\0\xA7\xFF\xFF" NOPS NOPS
                   "\0\1\0\1\0\16\0\22\0\0\0\2"
                   "\0\3\0\0\0\11\0\2\1\367\0\101\10\0\5"
                   "\0\4\0\0\0\6\0\1\0\10\0\11\0\0");
    assert_patched(BYTES(LOOP_CLASS), &WIRE, expected);
    ck_assert_ptr_null(classfile_patch(BYTES(CLASS), &WIRE, &(size_t){0}));
}
END_TEST

/* On the heap and of the exact size, so that the sanitizers see any read past its end. */
static uint8_t *copy_of_class(size_t length) {
    uint8_t *copy = malloc(length);
    ck_assert_ptr_nonnull(copy);
    return memcpy(copy, LOOP_CLASS, length);
}

START_TEST(a_cut_class_is_refused) {
    for (size_t cut = 1; cut < sizeof LOOP_CLASS - 1; cut++) {
        uint8_t *data = copy_of_class(cut);
        size_t length = 0;
        ck_assert_ptr_null(classfile_patch((Bytes){data, cut}, &WIRE, &length));
        free(data);
    }
}
END_TEST

START_TEST(damaged_input_is_refused_or_patched) {
    enum { LENGTH = sizeof LOOP_CLASS - 1 };
    uint64_t seed = (uint64_t)_i + 1;
    for (int round = 0; round < 200; round++) {
        uint8_t *data = copy_of_class(LENGTH);
        for (int64_t i = test_random(&seed, 4); i >= 0; i--) {
            data[test_random(&seed, LENGTH)] = (uint8_t)test_random(&seed, 256);
        }
        Bytes damaged = {data, LENGTH};
        size_t length = 0;
        uint8_t *patched = classfile_patch(damaged, &WIRE, &length);
        ck_assert(patched == NULL || patched[9] == (uint8_t)(data[9] + 6)); /* the pool's count */
        free(classfile_name(damaged));
        for (int i = 0; i < LENGTH; i++) {
            data[i] = (uint8_t)(150 + test_random(&seed, 60)); /* jumps, switches and calls */
        }
        uint8_t sites[LENGTH + 1] = {0};
        bytecode_find_sites(damaged, sites);
        ck_assert((sites[0] & SITE_ENTRY) && sites[LENGTH] == 0);
        ck_assert(bytecode_uses_locks(damaged, damaged, POOL_COUNT));
        bytecode_uses_locks(damaged, BYTES(POOL), POOL_COUNT);
        free(patched);
        free(data);
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *cases = tcase_create("bytecode");
    tcase_add_test(cases, sites_are_found);
    tcase_add_test(cases, switches_can_loop_and_operands_are_no_instructions);
    tcase_add_test(cases, locks_are_noticed);
    tcase_add_test(cases, a_constructor_ends_with_the_hook);
    tcase_add_test(cases, only_a_loop_that_calls_gets_a_wire_and_the_offsets_follow);
    tcase_add_test(cases, a_cut_class_is_refused);
    tcase_add_loop_test(cases, damaged_input_is_refused_or_patched, 0, 20);
    Suite *suite = suite_create("classfile");
    suite_add_tcase(suite, cases);
    return suite;
}
