#include "pool_name.h"

#include <string.h>

size_t pool_name_length(const char *name) {
    size_t whole = strlen(name);
    size_t length = whole;
    while (length > 0 && name[length - 1] >= '0' && name[length - 1] <= '9') {
        length--;
    }
    if (length == whole) {
        return whole;
    }
    while (length > 0 && strchr("-_#.: ", name[length - 1]) != NULL) {
        length--;
    }
    return length > 0 ? length : whole;
}
