/* Figures and users' names as text for people, the same in every locale. Pure functions. */
#ifndef CPUWARDEN_DISPLAY_H
#define CPUWARDEN_DISPLAY_H

#include <stddef.h>
#include <stdint.h>

enum { NAME_BYTES = 200 };

/* Returned by value, so that `display_x(...).text` can be an argument of printf. */
typedef struct {
    char text[32];
} Figure;

typedef struct {
    char text[NAME_BYTES + 16];
} Label;

/* Each gives "-" for an unknown value. */
Figure display_duration(int64_t ns);
Figure display_bytes(int64_t bytes);
Figure display_percent(int64_t part, int64_t whole);

/* ISO 8601 in UTC, with milliseconds. */
Figure display_time(int64_t unix_ms);

/* The name with whatever a terminal would act on written as an escape, and cut after about
 * NAME_BYTES. NULL gives "". */
Label display_name(const char *name);

/* The length of the longest prefix within `max_bytes` that ends between UTF-8 characters. */
size_t utf8_prefix_length(const char *text, size_t length, size_t max_bytes);

#endif
