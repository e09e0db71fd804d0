/* What must hold for any option text. The property suite and the fuzzer share it. */
#ifndef CPUWARDEN_TESTS_CONFIG_INVARIANTS_H
#define CPUWARDEN_TESTS_CONFIG_INVARIANTS_H

#include <stdbool.h>
#include <stddef.h>

/* Parses the bytes as an option string and as a file. Returns the invariant that broke, or NULL. */
const char *invariants_check(const char *bytes, size_t length, bool *accepted);

#endif
