/* The least that any agent pays to see virtual threads switch: callbacks that do nothing. */
#include <jvmti.h>
#include <string.h>

/* can_support_virtual_threads, which the headers before JDK 21 lack. */
enum { VIRTUAL_THREADS_BIT = 44 };

static void JNICALL do_nothing(jvmtiEnv *jvmti, ...) {
    (void)jvmti;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options;
    (void)reserved;
    jvmtiEnv *jvmti;
    jvmtiCapabilities wanted = {0};
    ((unsigned char *)&wanted)[VIRTUAL_THREADS_BIT / 8] = 1 << VIRTUAL_THREADS_BIT % 8;
    jint count;
    jvmtiExtensionEventInfo *events;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        (*jvmti)->AddCapabilities(jvmti, &wanted) != JVMTI_ERROR_NONE ||
        (*jvmti)->GetExtensionEvents(jvmti, &count, &events) != JVMTI_ERROR_NONE) {
        return JNI_ERR;
    }
    int enabled = 0;
    for (jint i = 0; i < count; i++) {
        jint index = events[i].extension_event_index;
        enabled += (strstr(events[i].id, ".VirtualThreadMount") != NULL ||
                    strstr(events[i].id, ".VirtualThreadUnmount") != NULL) &&
                   (*jvmti)->SetExtensionEventCallback(jvmti, index, do_nothing) == 0 &&
                   (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, index, NULL) == 0;
    }
    return enabled == 2 ? JNI_OK : JNI_ERR;
}
