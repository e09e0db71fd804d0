/* A way out of compiled loops that have no safepoint.
 *
 * C2 takes the safepoint out of a counted loop that has a call, even if the call is on a branch
 * that is never taken. So as classes load, each such loop gets a tripwire: it reads a static field
 * whose type is a class that does not exist. Compiled code relies on that field being null, and
 * leaves for the interpreter when it is not. Where all the calls are inlined, C2 moves the read out
 * of the loop.
 *
 * The field is in a class of its own for each loader, package and protection domain, so that no
 * loader or security manager is asked about it and no module needs to read another.
 *
 * Locks: a JVMTI raw monitor guards the list of those classes. Threads: see each function. */
#ifndef CPUWARDEN_TRIPWIRE_H
#define CPUWARDEN_TRIPWIRE_H

#include "jvm.h"

/* Once, at start-up. `is_guest` is asked about each class that loads, by its dotted name. */
bool tripwires_start(JNIEnv *jni, bool (*is_guest)(JNIEnv *, const char *name, jobject loader));

/* In a signal handler on the thread of `record`. Trips every wire if that thread is in Java code,
 * and says whether it was. It needs nothing of the JVM, which may be waiting for this thread. */
bool tripwires_trip(const void *record);

/* Tripped wires send everyone's loops back to the interpreter, so a Java thread must soon reset
 * them. Any thread may ask. */
bool tripwires_need_reset(void);
void tripwires_reset(JNIEnv *jni);

#endif
