/* libFuzzer target for the option parser; docs/testing.md says how to run it. */
#include "../config/invariants.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool accepted;
    const char *broken = invariants_check((const char *)data, size, &accepted);
    if (broken != NULL) {
        fprintf(stderr, "not true that %s\n", broken);
        abort();
    }
    return 0;
}
