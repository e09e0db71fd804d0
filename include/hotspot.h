/* HotSpot's internals, through the tables that it exports for its serviceability tools.
 *
 * Locks: none. hotspot_connect runs once, before the rest. */
#ifndef CPUWARDEN_HOTSPOT_H
#define CPUWARDEN_HOTSPOT_H

#include "snapshot.h"

#include <jni.h>
#include <sys/types.h>

/* False when the JVM is not HotSpot. */
bool hotspot_connect(JavaVM *vm);
bool hotspot_bind_class_functions(void); /* part of that */
void *hotspot_symbol(const char *name);

/* `record` is from jvm_thread_record. */
pid_t hotspot_thread_tid(const void *record);
int64_t hotspot_allocated_bytes(const void *record);
bool hotspot_thread_is_in_java(const void *record);

/* These three may leave an exception pending. The first gives a local reference to the class if
 * `loader` has it already, and calls no loader. */
jclass hotspot_loaded_class(JNIEnv *jni, jobject loader, const char *name);
jclass hotspot_define_class(JNIEnv *jni, jobject loader, jobject domain, const char *name,
                            const void *bytes, size_t length);

/* Where a static field is in its class object; 0 when that is not known. */
int64_t hotspot_static_offset(JNIEnv *jni, jclass class, jfieldID field);

/* The address is NULL for a collected object. It means something only under a collector that moves
 * objects in pauses alone, and only until the next one. */
bool hotspot_moves_only_in_pauses(void);
void *hotspot_object_address(jweak object);

/* Makes compiled loops stoppable and stepping harmless. Only in Agent_OnLoad. It leaves alone any
 * flag that the user set. */
void hotspot_prepare_for_stops(void);

/* On JDK 8 and 11, a caller that waits for a suspension to settle can stop at a safepoint with the
 * target's lock held, and so deadlock the JVM. This has it force a safepoint instead of waiting. */
void hotspot_prepare_for_suspends(void);

bool hotspot_polls_counted_loops(void);
const char *hotspot_collector(void);

/* The kind of a thread that is not a Java thread, from its native or internal name. */
Kind hotspot_thread_kind(const char *name);

/* Whether a thread of the root group with this name is one of the JVM's own. */
bool hotspot_is_service_name(const char *name);

/* JDK 8 gives its threads no native names, but lists them with their CPU times. */
void hotspot_each_internal_thread(JNIEnv *jni,
                                  void (*visit)(const char *name, int64_t cpu_ns, void *context),
                                  void *context);

#endif
