#include "hotspot.h"

#include "jvm.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_IN_JAVA = 8, HANDLE_TAG_BITS = 3 };
enum { FLAG_ORIGIN_MASK = 15, FLAG_ORIGIN_DEFAULT = 0, FLAG_ORIGIN_ERGONOMIC = 5 };

static JavaVM *java_vm;
static void *library;
static const char *library_path;

/* Byte offsets and addresses from gHotSpotVMStructs. */
static struct {
    uintptr_t os_thread, tid, state, allocated, tlab, tlab_start, tlab_top;
    uintptr_t flag_name, flag_value, flag_origin, flag_table, flag_count;
    size_t flag_bytes;
} layout;

#define FIELD(type, base, offset) (*(type const volatile *)((const char *)(base) + (offset)))

void *hotspot_symbol(const char *name) {
    return dlsym(library, name);
}

static size_t table_constant(const char *table, const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "gHotSpotVM%sEntry%s", table, name);
    const uint64_t *value = hotspot_symbol(symbol);
    return value != NULL ? *value : 0;
}

static bool is_flag_type(const char *type) {
    return strcmp(type, "JVMFlag") == 0 || strcmp(type, "Flag") == 0;
}

static bool read_fields(const char *entry) {
    static const struct {
        const char *type, *field;
        uintptr_t *place;
    } WANTED[] = {{"Thread", "_osthread", &layout.os_thread},
                  {"OSThread", "_thread_id", &layout.tid},
                  {"Thread", "_thread_state", &layout.state},
                  {"Thread", "_allocated_bytes", &layout.allocated},
                  {"Thread", "_tlab", &layout.tlab},
                  {"ThreadLocalAllocBuffer", "_start", &layout.tlab_start},
                  {"ThreadLocalAllocBuffer", "_top", &layout.tlab_top},
                  {"Flag", "_name", &layout.flag_name},
                  {"Flag", "_addr", &layout.flag_value},
                  {"Flag", "_flags", &layout.flag_origin},
                  {"Flag", "flags", &layout.flag_table},
                  {"Flag", "numFlags", &layout.flag_count}};
    enum { WANTED_COUNT = sizeof WANTED / sizeof WANTED[0] };
    size_t stride = table_constant("Struct", "ArrayStride");
    size_t type_at = table_constant("Struct", "TypeNameOffset");
    size_t field_at = table_constant("Struct", "FieldNameOffset");
    size_t is_static_at = table_constant("Struct", "IsStaticOffset");
    size_t offset_at = table_constant("Struct", "OffsetOffset");
    size_t address_at = table_constant("Struct", "AddressOffset");
    unsigned found = 0;
    for (; FIELD(char *, entry, type_at) != NULL; entry += stride) {
        const char *type = FIELD(char *, entry, type_at);
        /* Both classes have moved between releases. */
        type = is_flag_type(type) ? "Flag" : strcmp(type, "JavaThread") == 0 ? "Thread" : type;
        for (unsigned i = 0; i < WANTED_COUNT; i++) {
            if (type[0] == WANTED[i].type[0] && strcmp(type, WANTED[i].type) == 0 &&
                strcmp(FIELD(char *, entry, field_at), WANTED[i].field) == 0) {
                bool is_static = FIELD(int32_t, entry, is_static_at);
                *WANTED[i].place = FIELD(uintptr_t, entry, is_static ? address_at : offset_at);
                found |= 1U << i;
            }
        }
    }
    return found == (1U << WANTED_COUNT) - 1;
}

static bool read_flag_size(const char *entry) {
    size_t stride = table_constant("Type", "ArrayStride");
    size_t type_at = table_constant("Type", "TypeNameOffset");
    for (; FIELD(char *, entry, type_at) != NULL; entry += stride) {
        if (is_flag_type(FIELD(char *, entry, type_at))) {
            layout.flag_bytes = FIELD(uint64_t, entry, table_constant("Type", "SizeOffset"));
        }
    }
    return layout.flag_bytes != 0;
}

