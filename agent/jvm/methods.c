#include "methods.h"

#include "classfile.h"
#include "jvm_text.h"
#include "method_traits.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* Classes get unloaded without notice, so the cache starts again when it is this full. */
enum { MAX_CACHED_METHODS = 8192, MAX_PRINTED_FRAMES = 32 };
enum { ACC_SYNCHRONIZED = 0x20, ACC_NATIVE = 0x100 };

typedef struct {
    jmethodID id;
    char *class_name;
    char *name;
    LoaderChain loaders;
    unsigned traits;
    enum { LOCKS_UNKNOWN, LOCKS_NONE, LOCKS_SOME } locks;
    uint8_t *sites; /* NULL until asked for */
    size_t site_count;
    UT_hash_handle hh;
} Method;

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static Method *cache;

static void method_free(Method *method) {
    if (method != NULL) {
        free(method->class_name);
        free(method->name);
        free(method->sites);
        free(method);
    }
}

static Method *read_method(JNIEnv *jni, jmethodID id) {
    jclass class = NULL;
    jobject loader = NULL;
    char *short_name = NULL;
    jint modifiers = 0;
    Method *method = calloc(1, sizeof *method);
    bool read = method != NULL &&
                (*jvmti)->GetMethodDeclaringClass(jvmti, id, &class) == JVMTI_ERROR_NONE &&
                (*jvmti)->GetClassLoader(jvmti, class, &loader) == JVMTI_ERROR_NONE &&
                (*jvmti)->GetMethodName(jvmti, id, &short_name, NULL, NULL) == JVMTI_ERROR_NONE &&
                (*jvmti)->GetMethodModifiers(jvmti, id, &modifiers) == JVMTI_ERROR_NONE &&
                (method->class_name = jvm_class_name(class)) != NULL;
    if (read && asprintf(&method->name, "%s.%s", method->class_name, short_name) >= 0) {
        text_from_modified_utf8(method->name);
        method->id = id;
        method->loaders = loader_chain(jni, loader);
        method->traits = traits_from_name(method->name, method->loaders.ids[0] == 0) |
                         (modifiers & ACC_NATIVE ? METHOD_NATIVE : 0);
        method->locks = modifiers & ACC_SYNCHRONIZED ? LOCKS_SOME
                        : modifiers & ACC_NATIVE     ? LOCKS_NONE
                                                     : LOCKS_UNKNOWN;
    } else if (method != NULL) {
        method->name = NULL;
        method_free(method);
        method = NULL;
    }
    jvm_free(short_name);
    (*jni)->DeleteLocalRef(jni, loader);
    (*jni)->DeleteLocalRef(jni, class);
    return method;
}

static void empty_cache(void) {
    Method *method = cache;
    HASH_CLEAR(hh, cache);
    while (method != NULL) {
        Method *next = method->hh.next;
        method_free(method);
        method = next;
    }
}

/* Returns with the cache locked, whether or not it has the method. */
static Method *lock_method(JNIEnv *jni, jmethodID id) {
    Method *method = NULL;
    pthread_mutex_lock(&cache_lock);
    HASH_FIND_PTR(cache, &id, method);
    if (method != NULL) {
        return method;
    }
    pthread_mutex_unlock(&cache_lock);
    Method *fresh = read_method(jni, id);
    pthread_mutex_lock(&cache_lock);
    HASH_FIND_PTR(cache, &id, method);
    if (method == NULL && fresh != NULL) {
        if (HASH_COUNT(cache) >= MAX_CACHED_METHODS) {
            empty_cache();
        }
        HASH_ADD_PTR(cache, id, fresh);
        method = fresh->hh.tbl != NULL ? fresh : NULL;
    }
    if (method != fresh) {
        method_free(fresh);
    }
    return method;
}

static void unlock_method(void) {
    pthread_mutex_unlock(&cache_lock);
}

unsigned method_traits(JNIEnv *jni, jmethodID id, const GuestSet *guest) {
    const Method *method = lock_method(jni, id);
    unsigned traits = method != NULL ? method->traits : METHOD_JDK | METHOD_FRAGILE;
    if (method != NULL && !(traits & METHOD_OURS) &&
        guest_set_has(guest, method->class_name, method->loaders)) {
        traits |= METHOD_GUEST;
    }
    unlock_method();
    return traits;
}

LoaderChain method_loaders(JNIEnv *jni, jmethodID id) {
    const Method *method = lock_method(jni, id);
    LoaderChain loaders = method != NULL ? method->loaders : (LoaderChain){0};
    unlock_method();
    return loaders;
}

