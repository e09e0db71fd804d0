#include "limits_spec.h"
#include "os.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_text(const char *path, char *text, size_t capacity) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    ssize_t length = read(file, text, capacity - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_task_file(pid_t tid, const char *file, char *text, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", (int)tid, file);
    return read_text(path, text, capacity);
}

int64_t os_thread_runqueue_ns(pid_t tid) {
    char text[96];
    if (!read_task_file(tid, "schedstat", text, sizeof text)) {
        return OS_UNKNOWN;
    }
    char *second = NULL;
    /* A kernel that keeps no such statistics prints zeros. */
    return strtoll(text, &second, 10) > 0 ? strtoll(second, NULL, 10) : OS_UNKNOWN;
}

bool os_thread_is_asleep(pid_t tid) {
    char text[64];
    /* The state follows the name, which may itself hold a bracket. */
    const char *name_end =
        read_task_file(tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    return name_end != NULL && strncmp(name_end, ") R", 3) != 0;
}

bool os_thread_name(pid_t tid, char name[OS_NAME_BYTES]) {
    if (!read_task_file(tid, "comm", name, OS_NAME_BYTES)) {
        return false;
    }
    name[strcspn(name, "\n")] = '\0';
    /* The kernel cuts names at any byte, even inside a character. */
    for (char *letter = name; *letter != '\0'; letter++) {
        if ((unsigned char)*letter > SCHAR_MAX) {
            *letter = '?';
        }
    }
    return true;
}

void os_each_thread(void (*visit)(pid_t tid, void *context), void *context) {
    DIR *tasks = opendir("/proc/self/task");
    if (tasks == NULL) {
        return;
    }
    for (struct dirent *entry = readdir(tasks); entry != NULL; entry = readdir(tasks)) {
        long tid = strtol(entry->d_name, NULL, 10);
        if (tid > 0) {
            visit((pid_t)tid, context);
        }
    }
    closedir(tasks);
}

static int64_t read_throttled_ns(const char *stat_path) {
    static const char V2_KEY[] = "throttled_usec ";
    static const char V1_KEY[] = "throttled_time ";
    char text[1024];
    if (!read_text(stat_path, text, sizeof text)) {
        return OS_UNKNOWN;
    }
    const char *line = strstr(text, V2_KEY);
    if (line != NULL) {
        return strtoll(line + strlen(V2_KEY), NULL, 10) * NS_PER_US;
    }
    line = strstr(text, V1_KEY);
    return line != NULL ? strtoll(line + strlen(V1_KEY), NULL, 10) : OS_UNKNOWN;
}

/* Inside a container the cgroup is usually mounted as the root, whatever its path outside. */
static bool find_stat_path(char path[PATH_MAX]) {
    static const struct {
        const char *marker;
        const char *mount;
    } LAYOUTS[] = {{":cpu,cpuacct:", "/sys/fs/cgroup/cpu"},
                   {":cpuacct,cpu:", "/sys/fs/cgroup/cpu"},
                   {":cpu:", "/sys/fs/cgroup/cpu"},
                   {"0::", "/sys/fs/cgroup"}};
    char groups[4096];
    if (!read_text("/proc/self/cgroup", groups, sizeof groups)) {
        return false;
    }
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof LAYOUTS[0]; i++) {
        const char *group = strstr(groups, LAYOUTS[i].marker);
        if (group == NULL) {
            continue;
        }
        group += strlen(LAYOUTS[i].marker);
        snprintf(path, PATH_MAX, "%s%.*s/cpu.stat", LAYOUTS[i].mount, (int)strcspn(group, "\n"),
                 group);
        if (access(path, R_OK) != 0) {
            snprintf(path, PATH_MAX, "%s/cpu.stat", LAYOUTS[i].mount);
        }
        return read_throttled_ns(path) != OS_UNKNOWN;
    }
    return false;
}

int64_t os_container_throttled_ns(void) {
    static char path[PATH_MAX];
    static bool searched;
    static bool found;
    if (!searched) {
        searched = true;
        found = find_stat_path(path);
    }
    return found ? read_throttled_ns(path) : OS_UNKNOWN;
}
