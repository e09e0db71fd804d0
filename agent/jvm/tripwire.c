#include "tripwire.h"

#include "classfile.h"
#include "hotspot.h"
#include "jvm_text.h"
#include "os.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Only the JDK may define a class in this package. */
#define ABSENT_TYPE "Ljava/lang/CpuwardenAbsent;"
#define OBJECT_TYPE "Ljava/lang/Object;"
/* The JDK's one loop of callbacks that needs no memory to be long. */
#define RANGE_CLASS "java/util/stream/Streams$RangeIntSpliterator"
enum { FIRST_SWEEP = 256 };

/* A class with three static fields in a row: `self`, which is the class, `wire` and `end`. */
typedef struct Holder {
    jweak class;
    jfieldID wire;
    struct Holder *_Atomic next;
} Holder;

typedef struct {
    jobject loader;
    jobject domain;
} Origin;

static bool (*is_guest)(JNIEnv *, const char *, jobject);
static unsigned name_salt; /* so that no guest can bring a class of a holder's name */
static jrawMonitorID list_lock;
static Holder *_Atomic holders;
static size_t holder_count;
static size_t sweep_at_count = FIRST_SWEEP;
static atomic_int handlers_in_list;
static atomic_bool is_tripped;

/* Set with the first holder. The width stays 0 where objects move while Java code runs. */
static int64_t self_offset;
static _Atomic int64_t field_bytes;

static void put_text(FILE *out, const char *text) {
    size_t length = strlen(text);
    fprintf(out, "\1%c%c%s", (int)(length >> 8), (int)(length & 0xFF), text);
}

static jclass define_holder(JNIEnv *jni, const Origin *origin, const char *name) {
    static const char HEAD[] = "\xCA\xFE\xBA\xBE\0\0\0\64\0\12";
    const char *texts[] = {name,  "java/lang/Object", "self",     "wire",
                           "end", OBJECT_TYPE,        ABSENT_TYPE};
    /* Classes for the first two texts; a final, synthetic class; its three synthetic statics. */
    static const char TAIL[] = "\7\0\1\7\0\2"
                               "\20\60\0\10\0\11\0\0\0\3"
                               "\20\10\0\3\0\6\0\0"
                               "\20\10\0\4\0\7\0\0"
                               "\20\10\0\5\0\6\0\0"
                               "\0\0\0\0";
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    if (out == NULL) {
        return NULL;
    }
    fwrite(HEAD, 1, sizeof HEAD - 1, out);
    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++) {
        put_text(out, texts[i]);
    }
    fwrite(TAIL, 1, sizeof TAIL - 1, out);
    jclass class =
        fclose(out) == 0 && bytes != NULL
            ? hotspot_define_class(jni, origin->loader, origin->domain, name, bytes, length)
            : NULL;
    free(bytes);
    return class;
}

static jfieldID static_field(JNIEnv *jni, jclass class, const char *name, const char *type) {
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->GetStaticFieldID(jni, class, name, type);
}

static void measure_fields(JNIEnv *jni, jclass class, jfieldID self) {
    jfieldID end = static_field(jni, class, "end", OBJECT_TYPE);
    int64_t offset = end != NULL ? hotspot_static_offset(jni, class, self) : 0;
    int64_t width = offset > 0 ? (hotspot_static_offset(jni, class, end) - offset) / 2 : 0;
    if (width == sizeof(uint32_t) || width == sizeof(uint64_t)) {
        self_offset = offset;
        field_bytes = width;
    }
}

static void forget_unloaded(JNIEnv *jni) {
    for (Holder *_Atomic *link = &holders; *link != NULL;) {
        Holder *holder = *link;
        if (!(*jni)->IsSameObject(jni, holder->class, NULL)) {
            link = &holder->next;
            continue;
        }
        *link = holder->next;
        while (handlers_in_list > 0) {
            sched_yield();
        }
        (*jni)->DeleteWeakGlobalRef(jni, holder->class);
        free(holder);
        holder_count--;
    }
    sweep_at_count = FIRST_SWEEP + 2 * holder_count;
}

static void add_holder(JNIEnv *jni, jclass class) {
    jfieldID self = static_field(jni, class, "self", OBJECT_TYPE);
    Holder *holder = self != NULL ? calloc(1, sizeof *holder) : NULL;
    if (holder == NULL || (holder->wire = static_field(jni, class, "wire", ABSENT_TYPE)) == NULL ||
        (holder->class = (*jni)->NewWeakGlobalRef(jni, class)) == NULL) {
        free(holder);
        return;
    }
    (*jni)->SetStaticObjectField(jni, class, self, class);
    (*jvmti)->RawMonitorEnter(jvmti, list_lock);
    holder->next = holders;
    holders = holder;
    if (++holder_count >= sweep_at_count) {
        forget_unloaded(jni);
    }
    (*jvmti)->RawMonitorExit(jvmti, list_lock);
    if (field_bytes == 0 && hotspot_moves_only_in_pauses()) {
        measure_fields(jni, class, self);
    }
}

static bool is_instance_of(JNIEnv *jni, jobject object, const char *class_name) {
    jclass class = (*jni)->FindClass(jni, class_name);
    return !jvm_failed(jni) && (*jni)->IsInstanceOf(jni, object, class);
}

/* A stop, or a lack of stack or memory, is the thread's own, and fails the load as it would have
 * without us. True if one is pending. Anything else is cleared. */
