#include "method_traits.h"

#include "methods.h"

#include "glob_match.h"

#include <string.h>

typedef struct {
    const char *pattern;
    unsigned traits;
} Pattern;

static const Pattern JDK_METHODS[] = {
    {"java.lang.ClassLoader.loadClass*", METHOD_INITIALISER},
    {"java.lang.ClassLoader.defineClass*", METHOD_INITIALISER},
    {"java.lang.invoke.MethodHandleNatives.link*", METHOD_INITIALISER},
    {"java.lang.Shutdown.*", METHOD_INITIALISER},
    {"java.lang.ApplicationShutdownHooks.*", METHOD_INITIALISER},
    {"java.lang.Thread.exit", METHOD_FRAGILE},
    {"java.lang.Thread.start*", METHOD_FRAGILE},
    {"java.lang.VirtualThread.*", METHOD_FRAGILE},
    {"jdk.internal.vm.*", METHOD_FRAGILE | METHOD_PLUMBING},
    {"java.util.regex.*", METHOD_PURE},
    {"java.math.*", METHOD_PURE},
    /* BigInteger runs its recursion through these, even on one thread. */
    {"java.util.concurrent.ForkJoinTask.invoke", METHOD_PURE},
    {"java.util.concurrent.ForkJoinTask.doExec", METHOD_PURE},
    {"java.util.concurrent.RecursiveTask.exec", METHOD_PURE},
    {"java.lang.String.*", METHOD_PURE},
    {"java.lang.String[LU][aT]*", METHOD_PURE},
    {"java.lang.Character*", METHOD_PURE},
    {"java.lang.Integer.*", METHOD_PURE},
    {"java.lang.Long.*", METHOD_PURE},
    {"java.lang.*Math.*", METHOD_PURE},
    {"java.util.Arrays.copyOf*", METHOD_PURE},
    {"java.util.Objects.*", METHOD_PURE},
    {"jdk.internal.util.Preconditions.*", METHOD_PURE},
    {"java.util.concurrent.*", METHOD_CONCURRENT},
    {"java.lang.Object.wait*", METHOD_PLAIN_WAIT},
    {"java.lang.Thread.sleep*", METHOD_PLAIN_WAIT},
    {"java.lang.Thread.join", METHOD_PLAIN_WAIT},
    {"java.util.concurrent.TimeUnit.*", METHOD_PLAIN_WAIT},
    {"java.util.concurrent.locks.LockSupport.park*", METHOD_PLAIN_WAIT},
    {"*.misc.Unsafe.park", METHOD_PLAIN_WAIT},
    {"java.util.concurrent.locks.AbstractQueued*", METHOD_QUEUED},
    {"java.util.concurrent.locks.StampedLock*", METHOD_QUEUED},
    {"java.util.concurrent.ThreadPoolExecutor.getTask", METHOD_POOL_LOOP},
    {"java.util.concurrent.ForkJoinPool.runWorker", METHOD_POOL_LOOP},
    {"java.util.concurrent.ForkJoinPool.awaitWork", METHOD_POOL_LOOP},
    {"java.util.concurrent.ForkJoinPool.deregisterWorker", METHOD_POOL_LOOP},
    {"java.util.concurrent.DelayScheduler.loop", METHOD_POOL_LOOP},
    {"java.util.TimerThread.mainLoop", METHOD_POOL_LOOP},
    {"java.util.concurrent.ThreadPoolExecutor.addWorker", METHOD_POOL_START},
    {"java.util.concurrent.ForkJoinPool.createWorker", METHOD_POOL_START},
    {"java.util.concurrent.ForkJoinPool.startDelayScheduler", METHOD_POOL_START},
    {"java.lang.*", METHOD_PLUMBING},
    {"java.util.*", METHOD_PLUMBING},
    {"java.security.AccessController.*", METHOD_PLUMBING},
    {"*.reflect.*", METHOD_PLUMBING},
    {"io.cpuwarden.boot.Hooks.*", METHOD_PLUMBING},
    {NULL, 0}};

static const Pattern API_METHODS[] = {{"io.cpuwarden.Budget.runTask", METHOD_BOUNDARY},
                                      {"io.cpuwarden.Player.runProgram", METHOD_BOUNDARY},
                                      {"io.cpuwarden.Budget.*", METHOD_OURS},
                                      {"io.cpuwarden.Player.*", METHOD_OURS},
                                      {"io.cpuwarden.Cpu.*", METHOD_OURS},
                                      {"io.cpuwarden.Agent.*", METHOD_OURS},
                                      {NULL, 0}};

unsigned traits_from_name(const char *name, bool in_jdk) {
    unsigned traits = in_jdk ? METHOD_JDK : 0;
    for (const Pattern *entry = in_jdk ? JDK_METHODS : API_METHODS; entry->pattern; entry++) {
        traits |= glob_matches(entry->pattern, name) ? entry->traits : 0;
    }
    return traits | (strstr(name, ".<clinit>") != NULL ? METHOD_INITIALISER : 0);
}
