/* The natives of io.cpuwarden.Agent, which has checked every argument. The JVM finds them here for
 * any class loader. */
#include "enforce.h"
#include "meter.h"
#include "scopes.h"

#include <stdlib.h>

#define NATIVE(type, name, ...)                                                                    \
    JNIEXPORT type JNICALL Java_io_cpuwarden_Agent_##name(JNIEnv *jni UNUSED, jclass class UNUSED, \
                                                          ##__VA_ARGS__);                          \
    JNIEXPORT type JNICALL Java_io_cpuwarden_Agent_##name(JNIEnv *jni UNUSED, jclass class UNUSED, \
                                                          ##__VA_ARGS__)
#define UNUSED __attribute__((unused))

/* The order of Budget.Builder.limits. */
enum {
    RATE,
    PERIOD,
    CPU,
    WALL,
    ALLOC,
    REFILL,
    THREADS,
    GRACE,
    ACTION,
    EXIT_CODE,
    WARMUP,
    SETTINGS
};

static Account *account_of(jlong handle) {
    return (Account *)(intptr_t)handle; // NOLINT(performance-no-int-to-ptr): it is an address
}

static void give_spending(JNIEnv *jni, jlongArray usage, Spending spending) {
    const jlong figures[] = {spending.cpu_ns, spending.wall_ns, spending.gc_pause_ns,
                             spending.alloc_bytes};
    (*jni)->SetLongArrayRegion(jni, usage, 0, sizeof figures / sizeof figures[0], figures);
}

/* From the kernel's clock, not the quick one, so that it never goes back. */
static Usage own_total(void) {
    MeterThread *thread = meter_current();
    return thread != NULL ? meter_own_total(thread, meter_read(thread))
                          : (Usage){os_own_cpu_ns(), 0};
}

NATIVE(jboolean, link, jclass error) {
    if (scopes_are_ready()) {
        enforce_set_api_error(jni, error);
    }
    return scopes_are_ready();
}

NATIVE(jlong, openBudget, jobject owner, jstring name, jlongArray settings, jobject guest) {
    jlong values[SETTINGS];
    (*jni)->GetLongArrayRegion(jni, settings, 0, SETTINGS, values);
    if ((*jni)->ExceptionCheck(jni)) {
        return 0;
    }
    const Limits defaults = LIMITS_DEFAULT;
    Limits limits = {.rate_ppm = values[RATE],
                     .period_ns = values[PERIOD] >= 0 ? values[PERIOD] : defaults.period_ns,
                     .cpu_ns = values[CPU],
                     .wall_ns = values[WALL],
                     .alloc_bytes = values[ALLOC],
                     .refill_ns = values[REFILL],
                     .max_threads = values[THREADS],
                     .grace_ns = values[GRACE] >= 0 ? values[GRACE] : defaults.grace_ns,
                     .action = (Action)values[ACTION],
                     .exit_code =
                         values[EXIT_CODE] >= 0 ? (int)values[EXIT_CODE] : defaults.exit_code};
    char *text = jvm_string(jni, name);
    Account *account =
        text != NULL ? scopes_open_budget(jni, owner, text, &limits, values[WARMUP], guest) : NULL;
    free(text);
    return (intptr_t)account;
}

NATIVE(void, spending, jobject owner UNUSED, jlong handle, jlongArray usage) {
    give_spending(jni, usage, scopes_spending(account_of(handle)));
}

NATIVE(void, stop, jobject owner UNUSED, jlong handle, jboolean close) {
    scopes_stop(account_of(handle), close);
}

NATIVE(jlong, enter, jobject owner UNUSED, jlong handle, jlong cpu_ns, jlong wall_ns,
       jobject hook) {
    return scope_enter(jni, account_of(handle), cpu_ns, wall_ns, hook);
}

NATIVE(jint, leave, jint ticket) {
    return scope_leave(jni, ticket);
}

NATIVE(jboolean, noteSponsor, jobject code) {
    return sponsors_note(code);
}

NATIVE(jboolean, joinSponsor, jobject code) {
    return sponsors_join(jni, code);
}

NATIVE(void, lastSpending, jlongArray usage) {
    give_spending(jni, usage, scope_last_spending());
}

NATIVE(jlong, openPlayer, jobject owner, jobject threads_owner, jobject budget UNUSED,
       jlong budget_handle) {
    return (intptr_t)turns_open_player(owner, threads_owner, account_of(budget_handle));
}

NATIVE(jint, join, jobject owner UNUSED, jlong handle, jobject hook) {
    return turns_join(jni, account_of(handle), hook);
}

NATIVE(jint, endTurn) {
    return turns_end_turn(jni);
}

NATIVE(void, finish, jobject owner UNUSED, jlong handle) {
    turns_leave(jni, account_of(handle));
}

NATIVE(jint, step, jobject owner UNUSED, jlong handle, jlong cpu_ns, jlong wall_ns,
       jlongArray usage) {
    Spending spending;
    TurnOutcome outcome = turns_step(account_of(handle), cpu_ns, wall_ns, &spending);
    give_spending(jni, usage, spending);
    return (jint)outcome;
}

NATIVE(jlong, nanos) {
    return own_total().cpu_ns;
}

NATIVE(jlong, remainingNanos) {
    return scope_remaining_ns();
}

NATIVE(void, read, jlongArray usage) {
    Usage total = own_total();
    int64_t now_ns = os_now_ns();
    give_spending(jni, usage,
                  (Spending){total.cpu_ns, now_ns, meter_gc_pause_ns(now_ns), total.alloc_bytes});
}

NATIVE(jstring, counterName, jint index) {
    return (size_t)index < counters_chosen() ? (*jni)->NewStringUTF(jni, counters_name(index))
                                             : NULL;
}

enum { MARK_LONGS = sizeof(CounterMark) / sizeof(jlong) };

NATIVE(jlongArray, markCounters) {
    jlongArray array = (*jni)->NewLongArray(jni, MARK_LONGS);
    if (array != NULL) {
        CounterMark mark;
        meter_mark_counters(&mark);
        (*jni)->SetLongArrayRegion(jni, array, 0, MARK_LONGS, (const jlong *)&mark);
    }
    return array;
}

NATIVE(void, countSince, jlongArray array, jlongArray counts) {
    CounterMark mark = {0};
    jlong values[CONFIG_MAX_COUNTERS];
    (*jni)->GetLongArrayRegion(jni, array, 0, MARK_LONGS, (jlong *)&mark);
    if (!(*jni)->ExceptionCheck(jni)) {
        meter_count_since(&mark, values);
        (*jni)->SetLongArrayRegion(jni, counts, 0, (jsize)counters_chosen(), values);
    }
}
