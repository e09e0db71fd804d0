/* The agent's two Java classes, which it carries as bytes: StopError and Hooks. */
#include "internal.h"

#include "boot_classes.h"

typedef struct {
    jclass class;
    jmethodID constructor;
    jobject spare; /* for when the heap is full */
} ErrorClass;

static ErrorClass boot_error;
static ErrorClass api_error_storage;
static const ErrorClass *_Atomic api_error = &boot_error;
static atomic_flag api_error_taken = ATOMIC_FLAG_INIT;
static jclass hooks_class;
static jmethodID run_hook;

/* A global reference, or NULL. */
static jobject new_error(JNIEnv *jni, const ErrorClass *error, const char *reason) {
    jstring message = (*jni)->NewStringUTF(jni, reason);
    jobject local =
        !jvm_failed(jni) ? (*jni)->NewObject(jni, error->class, error->constructor, message) : NULL;
    jobject global = jvm_failed(jni) || local == NULL ? NULL : (*jni)->NewGlobalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, message);
    return global;
}

static bool bind_error(JNIEnv *jni, ErrorClass *error, jclass class) {
    error->class = (*jni)->NewGlobalRef(jni, class);
    error->constructor = (*jni)->GetMethodID(jni, class, "<init>", "(Ljava/lang/String;)V");
    error->spare = jvm_failed(jni) ? NULL : new_error(jni, error, "over its budget");
    return error->spare != NULL;
}

static jclass define(JNIEnv *jni, const unsigned char *bytes, size_t length) {
    jclass class = (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)bytes, (jsize)length);
    return jvm_failed(jni) ? NULL : (*jni)->NewGlobalRef(jni, class);
}

bool error_define_classes(JNIEnv *jni) {
    jclass error = define(jni, STOP_ERROR_CLASS, sizeof STOP_ERROR_CLASS);
    hooks_class = define(jni, HOOKS_CLASS, sizeof HOOKS_CLASS);
    if (error == NULL || hooks_class == NULL) {
        return false;
    }
    jclass runnable = jvm_keep_class(jni, "java/lang/Runnable");
    run_hook = runnable != NULL ? (*jni)->GetMethodID(jni, runnable, "run", "()V") : NULL;
    return !jvm_failed(jni) && run_hook != NULL && bind_error(jni, &boot_error, error);
}

jclass enforce_hooks_class(void) {
    return hooks_class;
}

void enforce_set_api_error(JNIEnv *jni, jclass class) {
    if (!(*jni)->IsSameObject(jni, class, boot_error.class) &&
        !atomic_flag_test_and_set(&api_error_taken) && bind_error(jni, &api_error_storage, class)) {
        api_error = &api_error_storage;
    }
}

static jobject error_or_spare(JNIEnv *jni, const char *reason, bool in_task) {
    const ErrorClass *error = in_task ? api_error : &boot_error;
    jobject object = new_error(jni, error, reason);
    return object != NULL ? object : (*jni)->NewGlobalRef(jni, error->spare);
}

jobject error_for(JNIEnv *jni, Pursuit *pursuit) {
    if (pursuit->error == NULL) {
        pursuit->error = error_or_spare(jni, pursuit->order.reason, pursuit->order.in_task);
    }
    return pursuit->error != NULL ? pursuit->error : boot_error.spare;
}

void enforce_throw(JNIEnv *jni, const char *reason, bool in_task) {
    jobject error = error_or_spare(jni, reason, in_task);
    (*jni)->Throw(jni, error != NULL ? error : boot_error.spare);
    (*jni)->DeleteGlobalRef(jni, error);
}

void error_run_hook(JNIEnv *jni, jobject hook) {
    if (hook != NULL) {
        (*jni)->CallVoidMethod(jni, hook, run_hook);
        jvm_failed(jni);
    }
}