static bool passes_error_on(JNIEnv *jni) {
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (thrown == NULL) {
        return false;
    }
    (*jni)->ExceptionClear(jni);
    return !is_instance_of(jni, thrown, "java/lang/Exception") &&
           !is_instance_of(jni, thrown, "java/lang/LinkageError") &&
           (*jni)->Throw(jni, thrown) == JNI_OK;
}

static bool provide_holder(JNIEnv *jni, const Origin *origin, const char *name) {
    jclass class = hotspot_loaded_class(jni, origin->loader, name);
    if (class == NULL && !passes_error_on(jni)) {
        class = define_holder(jni, origin, name);
        if (class != NULL) {
            add_holder(jni, class);
        } else if (!passes_error_on(jni)) {
            class = hotspot_loaded_class(jni, origin->loader, name); /* another thread was first */
        }
    }
    return !passes_error_on(jni) && class != NULL;
}

/* `name` becomes the dotted one. */
static void patch_class(JNIEnv *jni, const Origin *origin, char *name, Bytes class,
                        jint *new_length, unsigned char **new_data) {
    jint domain_hash = 0;
    if (origin->domain != NULL) {
        (*jvmti)->GetObjectHashCode(jvmti, origin->domain, &domain_hash);
    }
    const char *slash = strrchr(name, '/');
    char *owner = NULL;
    if (asprintf(&owner, "%.*s$cpuwarden$%08x", slash != NULL ? (int)(slash + 1 - name) : 0, name,
                 name_salt ^ (unsigned)domain_hash) < 0) {
        return;
    }
    text_from_signature(name);
    Patch patch = {is_guest(jni, name, origin->loader) ? PATCH_GUEST : PATCH_LOOPS, owner, "wire",
                   ABSENT_TYPE};
    size_t length = 0;
    uint8_t *patched = classfile_patch(class, &patch, &length);
    if (patched != NULL && provide_holder(jni, origin, owner)) {
        jvm_replace_class(patched, length, new_length, new_data);
    }
    free(patched);
    free(owner);
}

static void JNICALL on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader,
                                  const char *given_name, jobject domain, jint length,
                                  const unsigned char *data, jint *new_length,
                                  unsigned char **new_data) {
    (void)env, (void)redefined;
    if (loader == NULL && (given_name == NULL || strcmp(given_name, RANGE_CLASS) != 0)) {
        return;
    }
    Bytes class = {data, (size_t)length};
    char *name = given_name != NULL ? strdup(given_name) : classfile_name(class);
    if (name != NULL && (*jni)->PushLocalFrame(jni, 16) == JNI_OK) {
        patch_class(jni, &(Origin){loader, domain}, name, class, new_length, new_data);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    free(name);
}

/* In an environment of its own: for one that may retransform, the JVM would keep a copy of each
 * class that it changes. */
bool tripwires_start(JNIEnv *jni, bool (*guest_test)(JNIEnv *, const char *, jobject)) {
    JavaVM *vm = NULL;
    jvmtiEnv *env = NULL;
    const jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = on_class_file};
    is_guest = guest_test;
    name_salt = (unsigned)os_now_ns();
    return (*jni)->GetJavaVM(jni, &vm) == JNI_OK &&
           (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION_1_2) == JNI_OK &&
           (*jvmti)->CreateRawMonitor(jvmti, "cpuwarden wires", &list_lock) == JVMTI_ERROR_NONE &&
           (*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
           (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
                                            NULL) == JVMTI_ERROR_NONE;
}

/* No pause can be under way while this thread is in Java code, so the classes stay where they are.
 * The store needs no barrier, since it only makes an object point to itself once more. */
bool tripwires_trip(const void *record) {
    if (record == NULL || holders == NULL || !hotspot_thread_is_in_java(record)) {
        return false;
    }
    int64_t width = field_bytes;
    handlers_in_list++;
    for (Holder *holder = width != 0 ? holders : NULL; holder != NULL; holder = holder->next) {
        char *class = hotspot_object_address(holder->class);
        if (class != NULL && width == sizeof(uint32_t)) {
            volatile uint32_t *self = (uint32_t *)(class + self_offset);
            self[1] = self[0];
        } else if (class != NULL) {
            volatile uint64_t *self = (uint64_t *)(class + self_offset);
            self[1] = self[0];
        }
    }
    handlers_in_list--;
    is_tripped = true;
    return true;
}

bool tripwires_need_reset(void) {
    return is_tripped;
}

static void set_wires(JNIEnv *jni, bool tripped) {
    (*jvmti)->RawMonitorEnter(jvmti, list_lock);
    for (Holder *holder = holders; holder != NULL; holder = holder->next) {
        jclass class = (*jni)->NewLocalRef(jni, holder->class);
        if (class != NULL) {
            (*jni)->SetStaticObjectField(jni, class, holder->wire, tripped ? class : NULL);
            (*jni)->DeleteLocalRef(jni, class);
        }
    }
    (*jvmti)->RawMonitorExit(jvmti, list_lock);
}

void tripwires_reset(JNIEnv *jni) {
    if (!atomic_exchange(&is_tripped, false)) {
        return;
    }
    if (field_bytes == 0) {
        /* The handler could only ask. */
        set_wires(jni, true);
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    set_wires(jni, false);
}
