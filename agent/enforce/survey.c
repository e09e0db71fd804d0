/* Reads a stack, and says what may be done at its top. */
#include "internal.h"

unsigned traits_for(JNIEnv *jni, jmethodID method, const Order *order) {
    unsigned traits = method_traits(jni, method, order->guest);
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

bool survey_take(JNIEnv *jni, jthread thread, const Order *order, Survey *survey) {
    jint count = 0;
    if ((*jvmti)->GetStackTrace(jvmti, thread, 0, SURVEY_DEPTH, survey->frames, &count) !=
            JVMTI_ERROR_NONE ||
        count == 0) {
        return false;
    }
    survey->count = count;
    survey->guest_at = survey->outermost_guest_at = -1;
    survey->all_above = ~0U;
    survey->any_above = 0;
    survey->initialiser_bound_ns = 0;
    unsigned traits = survey->top = traits_for(jni, survey->frames[0].method, order);
    for (survey->end = 0; survey->end < count; survey->end++) {
        jmethodID method = survey->frames[survey->end].method;
        if (survey->end > 0 && method != survey->frames[survey->end - 1].method) {
            traits = traits_for(jni, method, order);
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
    return survey->guest_at >= 0 || order->is_helper || order->in_task ||
           (order->guest == NULL && survey->end == SURVEY_DEPTH);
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
    if (waited_ns < PATIENCE_LONG_NS) {
        return waited_ns >= PATIENCE_SHORT_NS && (survey->all_above & METHOD_PURE);
    }
    bool holds_lock = survey->any_above & METHOD_CONCURRENT;
    for (int i = 0; !holds_lock && i < frames_above_guest(survey); i++) {
        holds_lock = method_may_hold_lock(jni, survey->frames[i].method);
    }
    return !holds_lock;
}

/* Frames below the outermost guest frame are left out: their locks last as long as the guest. */
static bool foreign_frame_holds_lock(JNIEnv *jni, const Survey *survey, const Order *order) {
    int end = survey->guest_at >= 0 ? survey->outermost_guest_at : survey->end;
    for (int i = 0; i < end; i++) {
        jmethodID method = survey->frames[i].method;
        if (!(traits_for(jni, method, order) & (METHOD_GUEST | METHOD_OURS)) &&
            method_may_hold_lock(jni, method)) {
            return true;
        }
    }
    return false;
}

bool survey_allows_pause(JNIEnv *jni, const Survey *survey, const Order *order, int64_t waited_ns) {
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
    return !foreign_frame_holds_lock(jni, survey, order);
}
