/* `cpuwarden attach`: loads the agent through jattach, and reports the agent's own answer.
 *
 * The attach protocol carries 1024 bytes of options, and no reliable status back (JDK 21 can report
 * success for an agent that refused). So both travel in temporary files. */
#include "../config/words.h"
#include "attach_target.h"
#include "command.h"
#include "view/run_finder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_S = 60, ANSWER_BYTES = 2048, FOLDER_POLLS = 300, FOLDER_POLL_MS = 10 };

typedef struct {
    int fd;
    char path[64];
    const char *path_in_target;
} TempFile;

static bool temp_create(const AttachTarget *target, const char *content, TempFile *file) {
    snprintf(file->path, sizeof(file->path), "%s/tmp/cpuwarden-XXXXXX", target->root);
    file->path_in_target = file->path + strlen(target->root);
    file->fd = mkostemp(file->path, O_CLOEXEC);
    if (file->fd < 0 || dprintf(file->fd, "%s", content) < 0 ||
        (target->user != geteuid() && fchown(file->fd, target->user, (gid_t)-1) != 0)) {
        command_fail(EXIT_FAILURE, "cannot write a file for the JVM in %s/tmp: %s", target->root,
                     strerror(errno));
        return false;
    }
    return true;
}

static void temp_remove(TempFile *file) {
    if (file->fd >= 0) {
        unlink(file->path);
        close(file->fd);
    }
}

/* The file's start as one line that is safe to print. */
static void read_answer(int fd, char answer[ANSWER_BYTES]) {
    char raw[ANSWER_BYTES];
    ssize_t got = pread(fd, raw, sizeof(raw), 0);
    size_t length = got > 0 ? (size_t)got : 0;
    for (size_t i = 0; i < length; i++) {
        if (raw[i] == '\n') {
            raw[i] = ' ';
        }
    }
    span_show(span_trim((Span){raw, length}), answer, ANSWER_BYTES);
}

static bool start_jattach(char *const arguments[], int output_fd, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    int error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        command_fail(EXIT_FAILURE, "cannot run jattach: %s; install the jattach package",
                     strerror(error));
    }
    return error == 0;
}

/* Blocked until the command ends, so that Ctrl-C leaves no temporary file behind. */
static sigset_t block_awaited_signals(void) {
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof(awaited) / sizeof(awaited[0]); i++) {
        sigaddset(&set, awaited[i]);
    }
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard it */
    sigprocmask(SIG_BLOCK, &set, NULL);
    return set;
}

/* Whether jattach ended by itself. It would wait for ever on a JVM that is frozen. */
static bool await_jattach(pid_t child, const sigset_t *awaited) {
    const struct timespec timeout = {.tv_sec = ANSWER_TIMEOUT_S};
    while (waitpid(child, NULL, WNOHANG) == 0) {
        int received = sigtimedwait(awaited, NULL, &timeout);
        if (received != SIGCHLD && (received >= 0 || errno != EINTR)) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return false;
        }
    }
    return true;
}

static int report_answer(const AttachTarget *target, int reply_fd, int jattach_fd, bool finished) {
    char answer[ANSWER_BYTES];
    read_answer(reply_fd, answer);
    if (strcmp(answer, "ok") == 0) {
        return EXIT_SUCCESS;
    }
    if (span_starts_with(span_of(answer), "error: ")) {
        return command_fail(EXIT_FAILURE, "%s", answer + strlen("error: "));
    }
    if (!finished) {
        return command_fail(EXIT_FAILURE, "gave up waiting for JVM %d; is it stopped or frozen?",
                            target->pid);
    }
    read_answer(jattach_fd, answer);
    return command_fail(EXIT_FAILURE,
                        "the agent did not load into JVM %d; the JVM must allow attaching, and its "
                        "user must be able to read the agent. jattach said: %s",
                        target->pid, answer);
}

static int load_agent(const AttachTarget *target, char *agent, const char *options) {
    sigset_t awaited = block_awaited_signals();
    __attribute__((cleanup(temp_remove))) TempFile config = {.fd = -1};
    __attribute__((cleanup(temp_remove))) TempFile reply = {.fd = -1};
    if (!temp_create(target, options, &config) || !temp_create(target, "", &reply)) {
        return EXIT_FAILURE;
    }
    int output_fd = memfd_create("jattach", MFD_CLOEXEC);
    if (output_fd < 0) {
        return command_fail(EXIT_FAILURE, "cannot capture jattach's output: %s", strerror(errno));
    }
    AUTO_FREE char *pid = command_format("%d", target->pid);
    AUTO_FREE char *short_options =
        command_format("config=%s,reply=%s", config.path_in_target, reply.path_in_target);
    char *arguments[] = {"jattach", pid, "load", agent, "true", short_options, NULL};
    pid_t child;
    int status = EXIT_FAILURE;
    if (start_jattach(arguments, output_fd, &child)) {
        status = report_answer(target, reply.fd, output_fd, await_jattach(child, &awaited));
    }
    close(output_fd);
    return status;
}