bool hotspot_connect(JavaVM *vm) {
    /* By address, because a program that embeds the JVM may have loaded it privately. */
    Dl_info info;
    if (dladdr(__extension__(void *)(*vm)->GetEnv, &info) == 0) {
        return false;
    }
    java_vm = vm;
    library_path = info.dli_fname;
    library = dlopen(library_path, RTLD_LAZY | RTLD_NOLOAD);
    const char *const *fields = hotspot_symbol("gHotSpotVMStructs");
    const char *const *types = hotspot_symbol("gHotSpotVMTypes");
    return hotspot_bind_class_functions() && fields != NULL && types != NULL &&
           read_fields(*fields) && read_flag_size(*types);
}

pid_t hotspot_thread_tid(const void *record) {
    const void *os_thread = FIELD(void *, record, layout.os_thread);
    return os_thread != NULL ? FIELD(pid_t, os_thread, layout.tid) : 0;
}

int64_t hotspot_allocated_bytes(const void *record) {
    /* A full buffer is added to the total before it is cleared. Reading the total first can miss it
     * for a moment, and reading it again rules out counting it twice for longer than that. */
    int64_t total_bytes = 0;
    uintptr_t start = 0;
    uintptr_t top = 0;
    do {
        total_bytes = FIELD(int64_t, record, layout.allocated);
        start = FIELD(uintptr_t, record, layout.tlab + layout.tlab_start);
        top = FIELD(uintptr_t, record, layout.tlab + layout.tlab_top);
    } while (total_bytes != FIELD(int64_t, record, layout.allocated) ||
             start != FIELD(uintptr_t, record, layout.tlab + layout.tlab_start));
    return total_bytes + (start != 0 && top > start ? (int64_t)(top - start) : 0);
}

bool hotspot_thread_is_in_java(const void *record) {
    return FIELD(int32_t, record, layout.state) == THREAD_IN_JAVA;
}

void *hotspot_object_address(jweak object) {
    return FIELD(void *, object, -(intptr_t)((uintptr_t)object & HANDLE_TAG_BITS));
}

static const char *find_flag(const char *name) {
    const char *flag = *(const char **)layout.flag_table;
    for (size_t left = *(const size_t *)layout.flag_count; left > 0; left--) {
        const char *candidate = FIELD(char *, flag, layout.flag_name);
        if (candidate != NULL && strcmp(candidate, name) == 0) {
            return flag;
        }
        flag += layout.flag_bytes;
    }
    return NULL;
}

/* The flag's value, unless the flag is missing or the user chose it. */
static void *free_flag(const char *name) {
    const char *flag = find_flag(name);
    if (flag == NULL) {
        return NULL;
    }
    int origin = FIELD(int32_t, flag, layout.flag_origin) & FLAG_ORIGIN_MASK;
    bool is_free = origin == FLAG_ORIGIN_DEFAULT || origin == FLAG_ORIGIN_ERGONOMIC;
    return is_free ? FIELD(void *, flag, layout.flag_value) : NULL;
}

/* Flags have changed width between releases. These values are small, so on a little-endian machine
 * the low half is all of them. */
static void raise_flag(const char *name, int32_t value) {
    int32_t *place = free_flag(name);
    if (place != NULL && *place >= 0 && *place < value) {
        *place = value;
    }
}

void hotspot_prepare_for_stops(void) {
    /* Without a safepoint in counted loops, a stop can take seconds. */
    bool *polls = free_flag("UseCountedLoopSafepoints");
    if (polls != NULL && !*polls) {
        *polls = true;
        raise_flag("LoopStripMiningIter", 1000);
        raise_flag("LoopStripMiningIterShortLoop", 100);
    }
    /* A tripwire throws away compiled code of the host's too, and so does each step before JDK 17.
     * After some hundreds of times it would stay slow for good. */
    raise_flag("PerMethodRecompilationCutoff", INT32_MAX - 1);
    raise_flag("PerBytecodeRecompilationCutoff", INT32_MAX - 1);
}

