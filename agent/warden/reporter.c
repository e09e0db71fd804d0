/* The thread that polls the meter and writes the dumps. It alone waits for the disk, and while it
 * does, the next interval simply grows. */
#include "internal.h"

#include "hotspot.h"
#include "profile.h"
#include "report.h"

/* Compiler threads come and go, and would take their CPU with them in a longer interval. */
#define LONGEST_POLL_NS NS_PER_S
#define STALE_NS NS_PER_MS
enum { POLL_TRIES = 4 };
/* Renames can come in floods. */
#define RENAME_DELAY_NS (10 * NS_PER_MS)

static atomic_int requests;
static atomic_int rounds; /* even between two rounds of work, odd during one */
static atomic_bool finished;
static char *_Atomic changed_options;

/* Held by whoever walks the meter's list: this thread, or one that applies new rules. */
static jrawMonitorID list_lock;

static const Config *settings;
static Moment start;
static int64_t start_ns;

void reporter_request(int wanted) {
    if ((atomic_fetch_or(&requests, wanted) & wanted) != wanted) {
        os_wake_all(&requests);
    }
}

void reporter_await(int wanted, int64_t timeout_ns) {
    int64_t deadline_ns = os_now_ns() + timeout_ns;
    reporter_request(wanted);
    /* First for the request to be taken, then for that round to end. */
    int seen = rounds;
    while ((requests & wanted) != 0 && !finished && os_wait(&rounds, seen, deadline_ns)) {
        seen = rounds;
    }
    seen = rounds;
    while (seen % 2 == 1 && rounds == seen && os_wait(&rounds, seen, deadline_ns)) {
    }
}

void reporter_each_thread(JNIEnv *jni, void (*visit)(JNIEnv *, MeterThread *, jthread)) {
    (*jvmti)->RawMonitorEnter(jvmti, list_lock);
    meter_each_java_thread(jni, visit);
    (*jvmti)->RawMonitorExit(jvmti, list_lock);
}

void reporter_enrol(JNIEnv *jni) {
    reporter_each_thread(jni, membership_match);
}

void reporter_note_options(const Config *config) {
    /* The first options' settings stay in force, but the methods can be ranked from now on. */
    Config effective = *settings;
    effective.rules = config->rules;
    effective.rule_count = config->rule_count;
    effective.dry_run = config->dry_run;
    effective.best_effort = config->best_effort;
    effective.api |= config->api;
    effective.methods_ns = profile_period_ns();
    free(atomic_exchange(&changed_options, config_format(&effective)));
}

static Report *open_report(void) {
    char cores[16];
    snprintf(cores, sizeof cores, "%d", os_usable_cores());
    char *name = jvm_property("java.vm.name");
    char *version = jvm_property("java.vm.version");
    char feature[16];
    snprintf(feature, sizeof feature, "%d", jvm_feature_version());
    const RunFact facts[] = {{"jvm_name", name != NULL ? name : ""},
                             {"jvm_version", version != NULL ? version : ""},
                             {"java_version", feature},
                             {"collector", hotspot_collector()},
                             {"cores", cores}};
    Report *report = report_open(settings, start, facts, sizeof facts / sizeof facts[0]);
    free(name);
    free(version);
    return report;
}

/* A poll reads the clocks and then the names. If a pause comes between, the clocks are stale. */
static void poll_meter(JNIEnv *jni, bool is_final) {
    int64_t paused_ns = meter_gc_pause_ns(os_now_ns());
    for (int left = POLL_TRIES; left > 0; left--) {
        int64_t before_ns = paused_ns;
        meter_poll(jni, is_final);
        paused_ns = meter_gc_pause_ns(os_now_ns());
        if (paused_ns - before_ns < STALE_NS) {
            break;
        }
    }
    warden_lock();
    tasks_audit();
    warden_unlock();
}

