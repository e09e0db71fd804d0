/* Load, attach and shut down. */
#include "hotspot.h"
#include "warden.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Attaches come one at a time, but one can come before the start-up has finished. */
static _Atomic enum { UNLOADED, LOADED, RUNNING, BROKEN } state;
static Config *load_config;

static jint refuse(const char *line) {
    fprintf(stderr, "cpuwarden: %s\n", line);
    return JNI_ERR;
}

static void JNICALL on_vm_death(jvmtiEnv *env, JNIEnv *jni) {
    (void)env, (void)jni;
    warden_shut_down();
}

static void JNICALL on_data_dump(jvmtiEnv *env) {
    (void)env;
    warden_dump();
}

static bool start(JNIEnv *jni, Config *config, bool attaching, char error[CONFIG_ERROR_BYTES]) {
    bool started = warden_start(jni, config, attaching, error) &&
                   jvm_listen(JVMTI_EVENT_VM_DEATH, (JvmCallback)on_vm_death) &&
                   jvm_listen(JVMTI_EVENT_DATA_DUMP_REQUEST, (JvmCallback)on_data_dump);
    state = started ? RUNNING : BROKEN;
    return started;
}

static void JNICALL on_vm_init(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    (void)env, (void)thread;
    char error[CONFIG_ERROR_BYTES] = "cannot listen to the JVM's events";
    (*jni)->EnsureLocalCapacity(jni, 64);
    if (!start(jni, load_config, false, error)) {
        /* The application has not begun, and must not without its limits. */
        refuse(error);
        _exit(EXIT_FAILURE);
    }
}

static bool connect_to(JavaVM *vm, bool attaching, char error[CONFIG_ERROR_BYTES]) {
    snprintf(error, CONFIG_ERROR_BYTES,
             state == UNLOADED ? "this JVM is not HotSpot 8 or later"
                               : "an earlier attach to this JVM failed halfway");
    if (state == UNLOADED) {
        state = jvm_connect(vm) && warden_prepare(attaching) ? LOADED : BROKEN;
    }
    return state != BROKEN;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    char error[CONFIG_ERROR_BYTES];
    if (state != UNLOADED) {
        return refuse("the agent is given twice; put all its options in one -agentpath");
    }
    Config *config = load_config = config_parse(options, error);
    if (config == NULL) {
        return refuse(error);
    }
    if (config->help || config->version) {
        if (config->help) {
            config_print_help(stdout);
        } else {
            puts("cpuwarden " CPUWARDEN_VERSION);
        }
        exit(EXIT_SUCCESS);
    }
    if (!connect_to(vm, false, error)) {
        return refuse(error);
    }
    if (warden_needs_stops(config) && jvm_acquire(POWER_STEP)) {
        hotspot_prepare_for_stops();
    }
    if (!warden_can_enforce(config, error)) {
        return refuse(error);
    }
    return jvm_listen(JVMTI_EVENT_VM_INIT, (JvmCallback)on_vm_init) ? JNI_OK : JNI_ERR;
}

/* Takes over `config`. */
static bool attach(JavaVM *vm, Config *config, char error[CONFIG_ERROR_BYTES]) {
    JNIEnv *jni = NULL;
    if (config->help || config->version) {
        snprintf(error, CONFIG_ERROR_BYTES, "\"help\" and \"version\" do nothing in a running JVM");
    } else if (state == UNLOADED ? !jvm_has_started(vm) : load_config != NULL && state == LOADED) {
        snprintf(error, CONFIG_ERROR_BYTES, "the JVM is still starting; try again");
    } else if (connect_to(vm, true, error) &&
               (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) == JNI_OK &&
               warden_can_enforce(config, error) && (*jni)->PushLocalFrame(jni, 64) == JNI_OK) {
        bool attached = state == RUNNING ? warden_replace_rules(jni, config, error)
                                         : start(jni, config, true, error);
        (*jni)->PopLocalFrame(jni, NULL);
        return attached;
    }
    config_free(config);
    return false;
}

/* The attach mechanism passes back no text, and not always the status. */
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    char error[CONFIG_ERROR_BYTES];
    Config *config = config_parse(options, error);
    if (config == NULL) {
        return refuse(error);
    }
    int reply =
        config->reply_file != NULL
            ? open(config->reply_file, O_WRONLY | O_TRUNC | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)
            : -1;
    bool attached = attach(vm, config, error);
    if (reply < 0) {
        return attached ? JNI_OK : refuse(error);
    }
    dprintf(reply, attached ? "ok\n" : "error: %s\n", error);
    close(reply);
    return attached ? JNI_OK : JNI_ERR;
}
