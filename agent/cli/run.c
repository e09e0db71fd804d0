/* `cpuwarden run`: replaces this process with the program, the agent added. */
#include "command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

/* JDK 8 ignores a longer JAVA_TOOL_OPTIONS without a word, and the limits with it. */
enum { MAX_TOOL_OPTIONS_BYTES = 1023 };

static int become(char **program) {
    execvp(program[0], program);
    return command_fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE, "cannot run %s: %s",
                        program[0], strerror(errno));
}

/* `separator` is the slot of "--", which makes room for the one more argument. */
static int become_java(char **separator, char *flag) {
    separator[0] = separator[1];
    separator[1] = flag;
    return become(separator);
}

/* HotSpot splits the variable at spaces, and takes quotes as a shell does, without escapes. */
static char *quote_for_hotspot(const char *flag) {
    char *quoted = command_allocated(malloc(strlen(flag) * strlen("'\"'\"'") + sizeof("''")));
    char *end = stpcpy(quoted, "'");
    for (const char *c = flag; *c != '\0'; c++) {
        char plain[] = {*c, '\0'};
        end = stpcpy(end, *c == '\'' ? "'\"'\"'" : plain);
    }
    stpcpy(end, "'");
    return quoted;
}

static int become_launcher(char **program, const char *flag) {
    const char *inherited = getenv("JAVA_TOOL_OPTIONS");
    AUTO_FREE char *quoted = quote_for_hotspot(flag);
    AUTO_FREE char *value = inherited != NULL ? command_format("%s %s", quoted, inherited)
                                              : command_format("%s", quoted);
    if (strlen(value) > MAX_TOOL_OPTIONS_BYTES) {
        return command_fail(EXIT_USAGE,
                            "JAVA_TOOL_OPTIONS would be longer than the %d bytes that every JDK "
                            "reads; move the options to config=FILE",
                            MAX_TOOL_OPTIONS_BYTES);
    }
    if (setenv("JAVA_TOOL_OPTIONS", value, 1) != 0) {
        return command_fail(EXIT_FAILURE, "cannot set JAVA_TOOL_OPTIONS: %s", strerror(errno));
    }
    return become(program);
}

static bool is_java(const char *program) {
    const char *slash = strrchr(program, '/');
    return strcmp(slash != NULL ? slash + 1 : program, "java") == 0;
}

int run_main(int argc, char **argv) {
    int separator = 1;
    while (separator < argc && strcmp(argv[separator], "--") != 0) {
        separator++;
    }
    if (separator + 1 >= argc) {
        return command_fail(EXIT_USAGE, "run needs -- and then the program, as in: "
                                        "cpuwarden run [OPTIONS] -- java -jar app.jar");
    }
    AUTO_FREE char *options = command_join_options(separator - 1, argv + 1);
    int status;
    Config *config = command_parse_options(options, &status);
    if (config == NULL) {
        return status;
    }
    config_free(config);
    AUTO_FREE char *agent = command_find_agent();
    if (agent == NULL) {
        return EXIT_FAILURE;
    }
    if (strchr(agent, '=') != NULL) {
        return command_fail(EXIT_FAILURE, "the JVM cannot load an agent whose path holds '=': %s",
                            agent);
    }
    AUTO_FREE char *flag =
        command_format("-agentpath:%s%s%s", agent, options[0] != '\0' ? "=" : "", options);
    return is_java(argv[separator + 1]) ? become_java(argv + separator, flag)
                                        : become_launcher(argv + separator + 1, flag);
}
