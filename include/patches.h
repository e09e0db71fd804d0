/* Makes the JDK's pools, their workers and virtual threads call Hooks.created when they are made.
 *
 * Locks: none. patches_apply runs once, after Hooks is defined; any thread may then classify. */
#ifndef CPUWARDEN_PATCHES_H
#define CPUWARDEN_PATCHES_H

#include "jvm.h"

/* A pool, a virtual thread, or both members for a pool's worker. Local references or NULL. */
typedef struct {
    jobject pool;
    jthread thread;
} Creation;

bool patches_apply(JNIEnv *jni, bool attaching);
Creation patches_classify(JNIEnv *jni, jobject object);

#endif
