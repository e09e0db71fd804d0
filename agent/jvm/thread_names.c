#include "hotspot.h"

#include "glob_match.h"

static bool matches_any(const char *const *patterns, const char *name) {
    while (*patterns != NULL && !glob_matches(*patterns, name)) {
        patterns++;
    }
    return *patterns != NULL;
}

/* Native names are cut at 15 bytes; the longer ones are JDK 8's internal names. */
Kind hotspot_thread_kind(const char *name) {
    static const char *const GC[] = {"GC Thread#*",     "ParGC Thread#*",   "G1 *",
                                     "CMS *",           "[XZ]Worker*",      "[XZ]Driver*",
                                     "[XZ]Director",    "[XZ]Stat",         "[XZ]Un[cm]*",
                                     "RuntimeWorker#*", "Shenandoah*",      "StrDedup*",
                                     "String*Dedup*",   "GC task thread#*", "Gang worker#*",
                                     "Concurrent *",    "Safepoint Clean*", NULL};
    static const char *const JIT[] = {"C[12] CompilerThre*", "JVMCI*", "Sweeper thread", NULL};
    static const char *const VM[] = {
        "VM Thread",        "VM Periodic Tas*", "Service Thread",   "Monitor Deflati*",
        "Notification Th*", "Signal Dispatch*", "Attach Listener",  "JFR *",
        "ArchiveWorker*",   "AsyncLog Thread",  "Native Heap Tri*", NULL};
    if (matches_any(GC, name)) {
        return KIND_GC;
    }
    if (matches_any(JIT, name)) {
        return KIND_JIT;
    }
    return matches_any(VM, name) ? KIND_VM : KIND_APP;
}

bool hotspot_is_service_name(const char *name) {
    static const char *const SERVICES[] = {"Reference Handler",
                                           "Finalizer",
                                           "Secondary finalizer",
                                           "Signal Dispatcher",
                                           "SIG* handler",
                                           "Attach Listener",
                                           "Notification Thread",
                                           "Surrogate Locker Thread*",
                                           "Common-Cleaner",
                                           "JFR *",
                                           "JDWP *",
                                           "VirtualThread-un*",
                                           "process reaper*",
                                           NULL};
    return matches_any(SERVICES, name);
}
