/* What the files of enforce share. Everything here runs under the victim's control lock. */
#ifndef CPUWARDEN_ENFORCE_INTERNAL_H
#define CPUWARDEN_ENFORCE_INTERNAL_H

#include "budget.h"
#include "classfile.h"
#include "enforce.h"
#include "os.h"
#include "unwind.h"

/* The longer no safe place comes, the less safe a place will do. In CPU time. */
#define PATIENCE_SHORT_NS (2 * NS_PER_MS)
#define PATIENCE_LONG_NS (50 * NS_PER_MS)
#define PATIENCE_LOCKS_NS (250 * NS_PER_MS)
#define PATIENCE_INITIALISER_NS NS_PER_S

#define LOOK_CPU_NS (500 * NS_PER_US)
#define LOOK_WALL_NS (5 * NS_PER_MS)

enum { SURVEY_DEPTH = 512, NEWS_DEPTH = 32, NEWS_GUEST_DEPTH = 8, REJECTED_METHODS = 16 };

/* A stack, as far down as the innermost task of the Java API. */
typedef struct {
    const jvmtiFrameInfo *frames; /* the pursuit's, until its next survey */
    int count;
    int end;
    int guest_at; /* the topmost guest frame, or -1 */
    int outermost_guest_at;
    unsigned top;       /* traits of the top frame */
    unsigned all_above; /* traits of all, and of any, of the frames above guest_at */
    unsigned any_above;
    unsigned site;
    int64_t initialiser_bound_ns; /* 0 outside class initialisers */
} Survey;

typedef enum {
    PHASE_IDLE,
    PHASE_PAUSING,
    PHASE_PAUSED,
    PHASE_GENTLE,
    PHASE_SEEKING,
    PHASE_GRACE,
    PHASE_FORCING
} Phase;

struct Pursuit {
    Order order;
    Phase phase;
    bool restart_clock; /* the phase began after the last look */
    Progress phase_start;
    Progress last_look;
    int64_t waited_ns; /* CPU used while no safe place came */
    int64_t initialiser_ns;
    Progress stuck_since; /* when it last made a step, or came to be blocked */
    bool was_blocked;
    bool seen_asleep; /* by the kernel, just before this look */
    bool was_gentle;
    int stalls;
    LoaderChain host; /* without a guest set, the loaders that are taken for the host's */
    int64_t host_until_cpu_ns;
    int foreign_throws;   /* outside the guest's code, while it ran */
    int64_t overdue_ns;   /* the longest wait before one of those */
    uintptr_t wait_print; /* tells one blocked stack from another */
    bool was_woken;       /* from that wait, by an interrupt */

    bool suspended;
    bool stepping;
    bool interrupted;
    bool pending_in_native;
    jmethodID native_method;
    int64_t native_since_cpu_ns;
    bool returns_to_native; /* after a stop that was left pending there */
    jlong carrier_loan;
    jobject error;
    jvmtiFrameInfo *frames;
    int frame_capacity;

    uint64_t steps;
    uint64_t steps_at_look;
    uint64_t steps_at_start; /* of this spell of stepping */
    jmethodID step_method;   /* the last step's, with its traits */
    unsigned step_traits;
    jvmtiFrameInfo last_guest_step;       /* unless a jump, return or throw follows it */
    bool outside_initialisers;            /* known without another survey */
    jmethodID rejected[REJECTED_METHODS]; /* no good since the last look */
    int rejected_count;
    bool has_thrown;
    bool after_throw;
    bool after_exit;
    bool unwinds_deep_stack;
    Unwind unwind;

    bool said_forced;
    bool said_forced_outside; /* of the guest's code */
    bool said_unstoppable;
    bool has_news;
    EventType news;
    const char *news_sentence;
    jvmtiFrameInfo news_frames[NEWS_DEPTH];
    int news_frame_count;
};

extern const EnforceHooks *enforce_hooks;

/* survey.c. `thread` is NULL for the calling thread. */
bool survey_take(JNIEnv *jni, jthread thread, Pursuit *pursuit, Survey *survey);
unsigned traits_for(JNIEnv *jni, jmethodID method, const Pursuit *pursuit);

/* The loaders of the outermost class outside the JDK, if the stack has other loaders' classes too.
 */
LoaderChain survey_infer_host(JNIEnv *jni, const Survey *survey);
bool survey_has_target(const Survey *survey, const Order *order);
bool survey_allows_foreign_throw(JNIEnv *jni, const Survey *survey, int64_t waited_ns);
bool survey_allows_pause(JNIEnv *jni, const Survey *survey, const Pursuit *pursuit,
                         int64_t waited_ns);

/* victim.c: the JVM's levers. */
void set_stepping(Victim *victim, bool on);
bool suspend_victim(Victim *victim);
void resume_victim(Victim *victim);
jint victim_state(const Victim *victim);
void withdraw_interrupt(JNIEnv *jni, Victim *victim);
/* Without a survey, the last news' stack serves again. */
void keep_news(JNIEnv *jni, Victim *victim, EventType type, const char *sentence,
               const Survey *survey);
void begin_phase(Pursuit *pursuit, Phase phase, Progress progress);

/* Whether this is the first time since the last look, and there is room to remember it. */
bool worth_a_survey(Pursuit *pursuit, jmethodID method);

/* error.c */
bool error_define_classes(JNIEnv *jni);
jobject error_for(JNIEnv *jni, Pursuit *pursuit);
void error_run_hook(JNIEnv *jni, jobject hook);

/* stop.c, stop_outside.c and stop_step.c */
NextLook stop_from_outside(JNIEnv *jni, Victim *victim, Progress progress);
NextLook stop_look(JNIEnv *jni, Victim *victim, Progress progress);
void stop_finish(JNIEnv *jni, Victim *victim);
void stop_note_throw(JNIEnv *jni, Victim *victim, const Survey *survey);
int64_t stop_patience_ns(const Pursuit *pursuit);
bool force_return(jthread thread, jmethodID method);
bool stop_on_step(JNIEnv *jni, Victim *victim, jvmtiFrameInfo at, unsigned traits);

/* pause.c */
NextLook pause_look(JNIEnv *jni, Victim *victim, Progress progress);
bool pause_on_step(JNIEnv *jni, Victim *victim, jvmtiFrameInfo at, unsigned traits);

#endif
