/* Who a new thread belongs to. No JVMTI event names a thread's parent or a pool's maker, so
 * Thread.start0 is wrapped, and a few constructors call Hooks.created. */
#include "internal.h"

#include "hotspot.h"
#include "patches.h"

enum { ORIGIN_DEPTH = 64 };

typedef void(JNICALL *StartThread)(JNIEnv *, jobject);
typedef void(JNICALL *SetNativeName)(JNIEnv *, jobject, jstring);

static StartThread start_thread;
static SetNativeName set_native_name;

/* Whether the calling thread is making a thread or pool for its account's own use. It is not when
 * the JDK or the host does so on its behalf, for everyone to share. */
static bool is_own_making(JNIEnv *jni, const GuestSet *guest, bool is_pool, bool is_visit) {
    jvmtiFrameInfo frames[ORIGIN_DEPTH];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, NULL, 0, ORIGIN_DEPTH, frames, &count);
    bool by_host = false;
    for (jint i = 0; i < count; i++) {
        unsigned traits = method_traits(jni, frames[i].method, guest);
        if (traits & (METHOD_GUEST | METHOD_OURS)) {
            return !by_host || (traits & METHOD_BOUNDARY);
        }
        if (!by_host && (traits & METHOD_JDK) &&
            ((traits & (METHOD_INITIALISER | METHOD_POOL_START)) || !(traits & METHOD_PLUMBING))) {
            return false;
        }
        by_host |= !(traits & METHOD_JDK);
        if (by_host && (is_pool || is_visit)) {
            return false;
        }
    }
    return true;
}

static void note_starter(JNIEnv *jni, Task *task) {
    jvmtiFrameInfo frames[ORIGIN_DEPTH];
    jint count = 0;
    (*jvmti)->GetStackTrace(jvmti, NULL, 0, ORIGIN_DEPTH, frames, &count);
    if (task != NULL && sampling_reach() == SAMPLE_ALL) {
        guests_visit(jni, task, frames, count);
    }
    LoaderChain loaders = {0};
    for (jint i = 0; i < count && loaders.ids[0] == 0; i++) {
        loaders = method_loaders(jni, frames[i].method);
    }
    warden_lock();
    if (task == NULL || task->account == NULL) {
        guests_note_host(loaders);
    }
    warden_unlock();
}

typedef struct {
    Account *account; /* a new reference, or NULL */
    bool is_member;
} Maker;

static Maker find_maker(JNIEnv *jni, bool is_pool) {
    Task *task = task_current();
    if (task == NULL) {
        return (Maker){0};
    }
    warden_lock();
    Account *account = account_retain(task->account);
    bool is_visit = task->visiting;
    GuestSet *guest = account != NULL ? guest_set_retain(account_guest(account)) : NULL;
    warden_unlock();
    bool is_own = account != NULL && is_own_making(jni, guest, is_pool, is_visit);
    guest_set_release(guest);
    if (account != NULL && !is_own) {
        warden_lock();
        account_release(account);
        warden_unlock();
    }
    return (Maker){is_own ? account : NULL, account != NULL};
}

static bool is_over_thread_limit(Account *account, const Task *starter) {
    int count = account->task_count + account->reserved_count;
    count -= count >= account->budget.limits.max_threads ? guests_count_visitors(account) : 0;
    if (!account->budget.started || count < account->budget.limits.max_threads) {
        return false;
    }
    if (!account->said_threads) {
        EventRow row = event_about(EVENT_EXCEEDED, account, starter);
        row.action = account->dry_run ? row.action : "refuse";
        row.limit = "max-threads";
        row.allowed = account->budget.limits.max_threads;
        row.used = count + 1;
        account->said_threads = true;
        account->thread_note_id = events_add(row);
    }
    return !account->dry_run;
}

/* Takes over the reference. False, with a StopError pending, when the thread may not start. */
static bool bequeath(JNIEnv *jni, jthread thread, Account *account) {
    char reason[REASON_BYTES] = "";
    Task *starter = task_current();
    int64_t note_id = 0;
    bool takes_turns = false;
    bool is_virtual = jvm_is_virtual(jni, thread);
    warden_lock();
    FOR_CHAIN(payer, account) {
        takes_turns |= payer->turns != NULL;
        if (account_is_stopping(payer)) {
            account_stop_reason(payer, NULL, reason);
        } else if (payer->named == payer && is_over_thread_limit(payer, starter)) {
            account_stop_reason(payer, "max-threads", reason);
        }
        if (payer->named == payer && payer->thread_note_id != 0) {
            note_id = payer->thread_note_id;
            payer->thread_note_id = 0;
        }
    }
    bool allowed = reason[0] == '\0';
    bool in_task = account->is_task;
    FOR_CHAIN(payer, allowed ? account : NULL) {
        payer->reserved_count++;
        payer->virtual_count += is_virtual;
    }
    account_release(allowed ? NULL : account);
    warden_unlock();
    if (note_id != 0 && starter != NULL) {
        task_complete_note(jni, starter, note_id);
    }
    if (!allowed) {
        enforce_throw(jni, reason, in_task);
        return false;
    }
    if (takes_turns) {
        jvm_make_daemon(jni, thread); /* or its pause would keep the JVM from exiting */
    }
    account_tag(thread, account, TAG_RESERVATION_BIT | (is_virtual ? TAG_VIRTUAL_BIT : 0));
    return true;
}

