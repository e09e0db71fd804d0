/* Reads the file of a `config=` item. */
#ifndef CPUWARDEN_CONFIG_SOURCE_H
#define CPUWARDEN_CONFIG_SOURCE_H

#include "words.h"

/* The file's bytes, which the caller frees, or NULL with a reason. */
char *source_read(const char *path, size_t max_bytes, size_t *length, Reason *reason);

#endif