/* A second copy of the library would be a second agent, so one that is loaded is used again. */
static char *choose_agent(const AttachTarget *target) {
    if (target->loaded_agent[0] != '\0') {
        return command_format("%s", target->loaded_agent);
    }
    AUTO_FREE char *agent = command_find_agent();
    if (agent == NULL) {
        return NULL;
    }
    AUTO_FREE char *seen_by_target = command_format("%s%s", target->root, agent);
    if (access(seen_by_target, F_OK) != 0) {
        command_fail(EXIT_FAILURE,
                     "JVM %d cannot see %s; if it is in a container, copy the agent there and set "
                     "CPUWARDEN_AGENT to its path inside",
                     target->pid, agent);
        return NULL;
    }
    return command_format("%s", agent);
}

static void anchor_path(char **path, const char *directory) {
    if (*path != NULL && **path != '/') {
        AUTO_FREE char *relative = *path;
        *path = command_format("%s/%s", directory, relative);
    }
}

/* The options as the JVM needs them: it has another working directory. NULL after a message. */
static char *options_for_target(Config *config) {
    AUTO_FREE char *directory = getcwd(NULL, 0);
    if (directory == NULL) {
        command_fail(EXIT_FAILURE, "cannot find the working directory: %s", strerror(errno));
        return NULL;
    }
    anchor_path(&config->out_dir, directory);
    anchor_path(&config->prometheus_file, directory);
    if (config->summary != NULL && strcmp(config->summary, "stderr") != 0) {
        anchor_path(&config->summary, directory);
    }
    char *options = command_allocated(config_format(config));
    /* The agent cannot answer options that it cannot parse, and these may have grown too long. */
    int status;
    Config *again = command_parse_options(options, &status);
    if (again == NULL) {
        free(options);
        return NULL;
    }
    config_free(again);
    return options;
}

/* Where the JVM writes its files, which the caller frees, or NULL. */
static char *find_run_folder(int pid, int polls) {
    AUTO_FREE char *pid_text = command_format("%d", pid);
    Reason reason;
    int fd;
    while ((fd = run_open_pid(pid_text, &reason)) < 0) {
        if (--polls <= 0) {
            return NULL;
        }
        usleep(FOLDER_POLL_MS * 1000);
    }
    AUTO_FREE char *link = command_format("/proc/self/fd/%d", fd);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof(path));
    close(fd);
    char shown[PATH_MAX];
    span_show((Span){path, length > 0 ? (size_t)length : 0}, shown, sizeof(shown));
    return command_format("%s", shown);
}

static int attach_to(const AttachTarget *target, const Config *config, const char *options) {
    AUTO_FREE char *earlier_folder = find_run_folder(target->pid, 1);
    AUTO_FREE char *agent = choose_agent(target);
    if (agent == NULL || load_agent(target, agent, options) != EXIT_SUCCESS) {
        return EXIT_FAILURE;
    }
    printf("JVM %d now has the agent, with %zu rule%s.\n", target->pid, config->rule_count,
           config->rule_count == 1 ? "" : "s");
    if (earlier_folder != NULL) {
        printf("Its output settings stay as they were, and its files in %s\n", earlier_folder);
    } else if (config->out_dir != NULL) {
        /* The agent makes the folder on its own thread, so that a slow disk delays no limit. */
        AUTO_FREE char *folder = find_run_folder(target->pid, FOLDER_POLLS);
        if (folder == NULL) {
            return command_fail(EXIT_SUCCESS,
                                "the JVM writes no files yet: its user may be unable to write in "
                                "%s, or the agent first had out=none",
                                config->out_dir);
        }
        printf("Its files are in %s\n", folder);
    }
    return EXIT_SUCCESS;
}

static bool parse_pid(const char *text, int *pid) {
    char *end;
    long number = strtol(text, &end, 10);
    *pid = (int)number;
    return char_is_digit(text[0]) && *end == '\0' && number > 0 && number < INT_MAX;
}

int attach_main(int argc, char **argv) {
    int pid;
    if (argc < 2 || !parse_pid(argv[1], &pid)) {
        return command_fail(EXIT_USAGE, "attach needs the JVM's process id first, as in: "
                                        "cpuwarden attach 1234 [OPTIONS]");
    }
    AUTO_FREE char *typed = command_join_options(argc - 2, argv + 2);
    int status;
    Config *config = command_parse_options(typed, &status);
    if (config == NULL) {
        return status;
    }
    AUTO_FREE char *options = options_for_target(config);
    AttachTarget target;
    status = options != NULL && attach_target_inspect(pid, &target)
                 ? attach_to(&target, config, options)
                 : EXIT_FAILURE;
    config_free(config);
    return status;
}
