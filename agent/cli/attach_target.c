#include "attach_target.h"

#include "command.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define DELETED " (deleted)"

typedef struct {
    AttachTarget *target;
    long process_id; /* differs from the pid when that names a thread */
    long inner_pid;  /* in its own namespace */
    bool catches_quit;
    bool has_hotspot;
    bool agent_deleted;
} Findings;

static bool cut_suffix(char *text, const char *suffix) {
    size_t length = strlen(text);
    if (length < strlen(suffix) || strcmp(text + length - strlen(suffix), suffix) != 0) {
        return false;
    }
    text[length - strlen(suffix)] = '\0';
    return true;
}

static void note_status(char *line, Findings *findings) {
    char *values = strchr(line, '\t');
    if (values == NULL) {
        return;
    }
    const char *last_value = strrchr(line, '\t');
    *values++ = '\0';
    if (strcmp(line, "Tgid:") == 0) {
        findings->process_id = strtol(values, NULL, 10);
    } else if (strcmp(line, "NSpid:") == 0) {
        findings->inner_pid = strtol(last_value + 1, NULL, 10);
    } else if (strcmp(line, "Uid:") == 0) {
        const char *effective = values + strcspn(values, "\t");
        findings->target->user = (uid_t)strtoul(effective, NULL, 10);
    } else if (strcmp(line, "SigCgt:") == 0) {
        findings->catches_quit = (strtoull(values, NULL, 16) >> (SIGQUIT - 1) & 1) != 0;
    }
}

static void note_mapping(char *line, Findings *findings) {
    char *path = strchr(line, '/');
    if (path == NULL) {
        return;
    }
    bool deleted = cut_suffix(path, DELETED);
    const char *name = strrchr(path, '/') + 1;
    if (strcmp(name, "libjvm.so") == 0) {
        findings->has_hotspot = true;
    } else if (strcmp(name, AGENT_FILE) == 0) {
        snprintf(findings->target->loaded_agent, PATH_MAX, "%s", path);
        findings->agent_deleted = deleted;
    }
}

static bool read_proc(const char *name, void (*note)(char *, Findings *), Findings *findings) {
    int pid = findings->target->pid;
    AUTO_FREE char *path = command_format("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        if (errno == ENOENT) {
            command_fail(EXIT_FAILURE, "there is no process %d", pid);
        } else {
            command_fail(EXIT_FAILURE,
                         "cannot inspect process %d: %s; attach as its user or as root", pid,
                         strerror(errno));
        }
        return false;
    }
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        cut_suffix(line, "\n");
        note(line, findings);
    }
    fclose(file);
    return true;
}

static bool is_listening(const Findings *findings) {
    AUTO_FREE char *socket_path =
        command_format("%s/tmp/.java_pid%ld", findings->target->root, findings->inner_pid);
    return access(socket_path, F_OK) == 0;
}

/* The attach protocol opens with SIGQUIT, which ends any process that does not expect it. */
static const char *find_obstacle(const Findings *findings) {
    if (findings->process_id != findings->target->pid) {
        return "it is a thread; give the id of its process";
    }
    if (!findings->has_hotspot) {
        return "it is not a JVM";
    }
    if (!findings->catches_quit && !is_listening(findings)) {
        return "the JVM is still starting, or runs with -Xrs and no attach mechanism";
    }
    if (findings->agent_deleted) {
        return "the file of the agent that it runs was replaced or deleted; restart the JVM";
    }
    return NULL;
}

bool attach_target_inspect(int pid, AttachTarget *target) {
    *target = (AttachTarget){.pid = pid};
    snprintf(target->root, sizeof(target->root), "/proc/%d/root", pid);
    Findings findings = {.target = target, .inner_pid = pid};
    if (!read_proc("status", note_status, &findings) ||
        !read_proc("maps", note_mapping, &findings)) {
        return false;
    }
    const char *obstacle = find_obstacle(&findings);
    if (obstacle != NULL) {
        command_fail(EXIT_FAILURE, "cannot attach to %d: %s", pid, obstacle);
    }
    return obstacle == NULL;
}
