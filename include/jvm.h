/* The JVMTI environment, and what differs between JDK 8 and 25.
 *
 * Locks: none. Every function that takes a JNIEnv may suspend its caller, so no agent lock is held
 * across one. They leave no exception pending. Strings that are returned are the caller's to free,
 * and NULL when out of memory. */
#ifndef CPUWARDEN_JVM_H
#define CPUWARDEN_JVM_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Not in the headers of JDKs before 21. */
enum { JVM_EVENT_VIRTUAL_THREAD_START = 87, JVM_EVENT_VIRTUAL_THREAD_END = 88 };

/* Any other object tag is the address of an account. */
enum { JVM_TAG_AGENT_THREAD = 1 };

typedef void (*JvmCallback)(void);

typedef enum {
    POWER_ACCOUNT, /* GC events, and reading classes and stacks */
    POWER_VIRTUAL_THREADS,
    POWER_STOP,
    POWER_STEP,    /* only at start-up */
    POWER_SUSPEND, /* only one agent may hold it, so ask after a debugger has had its chance */
    POWER_MAP_CODE,
    POWER_PATCH,
    POWER_COUNT
} JvmPower;

/* Set once by jvm_connect. */
extern jvmtiEnv *jvmti;

/* JDK 11 and 17 take an attach before they allow any agent. */
bool jvm_has_started(JavaVM *vm);
bool jvm_connect(JavaVM *vm);
int jvm_feature_version(void);
bool jvm_acquire(JvmPower power);
bool jvm_has(JvmPower power);

/* Only while loading or attaching. jvm_listen also turns the event on for every thread. */
bool jvm_set_callback(int event, JvmCallback callback);
bool jvm_listen(int event, JvmCallback callback);
bool jvm_listen_to_extension(const char *id, JvmCallback callback);

/* The JVM's exit waits 300 ms for any thread in native code. After jvm_begin_exit, a thread that
 * calls jvm_rest_if_exiting blocks for good where the JVM does not wait for it. */
void jvm_begin_exit(void);
void jvm_rest_if_exiting(void);

/* Clears a pending exception, and says whether there was one. */
bool jvm_failed(JNIEnv *jni);
void jvm_free(void *memory);
jlong jvm_tag(jobject object);
jclass jvm_keep_class(JNIEnv *jni, const char *name);
char *jvm_property(const char *name);

/* Fills in the results of a ClassFileLoadHook with a copy of `data`. */
bool jvm_replace_class(const uint8_t *data, size_t length, jint *new_length,
                       unsigned char **new_data);

/* UTF-8, cut at 16,384 characters. */
char *jvm_string(JNIEnv *jni, jstring string);

/* The same, but in `room` if it fits; then it is not to be freed. */
char *jvm_string_in(JNIEnv *jni, jstring string, char *room, size_t room_bytes);

/* The dotted name, without the address that ends a hidden class's name. */
char *jvm_class_name(jclass class);

/* Thread objects. These read fields, and so run no code that a subclass could override. */
bool jvm_bind_thread_fields(JNIEnv *jni);
int64_t jvm_thread_id(JNIEnv *jni, jthread thread);
jstring jvm_thread_name_object(JNIEnv *jni, jthread thread);
char *jvm_thread_name(JNIEnv *jni, jthread thread);
jthreadGroup jvm_thread_group(JNIEnv *jni, jthread thread);
jthreadGroup jvm_group_parent(JNIEnv *jni, jthreadGroup group);
jstring jvm_group_name_object(JNIEnv *jni, jthreadGroup group);
char *jvm_group_name(JNIEnv *jni, jthreadGroup group);
/* JVMTI_THREAD_STATE_ bits of a platform thread. */
jint jvm_thread_status(JNIEnv *jni, jthread thread);
void jvm_make_daemon(JNIEnv *jni, jthread thread);
void jvm_clear_interrupt(JNIEnv *jni, jthread thread);

/* StopThread, which on return has set the error pending, and the interrupt flag, on every JDK. */
bool jvm_stop_thread(jthread thread, jobject error);
bool jvm_is_virtual(JNIEnv *jni, jobject object);
bool jvm_is_carrier(JNIEnv *jni, jthread thread);
/* A local reference to the virtual thread on a carrier, or NULL. For one calling thread only. */
jthread jvm_mounted_thread(jthread carrier);

/* Runs `body` on a new daemon thread in the root group, tagged JVM_TAG_AGENT_THREAD. */
bool jvm_spawn(JNIEnv *jni, const char *name, void (*body)(JNIEnv *jni));

/* HotSpot's own record of a platform thread; valid until the thread's end event returns. */
const void *jvm_thread_record(JNIEnv *jni, jthread thread);

/* Lends the virtual thread's scheduler a spare carrier, for as long as the thread holds on to its
 * own. Returns what jvm_return_carrier needs, or 0. */
jlong jvm_lend_carrier(JNIEnv *jni, jthread virtual_thread);
void jvm_return_carrier(JNIEnv *jni, jthread virtual_thread, jlong loan);

#endif
