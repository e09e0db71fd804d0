#include "jvm.h"

#include <stdlib.h>
#include <string.h>

/* Written once by jvm_bind_thread_fields. */
static struct {
    jclass thread;
    jmethodID constructor;
    jfieldID id, name, record, interrupted;
    jmethodID take_interrupt;
    /* From JDK 19 these three are in a holder object. */
    jfieldID holder, group, status, daemon;
    jfieldID group_name, group_parent;
    jthreadGroup root_group;
} fields;

static jfieldID optional_field(JNIEnv *jni, jclass class, const char *name, const char *type) {
    jfieldID field = (*jni)->GetFieldID(jni, class, name, type);
    return jvm_failed(jni) ? NULL : field;
}

static jmethodID optional_method(JNIEnv *jni, jclass class, const char *name, const char *type) {
    jmethodID method = (*jni)->GetMethodID(jni, class, name, type);
    return jvm_failed(jni) ? NULL : method;
}

static bool bind_groups(JNIEnv *jni) {
    jclass class = jvm_keep_class(jni, "java/lang/ThreadGroup");
    jint count = 0;
    jthreadGroup *roots = NULL;
    if (class == NULL || (*jvmti)->GetTopThreadGroups(jvmti, &count, &roots) != JVMTI_ERROR_NONE) {
        return false;
    }
    fields.root_group = (*jni)->NewGlobalRef(jni, roots[0]);
    jvm_free(roots);
    fields.group_name = optional_field(jni, class, "name", "Ljava/lang/String;");
    fields.group_parent = optional_field(jni, class, "parent", "Ljava/lang/ThreadGroup;");
    return fields.root_group && fields.group_name && fields.group_parent;
}

bool jvm_bind_thread_fields(JNIEnv *jni) {
    jclass class = fields.thread = jvm_keep_class(jni, "java/lang/Thread");
    jclass owner = class;
    if (class != NULL && jvm_feature_version() >= 19) {
        fields.holder = optional_field(jni, class, "holder", "Ljava/lang/Thread$FieldHolder;");
        owner = jvm_keep_class(jni, "java/lang/Thread$FieldHolder");
    }
    if (owner == NULL) {
        return false;
    }
    fields.constructor =
        optional_method(jni, class, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    fields.id = optional_field(jni, class, "tid", "J");
    fields.name = optional_field(jni, class, "name", "Ljava/lang/String;");
    fields.record = optional_field(jni, class, "eetop", "J");
    if (jvm_feature_version() >= 14) {
        fields.interrupted = optional_field(jni, class, "interrupted", "Z");
    } else {
        fields.take_interrupt = optional_method(jni, class, "isInterrupted", "(Z)Z");
    }
    fields.group = optional_field(jni, owner, "group", "Ljava/lang/ThreadGroup;");
    fields.status = optional_field(jni, owner, "threadStatus", "I");
    fields.daemon = optional_field(jni, owner, "daemon", "Z");
    return fields.constructor && fields.id && fields.name && fields.record && fields.group &&
           fields.status && fields.daemon && (fields.interrupted || fields.take_interrupt) &&
           bind_groups(jni);
}

/* A local reference; NULL for a virtual thread. */
static jobject holder_of(JNIEnv *jni, jthread thread) {
    return fields.holder != NULL ? (*jni)->GetObjectField(jni, thread, fields.holder)
                                 : (*jni)->NewLocalRef(jni, thread);
}

static char *string_field(JNIEnv *jni, jobject object, jfieldID field) {
    jstring string = (*jni)->GetObjectField(jni, object, field);
    char *text = jvm_string(jni, string);
    (*jni)->DeleteLocalRef(jni, string);
    return text;
}

int64_t jvm_thread_id(JNIEnv *jni, jthread thread) {
    return (*jni)->GetLongField(jni, thread, fields.id);
}

jstring jvm_thread_name_object(JNIEnv *jni, jthread thread) {
    return (*jni)->GetObjectField(jni, thread, fields.name);
}

char *jvm_thread_name(JNIEnv *jni, jthread thread) {
    return string_field(jni, thread, fields.name);
}

jthreadGroup jvm_thread_group(JNIEnv *jni, jthread thread) {
    jobject holder = holder_of(jni, thread);
    jthreadGroup group = holder != NULL ? (*jni)->GetObjectField(jni, holder, fields.group) : NULL;
    (*jni)->DeleteLocalRef(jni, holder);
    return group;
}

jthreadGroup jvm_group_parent(JNIEnv *jni, jthreadGroup group) {
    return (*jni)->GetObjectField(jni, group, fields.group_parent);
}

jstring jvm_group_name_object(JNIEnv *jni, jthreadGroup group) {
    return (*jni)->GetObjectField(jni, group, fields.group_name);
}

char *jvm_group_name(JNIEnv *jni, jthreadGroup group) {
    return string_field(jni, group, fields.group_name);
}

jint jvm_thread_status(JNIEnv *jni, jthread thread) {
    jobject holder = holder_of(jni, thread);
    jint status = holder != NULL ? (*jni)->GetIntField(jni, holder, fields.status) : 0;
    (*jni)->DeleteLocalRef(jni, holder);
    return status;
}

void jvm_make_daemon(JNIEnv *jni, jthread thread) {
    jobject holder = holder_of(jni, thread);
    if (holder != NULL) {
        (*jni)->SetBooleanField(jni, holder, fields.daemon, JNI_TRUE);
        (*jni)->DeleteLocalRef(jni, holder);
    }
}

const void *jvm_thread_record(JNIEnv *jni, jthread thread) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the field holds an address
    return (const void *)(intptr_t)(*jni)->GetLongField(jni, thread, fields.record);
}

