#include "patches.h"

#include "classfile.h"
#include "hotspot.h"
#include "jvm_text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { VIRTUAL_THREAD, EXECUTOR_WORKER, FORK_JOIN_WORKER, EXECUTOR, FORK_JOIN_POOL, CLASS_COUNT };

static const char *const NAMES[CLASS_COUNT] = {
    "java/lang/BaseVirtualThread", "java/util/concurrent/ThreadPoolExecutor$Worker",
    "java/util/concurrent/ForkJoinWorkerThread", "java/util/concurrent/ThreadPoolExecutor",
    "java/util/concurrent/ForkJoinPool"};

static atomic_bool is_patched[CLASS_COUNT];
static _Atomic jclass classes[CLASS_COUNT];

static void JNICALL on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader,
                                  const char *name, jobject domain, jint length,
                                  const unsigned char *data, jint *new_length,
                                  unsigned char **new_data) {
    (void)env, (void)jni, (void)redefined, (void)domain;
    static const Patch PATCH = {PATCH_CONSTRUCTORS, "io/cpuwarden/boot/Hooks", "created",
                                "(Ljava/lang/Object;)V"};
    for (int i = 0; loader == NULL && name != NULL && i < CLASS_COUNT; i++) {
        if (strcmp(name, NAMES[i]) == 0) {
            size_t patched_length = 0;
            uint8_t *patched =
                classfile_patch((Bytes){data, (size_t)length}, &PATCH, &patched_length);
            is_patched[i] =
                patched != NULL && jvm_replace_class(patched, patched_length, new_length, new_data);
            if (!is_patched[i]) {
                fprintf(stderr, "cpuwarden: cannot patch %s; its threads may miss their account\n",
                        name);
            }
            free(patched);
        }
    }
}

/* Not FindClass: initialising ForkJoinPool would fix the common pool's size before `main` could. */
static void load_class(JNIEnv *jni, const char *name) {
    char dotted[64];
    snprintf(dotted, sizeof dotted, "%s", name);
    text_from_signature(dotted);
    jclass class = (*jni)->FindClass(jni, "java/lang/Class");
    jmethodID for_name = jvm_failed(jni)
                             ? NULL
                             : (*jni)->GetStaticMethodID(
                                   jni, class, "forName",
                                   "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    jstring text = jvm_failed(jni) || for_name == NULL ? NULL : (*jni)->NewStringUTF(jni, dotted);
    if (!jvm_failed(jni) && text != NULL) {
        (*jni)->CallStaticObjectMethod(jni, class, for_name, text, JNI_FALSE, NULL);
        jvm_failed(jni);
    }
}

/* The hook stays on for the classes that load later, and because the JVM starts again from the
 * original bytes when another agent retransforms one. */
bool patches_apply(JNIEnv *jni, bool attaching) {
    if (!jvm_acquire(POWER_PATCH) ||
        !jvm_listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, (JvmCallback)on_class_file)) {
        return false;
    }
    jclass older[CLASS_COUNT];
    int older_count = 0;
    for (int i = 0; i < CLASS_COUNT; i++) {
        if (attaching) {
            load_class(jni, NAMES[i]); /* waits for a load that began before the hook */
        }
        jclass class = is_patched[i] ? NULL : hotspot_loaded_class(jni, NULL, NAMES[i]);
        if (jvm_failed(jni)) {
            return false;
        }
        if (class != NULL) {
            older[older_count++] = class;
        }
    }
    return older_count == 0 ||
           (*jvmti)->RetransformClasses(jvmti, older_count, older) == JVMTI_ERROR_NONE;
}

static bool is_instance(JNIEnv *jni, jobject object, int which) {
    if (is_patched[which] && classes[which] == NULL) {
        jclass class = hotspot_loaded_class(jni, NULL, NAMES[which]);
        if (class != NULL) {
            classes[which] = (*jni)->NewGlobalRef(jni, class);
        } else {
            jvm_failed(jni);
        }
    }
    return classes[which] != NULL && (*jni)->IsInstanceOf(jni, object, classes[which]);
}

static jobject read_field(JNIEnv *jni, jobject object, int which, const char *name,
                          const char *type) {
    jfieldID field = (*jni)->GetFieldID(jni, classes[which], name, type);
    return jvm_failed(jni) ? NULL : (*jni)->GetObjectField(jni, object, field);
}

Creation patches_classify(JNIEnv *jni, jobject object) {
    if (is_instance(jni, object, VIRTUAL_THREAD)) {
        return (Creation){.thread = object};
    }
    if (is_instance(jni, object, EXECUTOR_WORKER)) {
        jobject pool = read_field(jni, object, EXECUTOR_WORKER, "this$0",
                                  "Ljava/util/concurrent/ThreadPoolExecutor;");
        jthread thread = read_field(jni, object, EXECUTOR_WORKER, "thread", "Ljava/lang/Thread;");
        return pool != NULL && thread != NULL ? (Creation){pool, thread} : (Creation){0};
    }
    if (is_instance(jni, object, FORK_JOIN_WORKER)) {
        return (Creation){read_field(jni, object, FORK_JOIN_WORKER, "pool",
                                     "Ljava/util/concurrent/ForkJoinPool;"),
                          object};
    }
    bool is_pool = is_instance(jni, object, EXECUTOR) || is_instance(jni, object, FORK_JOIN_POOL);
    return (Creation){.pool = is_pool ? object : NULL};
}