static bool claim_thread(JNIEnv *jni, jthread thread) {
    if (sampling_reach() != SAMPLE_NONE) {
        note_starter(jni, task_current());
    }
    Maker maker = find_maker(jni, false);
    if (maker.is_member && maker.account == NULL) {
        /* It may have the guest's thread group, but only by accident. */
        (*jvmti)->SetTag(jvmti, thread, TAG_HOSTS_THREAD);
    }
    return maker.account == NULL || bequeath(jni, thread, maker.account);
}

static void JNICALL on_start(JNIEnv *jni, jobject thread) {
    if (jvm_tag(thread) == 0 && !claim_thread(jni, thread)) {
        return;
    }
    start_thread(jni, thread);
    jthrowable failure = (*jni)->ExceptionOccurred(jni);
    if (failure != NULL) {
        (*jni)->ExceptionClear(jni);
        /* The exception may also be one that someone threw at this thread meanwhile. */
        jlong tag = jvm_thread_status(jni, thread) == 0 ? jvm_tag(thread) : 0;
        if (tag != 0) {
            (*jvmti)->SetTag(jvmti, thread, 0);
            warden_lock();
            account_untag(tag);
            warden_unlock();
        }
        (*jni)->Throw(jni, failure);
    }
}

static void JNICALL on_rename(JNIEnv *jni, jobject thread, jstring name) {
    set_native_name(jni, thread, name);
    MeterThread *current = meter_current();
    if ((*jni)->ExceptionCheck(jni) || current == NULL) {
        return;
    }
    if ((*jni)->IsSameObject(jni, thread, current->object)) {
        membership_match(jni, current, thread);
    } else {
        reporter_request(REQUEST_RENAMES);
    }
}

static void JNICALL on_created(JNIEnv *jni, jclass hooks, jobject object) {
    (void)hooks;
    Creation creation = object != NULL ? patches_classify(jni, object) : (Creation){0};
    if (creation.pool != NULL && creation.thread != NULL) {
        Account *owner = account_from_tag(jvm_tag(creation.pool));
        if (owner != NULL && jvm_tag(creation.thread) == 0) {
            warden_lock();
            owner = account_is_dissolved(owner) ? NULL : account_retain(owner);
            warden_unlock();
            if (owner != NULL) {
                bequeath(jni, creation.thread, owner);
            }
        }
    } else if (creation.thread != NULL && task_current() != NULL) {
        claim_thread(jni, creation.thread);
    } else if (creation.pool != NULL && jvm_tag(creation.pool) == 0) {
        Account *owner = find_maker(jni, true).account;
        if (owner != NULL) {
            account_tag(creation.pool, owner, 0);
        }
    }
}

/* The JVM warns when anyone but a class of the boot loader rebinds Thread's natives. */
static jboolean JNICALL wrap_thread_natives(JNIEnv *jni, jclass hooks) {
    (void)hooks;
    JNINativeMethod wrappers[] = {
        {"start0", "()V", __extension__(void *) on_start},
        {"setNativeName", "(Ljava/lang/String;)V", __extension__(void *) on_rename}};
    jclass thread = (*jni)->FindClass(jni, "java/lang/Thread");
    return thread != NULL && (*jni)->RegisterNatives(jni, thread, wrappers, 2) == JNI_OK;
}

bool lineage_start(JNIEnv *jni, bool attaching) {
    JNINativeMethod natives[] = {
        {"created", "(Ljava/lang/Object;)V", __extension__(void *) on_created},
        {"wrapThreadNatives", "()Z", __extension__(void *) wrap_thread_natives}};
    jclass hooks = enforce_hooks_class();
    start_thread = __extension__(StartThread) hotspot_symbol("JVM_StartThread");
    set_native_name = __extension__(SetNativeName) hotspot_symbol("JVM_SetNativeThreadName");
    jmethodID install = (*jni)->GetStaticMethodID(jni, hooks, "install", "()Z");
    if (jvm_failed(jni) || start_thread == NULL || set_native_name == NULL ||
        (*jni)->RegisterNatives(jni, hooks, natives, 2) != JNI_OK) {
        jvm_failed(jni);
        return false;
    }
    bool wrapped = (*jni)->CallStaticBooleanMethod(jni, hooks, install);
    return !jvm_failed(jni) && wrapped && patches_apply(jni, attaching);
}
