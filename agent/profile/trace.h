/* What a thread was running when its fuse blew. Only the sampler's thread calls this. */
#ifndef CPUWARDEN_PROFILE_TRACE_H
#define CPUWARDEN_PROFILE_TRACE_H

#include "jvm.h"
#include "stacks.h"

typedef struct {
    jmethodID methods[STACK_DEPTH]; /* the running one first; NULL where callers are left out */
    int count;                      /* 0 if nothing is known */
    bool came_late;                 /* the thread was waiting or gone by then */
} Trace;

/* `thread` may be NULL, and `address` is the fuse's `blown_at`. */
void trace_take(JNIEnv *jni, jthread thread, pid_t tid, uintptr_t address, Trace *trace);

/* Names its methods, and adds it to the stacks. */
void trace_record(JNIEnv *jni, const Trace *trace, const char *account, int64_t cpu_ns);

#endif
