#include "jvm_text.h"

#include <stdbool.h>
#include <string.h>

static bool is_surrogate(const unsigned char *bytes, unsigned half) {
    return bytes[0] == 0xED && (bytes[1] & 0xF0) == half && bytes[2] != 0;
}

static unsigned surrogate_bits(const unsigned char *bytes) {
    return (bytes[1] & 0x0FU) << 6 | (bytes[2] & 0x3FU);
}

void text_from_modified_utf8(char *text) {
    enum { HIGH = 0xA0, LOW = 0xB0 };
    unsigned char *out = (unsigned char *)text;
    for (const unsigned char *in = out; *in != 0;) {
        if (is_surrogate(in, HIGH) && is_surrogate(in + 3, LOW)) {
            unsigned point = 0x10000 + (surrogate_bits(in) << 10 | surrogate_bits(in + 3));
            *out++ = (unsigned char)(0xF0 | point >> 18);
            for (int shift = 12; shift >= 0; shift -= 6) {
                *out++ = (unsigned char)(0x80 | (point >> shift & 0x3F));
            }
            in += 6;
        } else if (is_surrogate(in, HIGH) || is_surrogate(in, LOW)) {
            *out++ = '?';
            in += 3;
        } else if (in[0] == 0xC0 && in[1] == 0x80) {
            *out++ = '?';
            in += 2;
        } else {
            *out++ = *in++;
        }
    }
    *out = 0;
}

void text_from_signature(char *text) {
    if (text[0] == 'L') {
        size_t length = strcspn(text + 1, ".;");
        memmove(text, text + 1, length);
        text[length] = '\0';
    }
    /* Before JDK 15 the address follows a slash. No package name starts with a digit. */
    char *last = strrchr(text, '/');
    if (last != NULL && last[1] >= '0' && last[1] <= '9') {
        *last = '\0';
    }
    for (char *slash = strchr(text, '/'); slash != NULL; slash = strchr(slash, '/')) {
        *slash = '.';
    }
    text_from_modified_utf8(text);
}
