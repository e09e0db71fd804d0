/* What the agent knows about methods, and whose code they are.
 *
 * Locks: a private one guards the cache, and is never held across a call into the JVM. Any Java
 * thread may call these. Failure: a method that cannot be read counts as fragile JDK code. */
#ifndef CPUWARDEN_METHODS_H
#define CPUWARDEN_METHODS_H

#include "config.h"
#include "jvm.h"

#include <stdatomic.h>

enum {
    METHOD_GUEST = 1 << 0, /* of the GuestSet that was asked about */
    METHOD_JDK = 1 << 1,
    METHOD_OURS = 1 << 2,
    METHOD_NATIVE = 1 << 3,
    METHOD_BOUNDARY = 1 << 4,    /* a task's stop unwinds to here */
    METHOD_INITIALISER = 1 << 5, /* a throw would ruin a class, and a pause would hold one */
    METHOD_FRAGILE = 1 << 6,     /* a throw is never safe */
    METHOD_PURE = 1 << 7,        /* touches nothing but its caller's values */
    METHOD_CONCURRENT = 1 << 8,  /* other threads may be waiting for it to finish */
    METHOD_PLAIN_WAIT = 1 << 9,  /* sleeps or waits, and is in no lock's queue */
    METHOD_QUEUED = 1 << 10,     /* a throw would strand the waiters behind it */
    METHOD_POOL_LOOP = 1 << 11,  /* a pool's worker between tasks */
    METHOD_POOL_START = 1 << 12, /* a pool making a worker */
    METHOD_PLUMBING = 1 << 13    /* JDK code that only passes on its caller's request */
};

enum { LOADER_DEPTH = 4 };

/* Identities of a class's loader and its first parents; 0 where the JDK's own begin. */
typedef struct {
    jlong ids[LOADER_DEPTH];
} LoaderChain;

/* The guest's classes: by name, or by loader. It is immutable and counts references. Where a set is
 * asked for, NULL means every class outside the JDK. */
typedef struct {
    atomic_int references;
    jlong loader_id; /* or 0 */
    size_t glob_count;
    char *globs[];
} GuestSet;

GuestSet *guest_set_new(const StringList *globs, jlong loader_id);
GuestSet *guest_set_retain(GuestSet *set);
void guest_set_release(GuestSet *set);
bool guest_set_has(const GuestSet *set, const char *class_name, LoaderChain loaders);

bool loader_bind_fields(JNIEnv *jni);
LoaderChain loader_chain(JNIEnv *jni, jobject loader);
jlong loader_of_class_path(void);

unsigned method_traits(JNIEnv *jni, jmethodID id, const GuestSet *guest);
LoaderChain method_loaders(JNIEnv *jni, jmethodID id);

/* The SITE_ bits of classfile.h. */
unsigned method_site(JNIEnv *jni, jmethodID id, jlocation location);
bool method_may_hold_lock(JNIEnv *jni, jmethodID id);

/* "package.Class.method"; the caller frees it. */
char *method_name(JNIEnv *jni, jmethodID id);

/* One "at Class.method(File:line)" line for each of the first frames; "..." for one without a
 * method. */
void method_print_frames(JNIEnv *jni, const jvmtiFrameInfo *frames, int count, FILE *out);

#endif
