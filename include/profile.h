/* Which methods use the CPU: each thread's stack is sampled by the CPU that it has used, so that a
 * thread that waits is never looked at.
 *
 * Locks: private ones, never held across a call into the JVM or a write to the disk.
 * Failure: a sample that finds no memory is counted under a row that names no method. */
#ifndef CPUWARDEN_PROFILE_H
#define CPUWARDEN_PROFILE_H

#include "meter.h"
#include "report.h"

/* While loading or attaching; again, to change the period. Then give every thread that already runs
 * to profile_follow_older. */
bool profile_start(JNIEnv *jni, int64_t period_ns);
int64_t profile_period_ns(void); /* 0 while it is off */
void profile_follow_older(JNIEnv *jni, MeterThread *thread, jthread object);

/* On the thread concerned. They do nothing before profile_start. */
void profile_on_started(JNIEnv *jni, MeterThread *thread, jthread object);
void profile_on_ending(MeterThread *thread, int64_t cpu_ns);

/* On the reporting thread. Unless it is urgent, a large profile is rewritten less often. */
void profile_write(Report *report, bool is_urgent);

/* After jvm_begin_exit. */
void profile_shut_down(void);

#endif