void hotspot_prepare_for_suspends(void) {
    int32_t *retries = free_flag("SuspendRetryCount");
    if (retries != NULL) {
        *retries = 0;
    }
}

static bool is_flag_on(const char *name) {
    const char *flag = find_flag(name);
    return flag != NULL && *FIELD(bool *, flag, layout.flag_value);
}

bool hotspot_polls_counted_loops(void) {
    return is_flag_on("UseCountedLoopSafepoints");
}

bool hotspot_moves_only_in_pauses(void) {
    return !is_flag_on("UseZGC") && !is_flag_on("UseShenandoahGC");
}

const char *hotspot_collector(void) {
    static const char *const COLLECTORS[][2] = {{"UseG1GC", "G1"},
                                                {"UseZGC", "ZGC"},
                                                {"UseParallelGC", "Parallel"},
                                                {"UseShenandoahGC", "Shenandoah"},
                                                {"UseConcMarkSweepGC", "CMS"},
                                                {"UseEpsilonGC", "Epsilon"}};
    for (size_t i = 0; i < sizeof COLLECTORS / sizeof COLLECTORS[0]; i++) {
        if (is_flag_on(COLLECTORS[i][0])) {
            return COLLECTORS[i][1];
        }
    }
    return "Serial";
}

typedef jint(JNICALL *LibraryLoader)(JavaVM *, void *);
typedef jint(JNICALL *ThreadTimesReader)(JNIEnv *, jobject, jobjectArray, jlongArray);

/* The native half of HotspotThreadMBean, which spares the application its Java half's classes. */
static ThreadTimesReader load_thread_times_reader(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/../libmanagement.so",
             (int)(strrchr(library_path, '/') - library_path), library_path);
    void *management = dlopen(path, RTLD_LAZY);
    if (management == NULL) {
        return NULL;
    }
    LibraryLoader load = __extension__(LibraryLoader) dlsym(management, "JNI_OnLoad");
    if (load == NULL || load(java_vm, NULL) == JNI_ERR) {
        return NULL;
    }
    return __extension__(ThreadTimesReader)
        dlsym(management, "Java_sun_management_HotspotThread_getInternalThreadTimes0");
}

void hotspot_each_internal_thread(JNIEnv *jni,
                                  void (*visit)(const char *name, int64_t cpu_ns, void *context),
                                  void *context) {
    enum { MAX_INTERNAL_THREADS = 2048 };
    static ThreadTimesReader read_times;
    if (read_times == NULL) {
        read_times = load_thread_times_reader();
    }
    if (read_times == NULL || (*jni)->PushLocalFrame(jni, 8) != JNI_OK) {
        jvm_failed(jni);
        return;
    }
    jclass string = (*jni)->FindClass(jni, "java/lang/String");
    jobjectArray names =
        jvm_failed(jni) ? NULL : (*jni)->NewObjectArray(jni, MAX_INTERNAL_THREADS, string, NULL);
    jlongArray times = jvm_failed(jni) ? NULL : (*jni)->NewLongArray(jni, MAX_INTERNAL_THREADS);
    jint count = jvm_failed(jni) || names == NULL ? 0 : read_times(jni, NULL, names, times);
    for (jint i = 0; !jvm_failed(jni) && i < count; i++) {
        jstring string_name = (*jni)->GetObjectArrayElement(jni, names, i);
        char *name = jvm_failed(jni) ? NULL : jvm_string(jni, string_name);
        jlong cpu_ns = 0;
        (*jni)->GetLongArrayRegion(jni, times, i, 1, &cpu_ns);
        if (name != NULL) {
            visit(name, cpu_ns, context);
        }
        free(name);
        (*jni)->DeleteLocalRef(jni, string_name);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}
