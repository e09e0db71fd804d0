#include "command.h"

#include <stdarg.h>
#include <string.h>

int command_fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("cpuwarden: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

void *command_allocated(void *memory) {
    if (memory == NULL) {
        exit(command_fail(EXIT_FAILURE, "out of memory"));
    }
    return memory;
}

char *command_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return command_allocated(length < 0 ? NULL : text);
}

char *command_join_options(int count, char **words) {
    size_t bytes = 1;
    for (int i = 0; i < count; i++) {
        bytes += strlen(words[i]) + 1;
    }
    char *options = command_allocated(calloc(bytes, 1));
    char *end = options;
    for (int i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i > 0 ? "," : ""), words[i]);
    }
    return options;
}

void command_print_version(void) {
    puts("cpuwarden " CPUWARDEN_VERSION);
}

Config *command_parse_options(const char *options, int *status) {
    char error[CONFIG_ERROR_BYTES];
    Config *config = config_parse(options, error);
    *status = EXIT_SUCCESS;
    if (config == NULL) {
        *status = command_fail(EXIT_USAGE, "%s", error);
    } else if (config->help) {
        config_print_help(stdout);
    } else if (config->version) {
        command_print_version();
    } else {
        return config;
    }
    config_free(config);
    return NULL;
}

char *command_find_agent(void) {
    const char *chosen = getenv("CPUWARDEN_AGENT");
    if (chosen != NULL && chosen[0] != '\0') {
        if (chosen[0] == '/') {
            return command_format("%s", chosen);
        }
        command_fail(EXIT_FAILURE, "CPUWARDEN_AGENT must be an absolute path");
        return NULL;
    }
    AUTO_FREE char *bin_dir = realpath("/proc/self/exe", NULL);
    if (bin_dir == NULL) {
        command_fail(EXIT_FAILURE, "cannot read /proc/self/exe; set CPUWARDEN_AGENT");
        return NULL;
    }
    *strrchr(bin_dir, '/') = '\0';
    AUTO_FREE char *installed = command_format("%s/" LIBDIR_FROM_BINDIR "/" AGENT_FILE, bin_dir);
    AUTO_FREE char *in_build_tree = command_format("%s/../" AGENT_FILE, bin_dir);
    char *agent = realpath(installed, NULL);
    if (agent == NULL) {
        agent = realpath(in_build_tree, NULL);
    }
    if (agent == NULL) {
        command_fail(EXIT_FAILURE, "the agent is not at %s; set CPUWARDEN_AGENT to its path",
                     installed);
    }
    return agent;
}
