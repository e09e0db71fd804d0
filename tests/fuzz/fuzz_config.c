/* libFuzzer target for the option parser. From the top folder:
 *
 *   clang -g -O1 -D_GNU_SOURCE -Iinclude -fsanitize=fuzzer,address,undefined -o /tmp/fuzz_config
 *       tests/fuzz/fuzz_config.c tests/config/invariants.c $(find agent/config -name '*.c')
 *   /tmp/fuzz_config -max_total_time=60 -max_len=600 FOLDER_WITH_A_CONFIG_FILE
 */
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
