/* What JNI cannot do with classes. */
#include "hotspot.h"

#include "jvm.h"

typedef jclass(JNICALL *ClassFinder)(JNIEnv *, jobject loader, jstring name);
typedef jclass(JNICALL *ClassDefiner)(JNIEnv *, const char *name, jobject loader, const jbyte *,
                                      jsize, jobject domain);
static ClassFinder find_loaded_class;
static ClassDefiner define_class;

bool hotspot_bind_class_functions(void) {
    find_loaded_class = __extension__(ClassFinder) hotspot_symbol("JVM_FindLoadedClass");
    define_class = __extension__(ClassDefiner) hotspot_symbol("JVM_DefineClass");
    return find_loaded_class != NULL && define_class != NULL;
}

jclass hotspot_loaded_class(JNIEnv *jni, jobject loader, const char *name) {
    jstring text = (*jni)->NewStringUTF(jni, name);
    jclass class = text != NULL ? find_loaded_class(jni, loader, text) : NULL;
    (*jni)->DeleteLocalRef(jni, text);
    return class;
}

jclass hotspot_define_class(JNIEnv *jni, jobject loader, jobject domain, const char *name,
                            const void *bytes, size_t length) {
    return define_class(jni, name, loader, bytes, (jsize)length, domain);
}

int64_t hotspot_static_offset(JNIEnv *jni, jclass class, jfieldID field) {
    jclass unsafe = (*jni)->FindClass(jni, jvm_feature_version() > 8 ? "jdk/internal/misc/Unsafe"
                                                                     : "sun/misc/Unsafe");
    jmethodID offset_of = unsafe != NULL ? (*jni)->GetMethodID(jni, unsafe, "staticFieldOffset",
                                                               "(Ljava/lang/reflect/Field;)J")
                                         : NULL;
    jobject receiver = offset_of != NULL ? (*jni)->AllocObject(jni, unsafe) : NULL;
    jobject reflected =
        receiver != NULL ? (*jni)->ToReflectedField(jni, class, field, JNI_TRUE) : NULL;
    jlong offset =
        reflected != NULL ? (*jni)->CallLongMethod(jni, receiver, offset_of, reflected) : 0;
    return (*jni)->ExceptionCheck(jni) ? 0 : offset;
}
