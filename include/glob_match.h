/* Matching names against the globs of rules. Pure. */
#ifndef CPUWARDEN_GLOB_MATCH_H
#define CPUWARDEN_GLOB_MATCH_H

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

/* In a UTF-8 locale fnmatch widens both strings, which costs each thread that calls it two pages of
 * stack. The text before a glob's first wildcard settles most matches without it. */
static inline bool glob_matches(const char *glob, const char *text) {
    size_t plain = strcspn(glob, "*?[\\");
    if (strncmp(glob, text, plain) != 0) {
        return false;
    }
    if (glob[plain] == '\0') {
        return text[plain] == '\0';
    }
    return strcmp(glob + plain, "*") == 0 || fnmatch(glob + plain, text + plain, 0) == 0;
}

#endif
