#include "jvm.h"

#include "hotspot.h"
#include "jvm_text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* can_support_virtual_threads, which older headers lack. */
enum { VIRTUAL_THREADS_BIT = 44 };
enum { MAX_STRING_CHARS = 16384 };

jvmtiEnv *jvmti;

static int feature_version;
static jrawMonitorID resting_place;
static atomic_bool exiting;
static atomic_bool powers[POWER_COUNT];

bool jvm_has_started(JavaVM *vm) {
    jvmtiEnv *trial = NULL;
    jint result = (*vm)->GetEnv(vm, (void **)&trial, JVMTI_VERSION_1_2);
    if (result == JNI_OK) {
        (*trial)->DisposeEnvironment(trial);
    }
    return result != JNI_EDETACHED;
}

bool jvm_connect(JavaVM *vm) {
    jint version = 0;
    /* The header's own JVMTI_VERSION would be refused by an older JDK. */
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        (*jvmti)->GetVersionNumber(jvmti, &version) != JVMTI_ERROR_NONE) {
        return false;
    }
    int major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    feature_version = major == 1 ? 8 : major;
    return (*jvmti)->CreateRawMonitor(jvmti, "cpuwarden", &resting_place) == JVMTI_ERROR_NONE &&
           hotspot_connect(vm);
}

int jvm_feature_version(void) {
    return feature_version;
}

/* None of these slows the application. Exception, frame-pop, breakpoint and owned-monitor
 * capabilities do, merely by being held. */
