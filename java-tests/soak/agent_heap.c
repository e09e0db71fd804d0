/* Preloaded into a JVM, this counts the memory that the agent holds and fails its allocations on
 * request. The JVM's own are left alone. SOAK_AGENT names the library, and the file agent-heap in
 * the working folder holds a Controls. It needs glibc. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    _Atomic int64_t fail_pct; /* set from outside */
    _Atomic int64_t failures;
    _Atomic int64_t live_bytes;
} Controls;

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
void __libc_free(void *block);

static Controls *controls;
static uintptr_t agent_start;
static uintptr_t agent_end;

#define AGENT_CALLS()                                                                              \
    ((uintptr_t)__builtin_return_address(0) - agent_start < agent_end - agent_start)

static int find_agent(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    for (int i = 0; i < library->dlpi_phnum && strcmp(library->dlpi_name, path) == 0; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            agent_start = library->dlpi_addr + segment->p_vaddr;
            agent_end = agent_start + segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void start(void) {
    char *path = getenv("SOAK_AGENT");
    int fd = open("agent-heap", O_RDWR);
    controls = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (controls == MAP_FAILED || path == NULL || dlopen(path, RTLD_NOW) == NULL) {
        abort();
    }
    close(fd);
    dl_iterate_phdr(find_agent, path);
}

static bool must_fail(void) {
    static _Atomic uint64_t calls;
    int64_t roll = (int64_t)((++calls * UINT64_C(0x9E3779B97F4A7C15) >> 32) % 100);
    if (roll >= controls->fail_pct) {
        return false;
    }
    controls->failures++;
    errno = ENOMEM;
    return true;
}

/* The agent's blocks end with a mark, so that they are known whoever frees them. */
static uintptr_t *mark_of(void *block) {
    return (uintptr_t *)((char *)block + malloc_usable_size(block)) - 1;
}

static uintptr_t mark_for(void *block) {
    return (uintptr_t)block ^ (uintptr_t)UINT64_C(0xA5C3E1F00F1E3C5A);
}

static void *remember(void *block) {
    if (block != NULL) {
        *mark_of(block) = mark_for(block);
        controls->live_bytes += (int64_t)malloc_usable_size(block);
    }
    return block;
}

static void forget(void *block) {
    if (block != NULL && *mark_of(block) == mark_for(block)) {
        *mark_of(block) = 0;
        controls->live_bytes -= (int64_t)malloc_usable_size(block);
    }
}

static void *allocate(size_t bytes) {
    return must_fail() ? NULL : remember(__libc_calloc(1, bytes + sizeof(uintptr_t)));
}

static char *copy(const char *text, size_t length, bool for_agent) {
    char *block = for_agent ? allocate(length + 1) : __libc_calloc(1, length + 1);
    return block != NULL ? memcpy(block, text, length) : NULL;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.

void *malloc(size_t bytes) {
    return AGENT_CALLS() ? allocate(bytes) : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) {
    return AGENT_CALLS() ? allocate(count * bytes) : __libc_calloc(count, bytes);
}

void *realloc(void *block, size_t bytes) {
    bool for_agent = AGENT_CALLS();
    if (for_agent && must_fail()) {
        return NULL;
    }
    forget(block);
    return for_agent ? remember(__libc_realloc(block, bytes + sizeof(uintptr_t)))
                     : __libc_realloc(block, bytes);
}

void free(void *block) {
    forget(block);
    __libc_free(block);
}

char *strdup(const char *text) {
    return copy(text, strlen(text), AGENT_CALLS());
}

char *strndup(const char *text, size_t most) {
    return copy(text, strnlen(text, most), AGENT_CALLS());
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
