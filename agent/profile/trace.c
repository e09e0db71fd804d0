/* The interrupted instruction says exactly which compiled method ran. Its callers come from the
 * stack, which the JVM gives a moment later. */
#include "trace.h"

#include "code_map.h"
#include "fuse.h"
#include "methods.h"

#include <stdlib.h>

static bool is_waiting(JNIEnv *jni, jthread thread, pid_t tid, jmethodID top) {
    jint state = 0;
    (*jvmti)->GetThreadState(jvmti, thread, &state);
    unsigned traits = method_traits(jni, top, NULL);
    return (traits & METHOD_PLAIN_WAIT) || (state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) ||
           ((traits & METHOD_FRAGILE) && !(state & JVMTI_THREAD_STATE_RUNNABLE)) ||
           ((traits & METHOD_NATIVE) && os_thread_is_asleep(tid));
}

/* The index of the compiled method's caller, or 0 if that method has returned meanwhile. */
static int find_caller(const jvmtiFrameInfo *frames, int count, jmethodID compiled) {
    for (int i = 0; i < count; i++) {
        if (frames[i].method == compiled) {
            return i + 1;
        }
    }
    return 0;
}

void trace_take(JNIEnv *jni, jthread thread, pid_t tid, uintptr_t address, Trace *trace) {
    jvmtiFrameInfo frames[STACK_DEPTH];
    jint count = 0;
    trace->came_late = thread == NULL || address == FUSE_IN_WAIT ||
                       (*jvmti)->GetStackTrace(jvmti, thread, 0, STACK_DEPTH, frames, &count) !=
                           JVMTI_ERROR_NONE ||
                       count == 0 || is_waiting(jni, thread, tid, frames[0].method);
    trace->count = code_map_find(address, trace->methods);
    int next = trace->count > 0 ? find_caller(frames, count, trace->methods[trace->count - 1]) : 0;
    if (trace->count > 0 && next == 0) {
        trace->methods[trace->count++] = NULL;
    }
    if (trace->came_late && next == 0) {
        return;
    }
    while (next < count && trace->count < STACK_DEPTH) {
        trace->methods[trace->count++] = frames[next++].method;
    }
    if (count == STACK_DEPTH || next < count) {
        trace->methods[trace->count - 1] = NULL;
    }
}

void trace_record(JNIEnv *jni, const Trace *trace, const char *account, int64_t cpu_ns) {
    char *owned[STACK_DEPTH];
    const char *names[STACK_DEPTH];
    int count = trace->count;
    for (int i = 0; i < count; i++) {
        owned[i] = trace->methods[i] != NULL ? method_name(jni, trace->methods[i]) : NULL;
        names[i] = owned[i] != NULL            ? owned[i]
                   : trace->methods[i] != NULL ? "(unloaded)"
                                               : STACK_CUT;
    }
    stacks_add(&(StackRow){account, names, (size_t)count, cpu_ns, 1});
    for (int i = 0; i < count; i++) {
        free(owned[i]);
    }
}