bool jvm_is_virtual(JNIEnv *jni, jobject object) {
    if (fields.holder == NULL || !(*jni)->IsInstanceOf(jni, object, fields.thread)) {
        return false;
    }
    jobject holder = holder_of(jni, object);
    (*jni)->DeleteLocalRef(jni, holder);
    return holder == NULL;
}

bool jvm_is_carrier(JNIEnv *jni, jthread thread) {
    if (fields.holder == NULL) {
        return false;
    }
    jclass class = (*jni)->GetObjectClass(jni, thread);
    char *name = (*jni)->IsSameObject(jni, class, fields.thread) ? NULL : jvm_class_name(class);
    bool is_carrier = name != NULL && strcmp(name, "jdk.internal.misc.CarrierThread") == 0;
    free(name);
    (*jni)->DeleteLocalRef(jni, class);
    return is_carrier;
}

/* Looked up at each use, which is rare, so that VirtualThread is never initialised by us. */
static jobject virtual_thread_field(JNIEnv *jni, jthread thread, const char *name,
                                    const char *type) {
    jclass class = (*jni)->GetObjectClass(jni, thread);
    jfieldID field = optional_field(jni, class, name, type);
    (*jni)->DeleteLocalRef(jni, class);
    return field != NULL ? (*jni)->GetObjectField(jni, thread, field) : NULL;
}

void jvm_clear_interrupt(JNIEnv *jni, jthread thread) {
    if (fields.interrupted == NULL) {
        (*jni)->CallNonvirtualBooleanMethod(jni, thread, fields.thread, fields.take_interrupt,
                                            JNI_TRUE);
        jvm_failed(jni);
        return;
    }
    (*jni)->SetBooleanField(jni, thread, fields.interrupted, JNI_FALSE);
    if (jvm_is_virtual(jni, thread)) {
        /* A carrier mirrors the flag of the thread that it runs. */
        jthread carrier = virtual_thread_field(jni, thread, "carrierThread", "Ljava/lang/Thread;");
        if (carrier != NULL) {
            (*jni)->SetBooleanField(jni, carrier, fields.interrupted, JNI_FALSE);
            (*jni)->DeleteLocalRef(jni, carrier);
        }
    }
}

bool jvm_stop_thread(jthread thread, jobject error) {
    if ((*jvmti)->StopThread(jvmti, thread, error) != JVMTI_ERROR_NONE) {
        return false;
    }
    /* Older JDKs only queue the stop for the VM thread, so that it could land anywhere later. Any
     * safepoint operation that is queued behind it waits for it. */
    jvmtiStackInfo *unused = NULL;
    if (jvm_feature_version() < 17 &&
        (*jvmti)->GetThreadListStackTraces(jvmti, 1, &thread, 0, &unused) == JVMTI_ERROR_NONE) {
        jvm_free(unused);
    }
    return true;
}

static jmethodID scheduler_method(JNIEnv *jni, jthread thread, jobject *scheduler, const char *name,
                                  const char *type) {
    *scheduler = virtual_thread_field(jni, thread, "scheduler", "Ljava/util/concurrent/Executor;");
    return *scheduler != NULL
               ? optional_method(jni, (*jni)->GetObjectClass(jni, *scheduler), name, type)
               : NULL;
}

jlong jvm_lend_carrier(JNIEnv *jni, jthread virtual_thread) {
    jobject scheduler = NULL;
    jmethodID begin =
        scheduler_method(jni, virtual_thread, &scheduler, "beginCompensatedBlock", "()J");
    jlong loan = begin != NULL ? (*jni)->CallLongMethod(jni, scheduler, begin) : 0;
    return jvm_failed(jni) ? 0 : loan;
}

void jvm_return_carrier(JNIEnv *jni, jthread virtual_thread, jlong loan) {
    jobject scheduler = NULL;
    jmethodID end =
        scheduler_method(jni, virtual_thread, &scheduler, "endCompensatedBlock", "(J)V");
    if (end != NULL) {
        (*jni)->CallVoidMethod(jni, scheduler, end, loan);
        jvm_failed(jni);
    }
}

static void JNICALL run_body(jvmtiEnv *env, JNIEnv *jni, void *body) {
    (void)env;
    __extension__((void (*)(JNIEnv *))body)(jni);
}

bool jvm_spawn(JNIEnv *jni, const char *name, void (*body)(JNIEnv *jni)) {
    if ((*jni)->PushLocalFrame(jni, 4) != JNI_OK) {
        jvm_failed(jni);
        return false;
    }
    jstring text = (*jni)->NewStringUTF(jni, name);
    jthread thread = jvm_failed(jni) ? NULL
                                     : (*jni)->NewObject(jni, fields.thread, fields.constructor,
                                                         fields.root_group, text);
    bool started = !jvm_failed(jni) && thread != NULL &&
                   (*jvmti)->SetTag(jvmti, thread, JVM_TAG_AGENT_THREAD) == JVMTI_ERROR_NONE &&
                   (*jvmti)->RunAgentThread(jvmti, thread, run_body, __extension__(void *) body,
                                            JVMTI_THREAD_MAX_PRIORITY) == JVMTI_ERROR_NONE;
    (*jni)->PopLocalFrame(jni, NULL);
    return started;
}