bool jvm_acquire(JvmPower power) {
    jvmtiCapabilities wanted;
    memset(&wanted, 0, sizeof wanted);
    switch (power) {
    case POWER_ACCOUNT:
        wanted.can_generate_garbage_collection_events = 1;
        wanted.can_tag_objects = 1;
        wanted.can_generate_object_free_events = 1;
        wanted.can_get_bytecodes = 1;
        wanted.can_get_constant_pool = 1;
        wanted.can_get_source_file_name = 1;
        wanted.can_get_line_numbers = 1;
        break;
    case POWER_VIRTUAL_THREADS:
        if (feature_version < 21) {
            return false;
        }
        ((unsigned char *)&wanted)[VIRTUAL_THREADS_BIT / 8] = 1 << VIRTUAL_THREADS_BIT % 8;
        break;
    case POWER_STOP:
        wanted.can_signal_thread = 1;
        break;
    case POWER_STEP:
        wanted.can_generate_single_step_events = 1;
        wanted.can_force_early_return = 1;
        break;
    case POWER_MAP_CODE:
        wanted.can_generate_compiled_method_load_events = 1;
        break;
    case POWER_SUSPEND:
        wanted.can_suspend = 1;
        break;
    default:
        wanted.can_retransform_classes = 1;
    }
    if (!powers[power]) {
        powers[power] = (*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE;
    }
    return powers[power];
}

bool jvm_has(JvmPower power) {
    return powers[power];
}

bool jvm_set_callback(int event, JvmCallback callback) {
    /* jvmtiEventCallbacks is one pointer for each event, and a JVM copies as many as it knows. */
    static JvmCallback callbacks[JVM_EVENT_VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL + 1];
    /* The JVM clears its table before it copies this one, and may miss an event meanwhile. */
    if (callbacks[event - JVMTI_MIN_EVENT_TYPE_VAL] == callback) {
        return true;
    }
    callbacks[event - JVMTI_MIN_EVENT_TYPE_VAL] = callback;
    return (*jvmti)->SetEventCallbacks(jvmti, (const jvmtiEventCallbacks *)callbacks,
                                       sizeof callbacks) == JVMTI_ERROR_NONE;
}

static bool enable(int event) {
    return (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, (jvmtiEvent)event, NULL) ==
           JVMTI_ERROR_NONE;
}

bool jvm_listen(int event, JvmCallback callback) {
    return jvm_set_callback(event, callback) && enable(event);
}

static void free_extension(char *id, char *description, jvmtiParamInfo *parameters, jint count) {
    for (jint i = 0; i < count; i++) {
        jvm_free(parameters[i].name);
    }
    jvm_free(parameters);
    jvm_free(description);
    jvm_free(id);
}

bool jvm_listen_to_extension(const char *id, JvmCallback callback) {
    jint count = 0;
    jvmtiExtensionEventInfo *events = NULL;
    bool listening = false;
    (*jvmti)->GetExtensionEvents(jvmti, &count, &events);
    for (jint i = 0; i < count; i++) {
        jint index = events[i].extension_event_index;
        if (strcmp(events[i].id, id) == 0) {
            listening = (*jvmti)->SetExtensionEventCallback(
                            jvmti, index, (jvmtiExtensionEvent)callback) == JVMTI_ERROR_NONE &&
                        enable(index);
        }
        free_extension(events[i].id, events[i].short_description, events[i].params,
                       events[i].param_count);
    }
    jvm_free(events);
    return listening;
}

static jvmtiExtensionFunction find_extension(const char *id) {
    jint count = 0;
    jvmtiExtensionFunctionInfo *functions = NULL;
    jvmtiExtensionFunction found = NULL;
    (*jvmti)->GetExtensionFunctions(jvmti, &count, &functions);
    for (jint i = 0; i < count; i++) {
        found = strcmp(functions[i].id, id) == 0 ? functions[i].func : found;
        free_extension(functions[i].id, functions[i].short_description, functions[i].params,
                       functions[i].param_count);
        jvm_free(functions[i].errors);
    }
    jvm_free(functions);
    return found;
}

jthread jvm_mounted_thread(jthread carrier) {
    static jvmtiExtensionFunction get;
    jthread mounted = NULL;
    get = get != NULL ? get : find_extension("com.sun.hotspot.functions.GetVirtualThread");
    return get != NULL && get(jvmti, carrier, &mounted) == JVMTI_ERROR_NONE ? mounted : NULL;
}

void jvm_begin_exit(void) {
    exiting = true;
}

void jvm_rest_if_exiting(void) {
    if (exiting && (*jvmti)->RawMonitorEnter(jvmti, resting_place) == JVMTI_ERROR_NONE) {
        for (;;) {
            (*jvmti)->RawMonitorWait(jvmti, resting_place, 0);
        }
    }
}

bool jvm_failed(JNIEnv *jni) {
    bool failed = (*jni)->ExceptionCheck(jni);
    if (failed) {
        (*jni)->ExceptionClear(jni);
    }
    return failed;
}

void jvm_free(void *memory) {
    (*jvmti)->Deallocate(jvmti, memory);
}

jlong jvm_tag(jobject object) {
    jlong tag = 0;
    (*jvmti)->GetTag(jvmti, object, &tag);
    return tag;
}

jclass jvm_keep_class(JNIEnv *jni, const char *name) {
    jclass class = (*jni)->FindClass(jni, name);
    return jvm_failed(jni) ? NULL : (*jni)->NewGlobalRef(jni, class);
}

bool jvm_replace_class(const uint8_t *data, size_t length, jint *new_length,
                       unsigned char **new_data) {
    unsigned char *copy = NULL;
    if ((*jvmti)->Allocate(jvmti, (jlong)length, &copy) != JVMTI_ERROR_NONE) {
        return false;
    }
    *new_data = memcpy(copy, data, length);
    *new_length = (jint)length;
    return true;
}

char *jvm_property(const char *name) {
    char *value = NULL;
    if ((*jvmti)->GetSystemProperty(jvmti, name, &value) != JVMTI_ERROR_NONE) {
        return NULL;
    }
    char *copy = strdup(value);
    jvm_free(value);
    return copy;
}

char *jvm_string_in(JNIEnv *jni, jstring string, char *room, size_t room_bytes) {
    jsize length = string != NULL ? (*jni)->GetStringLength(jni, string) : 0;
    length = length < MAX_STRING_CHARS ? length : MAX_STRING_CHARS;
    size_t most_bytes = (size_t)length * 3 + 1;
    bool fits =
        room != NULL && (size_t)length < room_bytes &&
        (most_bytes <= room_bytes || (size_t)(*jni)->GetStringUTFLength(jni, string) < room_bytes);
    char *text = fits ? memset(room, 0, room_bytes) : calloc(most_bytes, 1);
    if (text != NULL && length > 0) {
        (*jni)->GetStringUTFRegion(jni, string, 0, length, text);
        jvm_failed(jni);
        text_from_modified_utf8(text);
    }
    return text;
}

char *jvm_string(JNIEnv *jni, jstring string) {
    return jvm_string_in(jni, string, NULL, 0);
}

char *jvm_class_name(jclass class) {
    char *signature = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE) {
        return NULL;
    }
    char *name = strdup(signature);
    jvm_free(signature);
    if (name != NULL) {
        text_from_signature(name);
    }
    return name;
}
