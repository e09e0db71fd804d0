/* The kernel's generic counters, by the names that `perf list` prints. */
#ifndef CPUWARDEN_CONFIG_COUNTER_NAMES_H
#define CPUWARDEN_CONFIG_COUNTER_NAMES_H

#include "config.h"
#include "words.h"

/* Replaces the config's counters with those of a list such as "cycles+instructions". */
bool counter_names_parse(Span list, Config *config, Reason *reason);

#endif
