#include "items.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static Span rest(const ItemReader *reader) {
    return span_between(reader->cursor, reader->end);
}

static bool at(const ItemReader *reader, char c) {
    return reader->cursor < reader->end && *reader->cursor == c;
}

static bool at_line_end(const ItemReader *reader) {
    return reader->cursor == reader->end || at(reader, '\n') || at(reader, '\r');
}

static bool at_comment(const ItemReader *reader) {
    return reader->file != NULL && at(reader, '#');
}

static bool skip_blanks(ItemReader *reader) {
    const char *start = reader->cursor;
    for (size_t blank; (blank = span_leading_blank(rest(reader))) > 0;) {
        reader->cursor += blank;
    }
    return reader->cursor > start;
}

bool items_remain(ItemReader *reader) {
    for (;;) {
        skip_blanks(reader);
        if (reader->cursor == reader->end) {
            return false;
        }
        if (at_comment(reader)) {
            while (!at_line_end(reader)) {
                reader->cursor++;
            }
        } else if (at_line_end(reader)) {
            reader->cursor += span_starts_with(rest(reader), "\r\n") ? 2 : 1;
            reader->line++;
        } else if (at(reader, ',')) {
            reader->cursor++;
        } else if (span_starts_with(rest(reader), BYTE_ORDER_MARK)) {
            reader->cursor += sizeof(BYTE_ORDER_MARK) - 1;
        } else {
            return true;
        }
    }
}

/* Reads up to `stop`, a separator or a comment. A # inside a word, as in "Worker#1", is text. */
static Span read_until(ItemReader *reader, char stop) {
    const char *start = reader->cursor;
    for (;;) {
        bool after_blank = skip_blanks(reader);
        if (at_line_end(reader) || at(reader, ',') || at(reader, stop) ||
            (after_blank && at_comment(reader))) {
            return span_trim(span_between(start, reader->cursor));
        }
        reader->cursor++;
    }
}

static bool read_quoted(ItemReader *reader, Item *item, Reason *reason) {
    const char *start = ++reader->cursor;
    while (!at_line_end(reader)) {
        if (span_starts_with(rest(reader), "\"\"")) {
            reader->cursor += 2;
        } else if (at(reader, '"')) {
            item->value = span_between(start, reader->cursor++);
            item->quoted = true;
            if (!at_comment(reader) && read_until(reader, ',').length > 0) {
                return refuse(reason, "text follows the closing quote; separate items with commas, "
                                      "and double a quote that belongs to the value");
            }
            return true;
        } else {
            reader->cursor++;
        }
    }
    return refuse(reason, "the closing quote is missing");
}

static bool read_value(ItemReader *reader, Item *item, Reason *reason) {
    ItemReader ahead = *reader;
    skip_blanks(&ahead);
    if (at(&ahead, '"')) {
        *reader = ahead;
        return read_quoted(reader, item, reason);
    }
    item->value = read_until(reader, ',');
    if (at_comment(reader)) {
        ahead = *reader;
        ahead.cursor++;
        item->doubtful_comment = !skip_blanks(&ahead) && !at_line_end(&ahead) && !at(&ahead, '#');
    }
    return true;
}

bool items_read(ItemReader *reader, Item *item, Reason *reason) {
    const char *start = reader->cursor;
    *item = (Item){.value = span_of(""), .file = reader->file, .line = reader->line};
    item->key = read_until(reader, '=');
    item->has_value = at(reader, '=');
    bool well_formed = true;
    if (item->has_value) {
        reader->cursor++;
        well_formed = read_value(reader, item, reason);
    }
    item->whole = span_trim(span_between(start, reader->cursor));
    return well_formed;
}

void items_rejoin_number(ItemReader *reader, Item *item) {
    if (!item->quoted && item->value.length > 0 && at(reader, ',') &&
        char_is_digit(reader->cursor[-1]) && rest(reader).length > 1 &&
        char_is_digit(reader->cursor[1])) {
        reader->cursor++;
        Span tail = read_until(reader, ',');
        item->value = span_between(item->value.start, tail.start + tail.length);
        item->whole = span_between(item->whole.start, tail.start + tail.length);
    }
}

char *item_copy_value(const Item *item) {
    char *copy = malloc(item->value.length + 1);
    if (copy == NULL) {
        return NULL;
    }
    size_t used = 0;
    for (size_t i = 0; i < item->value.length; i++) {
        copy[used++] = item->value.start[i];
        i += item->quoted && item->value.start[i] == '"';
    }
    copy[used] = '\0';
    return copy;
}
