#include "patches.h"

#include "classfile.h"
#include "jvm_text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { EXECUTOR, EXECUTOR_WORKER, FORK_JOIN_POOL, FORK_JOIN_WORKER, VIRTUAL_THREAD, CLASS_COUNT };

static const char *const NAMES[CLASS_COUNT] = {
    "java.util.concurrent.ThreadPoolExecutor", "java.util.concurrent.ThreadPoolExecutor$Worker",
    "java.util.concurrent.ForkJoinPool", "java.util.concurrent.ForkJoinWorkerThread",
    "java.lang.BaseVirtualThread"};

static jclass classes[CLASS_COUNT];
static int class_count;
static atomic_int patched_count;
static jfieldID worker_pool, worker_thread, fork_join_pool;

static void JNICALL on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader,
                                  const char *name, jobject domain, jint length,
                                  const unsigned char *data, jint *new_length,
                                  unsigned char **new_data) {
    (void)jni, (void)domain;
    if (redefined == NULL || loader != NULL) {
        return;
    }
    /* By name: `redefined` is also set for classes that load meanwhile. */
    char dotted[64];
    snprintf(dotted, sizeof dotted, "%s", name != NULL ? name : "");
    text_from_signature(dotted);
    for (int i = 0; i < class_count; i++) {
        size_t patched_length = 0;
        uint8_t *patched =
            strcmp(dotted, NAMES[i]) == 0
                ? classfile_hook_constructors((Bytes){data, (size_t)length},
                                              "io/cpuwarden/boot/Hooks", "created", &patched_length)
                : NULL;
        if (patched != NULL &&
            (*env)->Allocate(env, (jlong)patched_length, new_data) == JVMTI_ERROR_NONE) {
            memcpy(*new_data, patched, patched_length);
            *new_length = (jint)patched_length;
            patched_count++;
        }
        free(patched);
    }
}

/* Not FindClass: initialising ForkJoinPool would fix the common pool's size before `main` could. */
static bool load_classes(JNIEnv *jni) {
    jclass class = jvm_keep_class(jni, "java/lang/Class");
    jmethodID for_name = class == NULL
                             ? NULL
                             : (*jni)->GetStaticMethodID(
                                   jni, class, "forName",
                                   "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    int count = jvm_has(POWER_VIRTUAL_THREADS) ? CLASS_COUNT : VIRTUAL_THREAD;
    for (; !jvm_failed(jni) && for_name != NULL && class_count < count; class_count++) {
        jstring name = (*jni)->NewStringUTF(jni, NAMES[class_count]);
        jclass found = jvm_failed(jni) ? NULL
                                       : (*jni)->CallStaticObjectMethod(jni, class, for_name, name,
                                                                        JNI_FALSE, NULL);
        if (jvm_failed(jni) || (classes[class_count] = (*jni)->NewGlobalRef(jni, found)) == NULL) {
            return false;
        }
    }
    return class_count == count;
}

static bool bind_field(JNIEnv *jni, jfieldID *field, int class, const char *name,
                       const char *type) {
    *field = (*jni)->GetFieldID(jni, classes[class], name, type);
    return !jvm_failed(jni);
}

/* The hook stays on: when another agent retransforms one of the classes, the JVM starts again from
 * the original bytes. */
bool patches_apply(JNIEnv *jni) {
    bool applied =
        jvm_acquire(POWER_PATCH) && load_classes(jni) &&
        bind_field(jni, &worker_pool, EXECUTOR_WORKER, "this$0",
                   "Ljava/util/concurrent/ThreadPoolExecutor;") &&
        bind_field(jni, &worker_thread, EXECUTOR_WORKER, "thread", "Ljava/lang/Thread;") &&
        bind_field(jni, &fork_join_pool, FORK_JOIN_WORKER, "pool",
                   "Ljava/util/concurrent/ForkJoinPool;") &&
        jvm_listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, (JvmCallback)on_class_file) &&
        (*jvmti)->RetransformClasses(jvmti, class_count, classes) == JVMTI_ERROR_NONE;
    return applied && patched_count == class_count;
}

Creation patches_classify(JNIEnv *jni, jobject object) {
    if (class_count > VIRTUAL_THREAD &&
        (*jni)->IsInstanceOf(jni, object, classes[VIRTUAL_THREAD])) {
        return (Creation){.thread = object};
    }
    if ((*jni)->IsInstanceOf(jni, object, classes[EXECUTOR_WORKER])) {
        jthread thread = (*jni)->GetObjectField(jni, object, worker_thread);
        return (Creation){thread != NULL ? (*jni)->GetObjectField(jni, object, worker_pool) : NULL,
                          thread};
    }
    if ((*jni)->IsInstanceOf(jni, object, classes[FORK_JOIN_WORKER])) {
        return (Creation){(*jni)->GetObjectField(jni, object, fork_join_pool), object};
    }
    bool is_pool = (*jni)->IsInstanceOf(jni, object, classes[EXECUTOR]) ||
                   (*jni)->IsInstanceOf(jni, object, classes[FORK_JOIN_POOL]);
    return (Creation){.pool = is_pool ? object : NULL};
}
