#include "stacks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* The room for names, for whole stacks, and for stacks that were cut down to their running method.
 */
enum { NAME_ROOM_BYTES = 4 << 20, WHOLE_ROOM_BYTES = 4 << 20, CUT_ROOM_BYTES = 4 << 20 };

/* Names last for the whole run, so that a stack can be a list of their addresses. */
typedef struct {
    UT_hash_handle hh;
    char text[];
} Name;

typedef struct {
    int64_t cpu_ns;
    int64_t samples;
    size_t frame_count;
    UT_hash_handle hh;
    const char *key[]; /* the account or NULL, and then the frames */
} Stack;

typedef struct {
    Stack *stacks;
    size_t bytes;
    size_t room_bytes;
} Shelf;

static const char *const OTHERS[] = {"(others)"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Name *names;
static size_t name_bytes;
static Shelf whole = {.room_bytes = WHOLE_ROOM_BYTES};
static Shelf cut = {.room_bytes = CUT_ROOM_BYTES};
static StackRow rest = {.frames = OTHERS, .frame_count = 1};
static bool changed = true;

static const char *intern(const char *text) {
    size_t length = strlen(text);
    size_t bytes = sizeof(Name) + length + 1;
    Name *name = NULL;
    HASH_FIND(hh, names, text, length, name);
    if (name == NULL && name_bytes + bytes <= NAME_ROOM_BYTES && (name = malloc(bytes)) != NULL) {
        memcpy(name->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, names, name->text, length, name);
        if (name->hh.tbl == NULL) {
            free(name);
            return OTHERS[0];
        }
        name_bytes += bytes;
    }
    return name != NULL ? name->text : OTHERS[0];
}

static size_t key_bytes(size_t frame_count) {
    return (1 + frame_count) * sizeof(char *);
}

static Stack *find_or_add(Shelf *shelf, const char *const *key, size_t frame_count) {
    size_t bytes = sizeof(Stack) + key_bytes(frame_count);
    Stack *stack = NULL;
    HASH_FIND(hh, shelf->stacks, key, key_bytes(frame_count), stack);
    if (stack == NULL && shelf->bytes + bytes <= shelf->room_bytes &&
        (stack = calloc(1, bytes)) != NULL) {
        stack->frame_count = frame_count;
        memcpy(stack->key, key, key_bytes(frame_count));
        HASH_ADD_KEYPTR(hh, shelf->stacks, stack->key, key_bytes(frame_count), stack);
        if (stack->hh.tbl == NULL) {
            free(stack);
            return NULL;
        }
        shelf->bytes += bytes;
    }
    return stack;
}

static void count_in(Stack *stack, int64_t cpu_ns, int64_t samples) {
    *(stack != NULL ? &stack->cpu_ns : &rest.cpu_ns) += cpu_ns;
    *(stack != NULL ? &stack->samples : &rest.samples) += samples;
}

static int by_cpu(const Stack *a, const Stack *b) {
    return (a->cpu_ns > b->cpu_ns) - (a->cpu_ns < b->cpu_ns);
}

/* The lighter stacks lose their callers. Every method keeps its own CPU, and so its rank. */
static void make_room(void) {
    const char *callers = intern(STACK_CUT);
    HASH_SORT(whole.stacks, by_cpu);
    while (whole.stacks != NULL && whole.bytes > whole.room_bytes / 2) {
        Stack *stack = whole.stacks;
        const char *key[] = {stack->key[0], stack->key[1], callers};
        count_in(find_or_add(&cut, key, 2), stack->cpu_ns, stack->samples);
        whole.bytes -= sizeof(Stack) + key_bytes(stack->frame_count);
        HASH_DEL(whole.stacks, stack); // NOLINT(clang-analyzer-unix.Malloc): uthash's own links
        free(stack);
    }
}

void stacks_add(const StackRow *sample) {
    const char *key[1 + STACK_DEPTH] = {0};
    pthread_mutex_lock(&lock);
    key[0] = sample->account != NULL ? intern(sample->account) : NULL;
    for (size_t i = 0; i < sample->frame_count; i++) {
        key[1 + i] = intern(sample->frames[i]);
    }
    if (whole.bytes + sizeof(Stack) + sizeof key > whole.room_bytes) {
        make_room();
    }
    count_in(find_or_add(&whole, key, sample->frame_count), sample->cpu_ns, sample->samples);
    changed = true;
    pthread_mutex_unlock(&lock);
}

static StackRow *copy_shelf(const Shelf *shelf, StackRow *row, const char ***free_frames) {
    for (const Stack *stack = shelf->stacks; stack != NULL; stack = stack->hh.next) {
        memcpy(*free_frames, stack->key + 1, stack->frame_count * sizeof(char *));
        *row++ = (StackRow){stack->key[0], *free_frames, stack->frame_count, stack->cpu_ns,
                            stack->samples};
        *free_frames += stack->frame_count;
    }
    return row;
}

StackRow *stacks_copy_if_changed(size_t *count) {
    pthread_mutex_lock(&lock);
    *count = HASH_COUNT(whole.stacks) + HASH_COUNT(cut.stacks) + 1;
    StackRow *rows = changed ? malloc(*count * sizeof *rows + whole.bytes + cut.bytes) : NULL;
    if (rows != NULL) {
        const char **free_frames = (const char **)(rows + *count);
        StackRow *row = copy_shelf(&whole, rows, &free_frames);
        *copy_shelf(&cut, row, &free_frames) = rest;
        changed = false;
    }
    pthread_mutex_unlock(&lock);
    return rows;
}
