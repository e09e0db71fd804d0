/* Reads a stack, and says what may be done at its top. */
#include "internal.h"

#include <stdlib.h>

static bool is_on_chain(LoaderChain chain, jlong loader_id) {
    for (int i = 0; i < LOADER_DEPTH; i++) {
        if (chain.ids[i] == loader_id) {
            return true;
        }
    }
    return false;
}

LoaderChain survey_infer_host(JNIEnv *jni, const Survey *survey) {
    if (survey->guest_at == survey->outermost_guest_at) {
        return (LoaderChain){0};
    }
    LoaderChain host = method_loaders(jni, survey->frames[survey->outermost_guest_at].method);
    for (int i = survey->guest_at; i < survey->outermost_guest_at; i++) {
        jlong loader_id = method_loaders(jni, survey->frames[i].method).ids[0];
        if (loader_id != 0 && !is_on_chain(host, loader_id)) {
            return host;
        }
    }
    return (LoaderChain){0};
}

unsigned traits_for(JNIEnv *jni, jmethodID method, const Pursuit *pursuit) {
    const Order *order = &pursuit->order;
    unsigned traits = method_traits(jni, method, order->guest);
    if ((traits & METHOD_GUEST) && pursuit->host.ids[0] != 0 &&
        is_on_chain(pursuit->host, method_loaders(jni, method).ids[0])) {
        traits &= ~(unsigned)METHOD_GUEST;
    }
    /* The guest's own executor is the guest's too, or its idle workers would never end. */
    return order->is_helper && (traits & METHOD_POOL_LOOP) ? traits | METHOD_GUEST : traits;
}

static void note_frame(Survey *survey, const Order *order, int index, unsigned traits) {
    if (traits & METHOD_INITIALISER) {
        /* Without a guest set, the guest's classes cannot be told from the host's. */
        bool guests_own = order->guest != NULL && (traits & METHOD_GUEST);
        survey->initialiser_bound_ns = max_int64(
            survey->initialiser_bound_ns, guests_own ? PATIENCE_LONG_NS : PATIENCE_INITIALISER_NS);
    }
    if (traits & METHOD_GUEST) {
        survey->guest_at = survey->guest_at < 0 ? index : survey->guest_at;
        survey->outermost_guest_at = index;
    } else if (survey->guest_at < 0) {
        survey->all_above &= traits;
        survey->any_above |= traits;
    }
}

/* As many frames as there is memory for, up to `depth`. */
static int read_frames(jthread thread, Pursuit *pursuit, int depth) {
    if (depth > pursuit->frame_capacity) {
        jvmtiFrameInfo *frames = realloc(pursuit->frames, (size_t)depth * sizeof *frames);
        pursuit->frames = frames != NULL ? frames : pursuit->frames;
        pursuit->frame_capacity = depth = frames != NULL ? depth : pursuit->frame_capacity;
    }
    jint count = 0;
    jvmtiError error = (*jvmti)->GetStackTrace(jvmti, thread, 0, depth, pursuit->frames, &count);
    return error == JVMTI_ERROR_NONE ? count : 0;
}

/* A stop must see the guest or an initialiser however deep it lies. That costs too much for each
 * pause, or for each look at a deep stack that is already being unwound. */
static int read_stack(jthread thread, Pursuit *pursuit) {
    int count = read_frames(thread, pursuit, SURVEY_DEPTH);
    bool needs_all = pursuit->order.want == WANT_STOP && !pursuit->unwinds_deep_stack;
    jint depth = 0;
    if (count == SURVEY_DEPTH && needs_all &&
        (*jvmti)->GetFrameCount(jvmti, thread, &depth) == JVMTI_ERROR_NONE) {
        return read_frames(thread, pursuit, depth + SURVEY_DEPTH);
    }
    return count;
}