static int64_t take_container_throttled_ns(void) {
    static int64_t former_ns = OS_UNKNOWN;
    int64_t total_ns = os_container_throttled_ns();
    int64_t throttled_ns =
        former_ns != OS_UNKNOWN && total_ns >= former_ns ? total_ns - former_ns : UNKNOWN;
    former_ns = total_ns;
    return throttled_ns;
}

static void dump(JNIEnv *jni, Report *report, bool is_final) {
    (*jvmti)->RawMonitorEnter(jvmti, list_lock);
    poll_meter(jni, is_final);
    int64_t now_ns = os_now_ns();
    Snapshot snapshot = {.at = events_now(), .interval_ns = now_ns - start_ns};
    start_ns = now_ns;
    meter_take_rows(jni, &snapshot);
    (*jvmti)->RawMonitorExit(jvmti, list_lock);
    snapshot.jvm.container_throttled_ns = take_container_throttled_ns();
    warden_lock();
    accounts_take_rows(&snapshot);
    warden_unlock();
    events_take_rows(&snapshot);
    char *options = atomic_exchange(&changed_options, NULL);
    if (report != NULL && options != NULL) {
        report_add_fact(report, (RunFact){"options", options});
    }
    if (report != NULL) {
        report_write(report, &snapshot);
    }
    free(options);
    events_release_rows();
    accounts_release_rows();
    if (!is_final) {
        (*jvmti)->RawMonitorEnter(jvmti, list_lock);
        meter_release_rows(jni);
        (*jvmti)->RawMonitorExit(jvmti, list_lock);
    }
}

static void close_report(Report *report) {
    warden_lock();
    StringList unmatched = rules_unmatched(rules_retain());
    warden_unlock();
    report_close(report, &unmatched);
    free(unmatched.items);
}

static void begin_or_end_round(void) {
    rounds++;
    os_wake_all(&rounds);
}

static void run_reporter(JNIEnv *jni) {
    Report *report = open_report();
    take_container_throttled_ns();
    int64_t dump_due_ns = start_ns + settings->interval_ns;
    int64_t poll_due_ns = start_ns + LONGEST_POLL_NS;
    while (!finished) {
        if (requests == 0) {
            os_wait(&requests, 0, min_int64(dump_due_ns, poll_due_ns));
        }
        begin_or_end_round();
        int wanted = atomic_exchange(&requests, 0);
        int64_t now_ns = os_now_ns();
        if (now_ns >= dump_due_ns || (wanted & (REQUEST_DUMP | REQUEST_FINISH))) {
            dump(jni, report, wanted & REQUEST_FINISH);
            profile_write(report, wanted & (REQUEST_DUMP | REQUEST_FINISH));
            poll_due_ns = now_ns + LONGEST_POLL_NS + RENAME_DELAY_NS;
        } else if (now_ns >= poll_due_ns) {
            (*jvmti)->RawMonitorEnter(jvmti, list_lock);
            poll_meter(jni, false);
            (*jvmti)->RawMonitorExit(jvmti, list_lock);
            poll_due_ns = now_ns + LONGEST_POLL_NS;
        }
        if (wanted & REQUEST_RENAMES) {
            poll_due_ns = min_int64(poll_due_ns, now_ns + RENAME_DELAY_NS);
        }
        if (now_ns >= dump_due_ns) {
            int64_t missed = (os_now_ns() - dump_due_ns) / settings->interval_ns;
            dump_due_ns += (missed + 1) * settings->interval_ns;
        }
        if ((wanted & REQUEST_FINISH) && report != NULL) {
            close_report(report);
        }
        finished = wanted & REQUEST_FINISH;
        begin_or_end_round();
    }
    jvm_rest_if_exiting();
}

bool reporter_prepare(void) {
    events_start_clock();
    start = events_now();
    start_ns = os_now_ns();
    return (*jvmti)->CreateRawMonitor(jvmti, "cpuwarden threads", &list_lock) == JVMTI_ERROR_NONE;
}

bool reporter_start(JNIEnv *jni, const Config *config) {
    settings = config;
    return jvm_spawn(jni, "cpuwarden-reporter", run_reporter);
}
