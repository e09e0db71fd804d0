/* The one table of options, which drives parsing, help and formatting. Constant data. */
#ifndef CPUWARDEN_CONFIG_KEYS_H
#define CPUWARDEN_CONFIG_KEYS_H

#include "config.h"
#include "quantity.h"

/* In the order of the help. Keys after KEY_BUDGET belong to a rule. */
typedef enum {
    KEY_OUT,
    KEY_INTERVAL,
    KEY_KEEP,
    KEY_SUMMARY,
    KEY_DRY_RUN,
    KEY_METHODS,
    KEY_COUNTERS,
    KEY_PROMETHEUS,
    KEY_API,
    KEY_BEST_EFFORT,
    KEY_REPLY,
    KEY_CONFIG,
    KEY_HELP,
    KEY_VERSION,
    KEY_BUDGET,
    KEY_THREAD,
    KEY_GROUP,
    KEY_GUEST,
    KEY_EXCEPT,
    KEY_SHARED,
    KEY_RATE,
    KEY_PERIOD,
    KEY_CPU,
    KEY_WALL,
    KEY_ALLOC,
    KEY_REFILL,
    KEY_MAX_THREADS,
    KEY_ACTION,
    KEY_EXIT_CODE,
    KEY_GRACE,
    KEY_COUNT
} KeyId;

typedef enum {
    VALUE_FLAG,      /* bool */
    VALUE_QUANTITY,  /* int64_t */
    VALUE_EXIT_CODE, /* int */
    VALUE_ACTION,    /* Action */
    VALUE_COUNTERS,  /* Config.counters */
    VALUE_PATH,      /* char * */
    VALUE_NAME,      /* char * */
    VALUE_GLOB,      /* StringList */
    VALUE_INCLUDE    /* not stored */
} ValueKind;

typedef struct {
    const char *name;
    const char *placeholder; /* NULL for a flag */
    const char *help;
    ValueKind kind;
    BaseUnit unit;
    size_t offset; /* in Config, or from KEY_BUDGET on in Rule */
    int64_t min, max;
    const char *initial; /* a setting's default; a rule's are in LIMITS_DEFAULT */
    const char *bare;    /* the value when none is given */
    const char *off;     /* the word for no path or no bound */
} Key;

extern const Key keys[KEY_COUNT];

/* KEY_COUNT when there is none. */
KeyId key_find(Span name);
KeyId key_nearest(Span name);

#endif
