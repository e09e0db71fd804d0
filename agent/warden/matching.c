/* Which rule a thread's name and groups select. It reads only what never changes in a rule. */
#include "internal.h"

#include "glob_match.h"

/* The outermost groups are the ones that rules select, so those are kept of a deeper nest. */
enum { MAX_GROUPS = 32 };

typedef struct {
    jthreadGroup groups[MAX_GROUPS]; /* outermost first */
    size_t starts[MAX_GROUPS + 1];   /* of each name in `path`, and of the next */
    int count;
    char *path;
} Ancestry;

static void read_ancestry(JNIEnv *jni, jthreadGroup group, Ancestry *ancestry) {
    while (group != NULL) {
        if (ancestry->count == MAX_GROUPS) {
            (*jni)->DeleteLocalRef(jni, ancestry->groups[--ancestry->count]);
        }
        memmove(ancestry->groups + 1, ancestry->groups, (size_t)ancestry->count++ * sizeof group);
        ancestry->groups[0] = group;
        group = jvm_group_parent(jni, group);
    }
    size_t length = 0;
    FILE *path = open_memstream(&ancestry->path, &length);
    for (int i = 0; path != NULL && i < ancestry->count; i++) {
        char *name = jvm_group_name(jni, ancestry->groups[i]);
        fprintf(path, "%s/", name != NULL ? name : "");
        ancestry->starts[i + 1] = (size_t)ftell(path);
        free(name);
    }
    if (path == NULL || fclose(path) != 0 || ancestry->path == NULL ||
        length != ancestry->starts[ancestry->count]) {
        ancestry->count = 0;
    }
}

static bool any_matches(const StringList *globs, const char *text) {
    for (size_t i = 0; i < globs->count; i++) {
        if (glob_matches(globs->items[i], text)) {
            return true;
        }
    }
    return false;
}

/* A glob is held against the group's name, and one with a slash against its path from each parent.
 */
static bool group_matches(const StringList *globs, Ancestry *ancestry, int index) {
    char *end = ancestry->path + ancestry->starts[index + 1] - 1;
    *end = '\0';
    bool matches = any_matches(globs, ancestry->path + ancestry->starts[index]);
    for (size_t i = 0; i < globs->count; i++) {
        for (int from = strchr(globs->items[i], '/') != NULL ? 0 : index; from < index; from++) {
            matches |= glob_matches(globs->items[i], ancestry->path + ancestry->starts[from]);
        }
    }
    *end = '/';
    return matches;
}

/* The outermost, so that its subgroups share its account. The root holds everything, and so counts
 * only for its own threads. */
static jthreadGroup matching_group(const StringList *globs, Ancestry *ancestry) {
    for (int i = ancestry->count > 1; globs->count > 0 && i < ancestry->count; i++) {
        if (group_matches(globs, ancestry, i)) {
            return ancestry->groups[i];
        }
    }
    return NULL;
}

Match match_thread(JNIEnv *jni, RuleSet *rules, const char *name, jthreadGroup group,
                   bool by_name_only) {
    Ancestry ancestry = {0};
    Match match = {0};
    for (size_t i = 0; match.state == NULL && i < rules->count; i++) {
        const Rule *rule = rules->states[i].rule;
        if (group != NULL && rule->groups.count + rule->excepts.count > 0) {
            read_ancestry(jni, group, &ancestry);
            group = NULL;
        }
        match.group = by_name_only ? NULL : matching_group(&rule->groups, &ancestry);
        if ((match.group != NULL || any_matches(&rule->threads, name)) &&
            !any_matches(&rule->excepts, name) && !matching_group(&rule->excepts, &ancestry)) {
            match.state = &rules->states[i];
        }
    }
    free(ancestry.path);
    return match;
}