bool survey_take(JNIEnv *jni, jthread thread, Pursuit *pursuit, Survey *survey) {
    const Order *order = &pursuit->order;
    int count = read_stack(thread, pursuit);
    if (count == 0) {
        return false;
    }
    survey->frames = pursuit->frames;
    survey->count = count;
    survey->guest_at = survey->outermost_guest_at = -1;
    survey->all_above = ~0U;
    survey->any_above = 0;
    survey->initialiser_bound_ns = 0;
    unsigned traits = survey->top = traits_for(jni, survey->frames[0].method, pursuit);
    for (survey->end = 0; survey->end < count; survey->end++) {
        jmethodID method = survey->frames[survey->end].method;
        if (survey->end > 0 && method != survey->frames[survey->end - 1].method) {
            traits = traits_for(jni, method, pursuit);
        }
        if ((traits & METHOD_BOUNDARY) && survey->end > 0) {
            break;
        }
        note_frame(survey, order, survey->end, traits);
    }
    survey->site = method_site(jni, survey->frames[0].method, survey->frames[0].location);
    return true;
}

bool survey_has_target(const Survey *survey, const Order *order) {
    return survey->guest_at >= 0 || order->is_helper || order->in_task;
}

static int frames_above_guest(const Survey *survey) {
    return survey->guest_at >= 0 ? survey->guest_at : survey->end;
}

bool survey_allows_foreign_throw(JNIEnv *jni, const Survey *survey, int64_t waited_ns) {
    if (survey->any_above & (METHOD_OURS | METHOD_FRAGILE | METHOD_QUEUED)) {
        return false;
    }
    if (waited_ns >= PATIENCE_LOCKS_NS) {
        return true;
    }
    if (survey->all_above & METHOD_PURE) {
        return waited_ns >= PATIENCE_SHORT_NS;
    }
    if (waited_ns < PATIENCE_LONG_NS) {
        return false;
    }
    bool holds_lock = survey->any_above & METHOD_CONCURRENT;
    for (int i = 0; !holds_lock && i < frames_above_guest(survey); i++) {
        holds_lock = method_may_hold_lock(jni, survey->frames[i].method);
    }
    return !holds_lock;
}

/* Frames below the outermost guest frame are left out: their locks last as long as the guest. */
static bool foreign_frame_holds_lock(JNIEnv *jni, const Survey *survey, const Pursuit *pursuit) {
    int end = survey->guest_at >= 0 ? survey->outermost_guest_at : survey->end;
    for (int i = 0; i < end; i++) {
        jmethodID method = survey->frames[i].method;
        if (!(traits_for(jni, method, pursuit) & (METHOD_GUEST | METHOD_OURS)) &&
            method_may_hold_lock(jni, method)) {
            return true;
        }
    }
    return false;
}

bool survey_allows_pause(JNIEnv *jni, const Survey *survey, const Pursuit *pursuit,
                         int64_t waited_ns) {
    /* Native code may be inside a JNI critical region, which holds up GC. */
    if ((survey->top & METHOD_NATIVE) || (survey->any_above & (METHOD_OURS | METHOD_FRAGILE)) ||
        waited_ns < survey->initialiser_bound_ns) {
        return false;
    }
    if (waited_ns >= PATIENCE_LONG_NS) {
        return true;
    }
    bool in_jdk_only = survey->all_above & METHOD_JDK;
    if (survey->guest_at < 0 || !in_jdk_only || (survey->any_above & METHOD_CONCURRENT)) {
        return false;
    }
    /* A guest that takes locks itself most likely holds none where its loop turns. */
    bool at_turn = survey->guest_at == 0 && (survey->site & (SITE_BACK_EDGE | SITE_LOOP_HEAD));
    if (!at_turn && waited_ns < PATIENCE_SHORT_NS &&
        method_may_hold_lock(jni, survey->frames[survey->guest_at].method)) {
        return false;
    }
    return !foreign_frame_holds_lock(jni, survey, pursuit);
}
