#include "methods.h"

#include "glob_match.h"

#include <stdlib.h>
#include <string.h>

static jfieldID parent_field;
static jfieldID domain_field;
static jlong class_path_loader;

GuestSet *guest_set_new(const StringList *globs, jlong loader_id) {
    GuestSet *set = calloc(1, sizeof *set + globs->count * sizeof set->globs[0]);
    if (set == NULL) {
        return NULL;
    }
    set->references = 1;
    set->loader_id = loader_id;
    for (; set->glob_count < globs->count; set->glob_count++) {
        set->globs[set->glob_count] = strdup(globs->items[set->glob_count]);
        if (set->globs[set->glob_count] == NULL) {
            guest_set_release(set);
            return NULL;
        }
    }
    return set;
}

GuestSet *guest_set_retain(GuestSet *set) {
    if (set != NULL) {
        atomic_fetch_add(&set->references, 1);
    }
    return set;
}

void guest_set_release(GuestSet *set) {
    if (set == NULL || atomic_fetch_sub(&set->references, 1) > 1) {
        return;
    }
    for (size_t i = 0; i < set->glob_count; i++) {
        free(set->globs[i]);
    }
    free(set);
}

bool guest_set_has(const GuestSet *set, const char *class_name, LoaderChain loaders) {
    if (loaders.ids[0] == 0 || set == NULL) {
        return loaders.ids[0] != 0;
    }
    for (int i = 0; i < LOADER_DEPTH && loaders.ids[i] != 0; i++) {
        if (loaders.ids[i] == set->loader_id) {
            return true;
        }
    }
    for (size_t i = 0; i < set->glob_count; i++) {
        if (glob_matches(set->globs[i], class_name)) {
            return true;
        }
    }
    return false;
}

static bool is_jdk_loader(JNIEnv *jni, jobject loader) {
    jclass class = (*jni)->GetObjectClass(jni, loader);
    jobject class_loader = NULL;
    (*jvmti)->GetClassLoader(jvmti, class, &class_loader);
    char *name = class_loader == NULL ? jvm_class_name(class) : NULL;
    bool is_jdk = name != NULL && (strstr(name, "$PlatformClassLoader") != NULL ||
                                   strstr(name, "$ExtClassLoader") != NULL ||
                                   strstr(name, "reflect.DelegatingClassLoader") != NULL);
    free(name);
    (*jni)->DeleteLocalRef(jni, class_loader);
    (*jni)->DeleteLocalRef(jni, class);
    return is_jdk;
}

static jlong identity_hash(jobject object) {
    jint hash = 0;
    (*jvmti)->GetObjectHashCode(jvmti, object, &hash);
    return hash & INT32_MAX;
}

/* 62 bits from the identity hashes of the loader and of its default domain. Unlike a
 * counter, this needs no lock for two threads that meet a new loader at once to agree. */
static jlong loader_id(JNIEnv *jni, jobject loader) {
    jobject own = (*jni)->GetObjectField(jni, loader, domain_field);
    jlong id = identity_hash(loader) << 31 | identity_hash(own);
    (*jni)->DeleteLocalRef(jni, own);
    return id;
}

LoaderChain loader_chain(JNIEnv *jni, jobject loader) {
    LoaderChain chain = {0};
    if (loader == NULL || (*jni)->PushLocalFrame(jni, 2 * LOADER_DEPTH) != JNI_OK) {
        jvm_failed(jni);
        return chain;
    }
    for (int i = 0; i < LOADER_DEPTH && loader != NULL && !is_jdk_loader(jni, loader); i++) {
        chain.ids[i] = loader_id(jni, loader);
        loader = (*jni)->GetObjectField(jni, loader, parent_field);
    }
    (*jni)->PopLocalFrame(jni, NULL);
    return chain;
}

bool loader_bind_fields(JNIEnv *jni) {
    jclass class = jvm_keep_class(jni, "java/lang/ClassLoader");
    if (class != NULL) {
        parent_field = (*jni)->GetFieldID(jni, class, "parent", "Ljava/lang/ClassLoader;");
    }
    if (!jvm_failed(jni) && class != NULL) {
        domain_field =
            (*jni)->GetFieldID(jni, class, "defaultDomain", "Ljava/security/ProtectionDomain;");
    }
    if (jvm_failed(jni) || domain_field == NULL) {
        return false;
    }
    jmethodID get =
        (*jni)->GetStaticMethodID(jni, class, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
    jobject loader = jvm_failed(jni) ? NULL : (*jni)->CallStaticObjectMethod(jni, class, get);
    class_path_loader = jvm_failed(jni) ? 0 : loader_chain(jni, loader).ids[0];
    return true;
}

jlong loader_of_class_path(void) {
    return class_path_loader;
}
