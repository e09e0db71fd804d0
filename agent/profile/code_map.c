#include "code_map.h"

#include "vector.h"

#include <jvmticmlr.h>
#include <pthread.h>
#include <string.h>

enum { ROOM_BYTES = 32 << 20, PRUNE_STEP_BYTES = 32 << 10, VERSIONS_KEPT = 6 };

/* The instructions before `end_offset`, back to the previous stretch. */
typedef struct {
    uint32_t end_offset;
    int32_t call; /* the innermost */
} Stretch;

typedef struct {
    jmethodID method;
    int32_t caller; /* -1 for the compiled method itself */
} Call;

typedef struct {
    uintptr_t start;
    uintptr_t end;
    jmethodID method;
    uint64_t serial;
    size_t bytes;
    Stretch *stretches;
    size_t stretch_count;
    Call *calls;
} Code;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Vector codes; /* by address */
static size_t used_bytes;
static size_t pruned_bytes; /* in use after the last pruning */
static uint64_t last_serial;

static Code *code_at(size_t index) {
    return (Code *)codes.items + index;
}

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0;
    for (size_t high = codes.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (code_at(middle)->end > address) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static void code_free(const Code *code) {
    free(code->stretches);
    free(code->calls);
}

/* Returns the place that it leaves. */
static size_t forget(uintptr_t start, uintptr_t end) {
    size_t index = first_ending_after(start);
    while (index < codes.count && code_at(index)->start < end) {
        used_bytes -= code_at(index)->bytes;
        code_free(code_at(index));
        memmove(code_at(index), code_at(index + 1), (--codes.count - index) * sizeof(Code));
    }
    return index;
}

static int compare_numbers(uint64_t one, uint64_t other) {
    return (one > other) - (one < other);
}

static int by_address(const void *one, const void *other) {
    return compare_numbers(((const Code *)one)->start, ((const Code *)other)->start);
}

static int by_method_newest_first(const void *one_item, const void *other_item) {
    const Code *one = one_item;
    const Code *other = other_item;
    int order = compare_numbers((uintptr_t)one->method, (uintptr_t)other->method);
    return order != 0 ? order : compare_numbers(other->serial, one->serial);
}

/* JDK 11 tells of discarded code only once its cache is filling up, and each stop discards some. */
static void prune_old_versions(void) {
    qsort(codes.items, codes.count, sizeof(Code), by_method_newest_first);
    size_t kept = 0;
    for (size_t i = 0; i < codes.count; i++) {
        if (kept >= VERSIONS_KEPT && code_at(kept - VERSIONS_KEPT)->method == code_at(i)->method) {
            used_bytes -= code_at(i)->bytes;
            code_free(code_at(i));
        } else {
            *code_at(kept++) = *code_at(i);
        }
    }
    codes.count = kept;
    qsort(codes.items, codes.count, sizeof(Code), by_address);
    pruned_bytes = used_bytes;
}

/* A call comes after its caller, and most often it is one of the newest. -1 when out of memory. */
static int32_t find_or_add_call(Vector *calls, Call wanted) {
    for (int32_t i = (int32_t)calls->count - 1; i > wanted.caller; i--) {
        const Call *call = (Call *)calls->items + i;
        if (call->method == wanted.method && call->caller == wanted.caller) {
            return i;
        }
    }
    Call *slot = vector_push(calls, sizeof *slot);
    if (slot == NULL) {
        return -1;
    }
    *slot = wanted;
    return (int32_t)calls->count - 1;
}

static bool add_stretch(Vector *stretches, Vector *calls, const PCStackInfo *place,
                        uintptr_t start) {
    int32_t call = -1;
    for (jint depth = place->numstackframes; depth-- > 0;) {
        call = find_or_add_call(calls, (Call){place->methods[depth], call});
        if (call < 0) {
            return false;
        }
    }
    Stretch *last =
        stretches->count > 0 ? (Stretch *)stretches->items + stretches->count - 1 : NULL;
    last = last != NULL && last->call == call ? last : vector_push(stretches, sizeof *last);
    if (last != NULL) {
        *last = (Stretch){(uint32_t)((uintptr_t)place->pc - start), call};
    }
    return last != NULL;
}

static bool read_code(Code *code, const jvmtiCompiledMethodLoadRecordHeader *record) {
    while (record != NULL && record->kind != JVMTI_CMLR_INLINE_INFO) {
        record = record->next;
    }
    const jvmtiCompiledMethodLoadInlineRecord *inlining = (const void *)record;
    Vector stretches = {0};
    Vector calls = {0};
    bool is_whole = inlining != NULL && inlining->numpcs > 0;
    for (jint i = 0; is_whole && i < inlining->numpcs; i++) {
        is_whole = add_stretch(&stretches, &calls, &inlining->pcinfo[i], code->start);
    }
    code->stretches = stretches.items;
    code->stretch_count = stretches.count;
    code->calls = calls.items;
    code->bytes =
        sizeof *code + stretches.capacity * sizeof(Stretch) + calls.capacity * sizeof(Call);
    return is_whole;
}

static void JNICALL on_load(jvmtiEnv *env, jmethodID method, jint length, const void *start,
                            jint map_length, const jvmtiAddrLocationMap *map, const void *record) {
    (void)env, (void)map_length, (void)map;
    Code code = {
        .start = (uintptr_t)start, .end = (uintptr_t)start + (size_t)length, .method = method};
    bool is_whole = read_code(&code, record);
    pthread_mutex_lock(&lock);
    code.serial = ++last_serial;
    if (used_bytes > pruned_bytes + pruned_bytes / 16 + PRUNE_STEP_BYTES) {
        prune_old_versions();
    }
    size_t index = forget(code.start, code.end);
    if (is_whole && used_bytes + code.bytes <= ROOM_BYTES && vector_push(&codes, sizeof code)) {
        memmove(code_at(index + 1), code_at(index), (codes.count - 1 - index) * sizeof code);
        *code_at(index) = code;
        used_bytes += code.bytes;
    } else {
        code_free(&code);
    }
    pthread_mutex_unlock(&lock);
}

static void JNICALL on_unload(jvmtiEnv *env, jmethodID method, const void *start) {
    (void)env, (void)method;
    pthread_mutex_lock(&lock);
    forget((uintptr_t)start, (uintptr_t)start + 1);
    pthread_mutex_unlock(&lock);
}

bool code_map_start(void) {
    return jvm_acquire(POWER_MAP_CODE) &&
           jvm_listen(JVMTI_EVENT_COMPILED_METHOD_UNLOAD, (JvmCallback)on_unload) &&
           jvm_listen(JVMTI_EVENT_COMPILED_METHOD_LOAD, (JvmCallback)on_load) &&
           (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD) == JVMTI_ERROR_NONE;
}

int code_map_find(uintptr_t address, jmethodID methods[INLINE_DEPTH]) {
    int count = 0;
    pthread_mutex_lock(&lock);
    size_t index = first_ending_after(address);
    if (index < codes.count && code_at(index)->start <= address) {
        const Code *code = code_at(index);
        const Stretch *stretch = code->stretches;
        while (stretch < code->stretches + code->stretch_count - 1 &&
               stretch->end_offset <= address - code->start) {
            stretch++;
        }
        for (int32_t call = stretch->call; call >= 0; call = code->calls[call].caller) {
            count -= count == INLINE_DEPTH;
            methods[count++] = code->calls[call].method;
        }
    }
    pthread_mutex_unlock(&lock);
    return count;
}
