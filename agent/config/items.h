/* Splits option text into `key=value` items. Items borrow from the text. */
#ifndef CPUWARDEN_CONFIG_ITEMS_H
#define CPUWARDEN_CONFIG_ITEMS_H

#include "words.h"

typedef struct {
    const char *cursor;
    const char *end;
    const char *file; /* NULL for the option string, which has no comments */
    size_t line;
} ItemReader;

typedef struct {
    Span whole; /* as typed */
    Span key;
    Span value; /* without its outer quotes; inner ones are still doubled */
    bool has_value;
    bool quoted;
    bool doubtful_comment; /* followed by " #word", which may have been meant as part of it */
    const char *file;
    size_t line;
} Item;

/* Skips separators and comments; false at the end of the text. */
bool items_remain(ItemReader *reader);
/* On failure, `item` still says what and where. */
bool items_read(ItemReader *reader, Item *item, Reason *reason);
/* Takes "1,5s" as one value, so that the message about it can name the decimal comma. */
void items_rejoin_number(ItemReader *reader, Item *item);
/* The value as a string that the caller frees, or NULL when out of memory. */
char *item_copy_value(const Item *item);

#endif