char *method_name(JNIEnv *jni, jmethodID id) {
    const Method *method = lock_method(jni, id);
    char *name = method != NULL ? strdup(method->name) : NULL;
    unlock_method();
    return name;
}

/* Release the data with jvm_free. It is empty for a native method. */
static Bytes read_code(jmethodID id) {
    jint length = 0;
    unsigned char *code = NULL;
    (*jvmti)->GetBytecodes(jvmti, id, &length, &code);
    return (Bytes){code, (size_t)length};
}

unsigned method_site(JNIEnv *jni, jmethodID id, jlocation location) {
    Method *method = lock_method(jni, id);
    if (method != NULL && method->sites == NULL && location >= 0) {
        unlock_method();
        Bytes code = read_code(id);
        uint8_t *sites = calloc(code.length + 1, 1);
        if (sites != NULL) {
            bytecode_find_sites(code, sites);
        }
        jvm_free((void *)code.data);
        method = lock_method(jni, id);
        if (method != NULL && method->sites == NULL && sites != NULL) {
            method->sites = sites;
            method->site_count = code.length;
        } else {
            free(sites);
        }
    }
    bool known = method != NULL && method->sites != NULL && location >= 0 &&
                 (size_t)location < method->site_count;
    unsigned site = known ? method->sites[location] : 0;
    unlock_method();
    return site;
}

static bool read_uses_locks(JNIEnv *jni, jmethodID id) {
    jclass class = NULL;
    jint entry_count = 0;
    jint pool_length = 0;
    unsigned char *pool = NULL;
    Bytes code = read_code(id);
    bool locks =
        (*jvmti)->GetMethodDeclaringClass(jvmti, id, &class) != JVMTI_ERROR_NONE ||
        (*jvmti)->GetConstantPool(jvmti, class, &entry_count, &pool_length, &pool) !=
            JVMTI_ERROR_NONE ||
        bytecode_uses_locks(code, (Bytes){pool, (size_t)pool_length}, (unsigned)entry_count);
    jvm_free(pool);
    jvm_free((void *)code.data);
    (*jni)->DeleteLocalRef(jni, class);
    return locks;
}

bool method_may_hold_lock(JNIEnv *jni, jmethodID id) {
    Method *method = lock_method(jni, id);
    if (method != NULL && method->locks == LOCKS_UNKNOWN) {
        unlock_method();
        bool locks = read_uses_locks(jni, id);
        method = lock_method(jni, id);
        if (method != NULL) {
            method->locks = locks ? LOCKS_SOME : LOCKS_NONE;
        }
    }
    bool may_hold = method == NULL || method->locks != LOCKS_NONE;
    unlock_method();
    return may_hold;
}

static int line_of(jvmtiFrameInfo frame) {
    jint count = 0;
    jvmtiLineNumberEntry *lines = NULL;
    jvmtiLineNumberEntry best = {.start_location = -1};
    (*jvmti)->GetLineNumberTable(jvmti, frame.method, &count, &lines);
    for (jint i = 0; i < count; i++) {
        if (lines[i].start_location <= frame.location &&
            lines[i].start_location > best.start_location) {
            best = lines[i];
        }
    }
    jvm_free(lines);
    return best.line_number;
}

static void print_source(JNIEnv *jni, jvmtiFrameInfo frame, FILE *out) {
    jclass class = NULL;
    char *file = NULL;
    if (frame.location < 0) {
        fputs("Native Method", out);
    } else if ((*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &class) == JVMTI_ERROR_NONE &&
               (*jvmti)->GetSourceFileName(jvmti, class, &file) == JVMTI_ERROR_NONE) {
        int line = line_of(frame);
        text_from_modified_utf8(file);
        fprintf(out, line > 0 ? "%s:%d" : "%s", file, line);
    } else {
        fputs("Unknown Source", out);
    }
    jvm_free(file);
    (*jni)->DeleteLocalRef(jni, class);
}

void method_print_frames(JNIEnv *jni, const jvmtiFrameInfo *frames, int count, FILE *out) {
    for (int i = 0; i < count && i < MAX_PRINTED_FRAMES; i++) {
        if (frames[i].method == NULL) {
            fputs("\n...", out);
            continue;
        }
        char *name = method_name(jni, frames[i].method);
        fprintf(out, "%sat %s(", i > 0 ? "\n" : "", name != NULL ? name : "?");
        print_source(jni, frames[i], out);
        fputc(')', out);
        free(name);
    }
}
