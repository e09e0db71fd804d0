#include "cell_parse.h"

#include "../../config/words.h"

#include <string.h>
#include <time.h>

static const char *parse_number(Cell *cell, CellType type, const char *text) {
    const char *cursor = text;
    int64_t number = 0;
    for (; char_is_digit(*cursor); cursor++) {
        if (number > QUANTITY_MAX / 10) {
            return "is too large";
        }
        number = number * 10 + (*cursor - '0');
    }
    /* Two decimals at most: three digits after a point or comma may be thousands. */
    int64_t hundredths = 0;
    if (cursor > text && (*cursor == '.' || *cursor == ',')) {
        cursor++;
        for (int weight = 10; weight > 0 && char_is_digit(*cursor); weight /= 10) {
            hundredths += weight * (*cursor++ - '0');
        }
    }
    if (*cursor != '\0' || (type == CELL_INTEGER && hundredths != 0)) {
        return strcasestr(text, "E+") != NULL
                   ? "was rounded by a spreadsheet; use the agent's own file"
                   : "is not a plain number; save it as digits only";
    }
    if (type == CELL_PERCENT) {
        number = number < QUANTITY_MAX / 100 ? number * 100 + hundredths : QUANTITY_MAX;
    }
    cell->number = number;
    return NULL;
}

bool cell_parse_time(const char *text, int64_t *unix_ms) {
    struct tm fields = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &fields);
    if (rest == NULL || fields.tm_year < 70 || (*rest != 'T' && *rest != ' ')) {
        return false;
    }
    rest = strptime(rest + 1, "%H:%M", &fields);
    if (rest != NULL && *rest == ':') {
        rest = strptime(rest, ":%S", &fields);
    }
    int ms = 0;
    if (rest != NULL && *rest == '.') {
        int weight = 100;
        for (rest++; char_is_digit(*rest); rest++, weight /= 10) {
            ms += weight * (*rest - '0');
        }
    }
    if (rest != NULL && *rest != '\0') {
        rest = strptime(rest, "%z", &fields);
    }
    int64_t east_s = fields.tm_gmtoff;
    *unix_ms = ((int64_t)timegm(&fields) - east_s) * 1000 + ms;
    return rest != NULL && *rest == '\0';
}

static bool is_ascii(const char *text, size_t length) {
    unsigned bits = 0;
    for (size_t i = 0; i < length; i++) {
        bits |= (unsigned char)text[i];
    }
    return bits < 0x80;
}

const char *cell_parse(Cell *cell, CellType type, const char *text, size_t length) {
    *cell = (Cell){.number = UNKNOWN, .text = text, .length = length};
    if (length == 0) {
        return NULL;
    }
    if (type == CELL_TIME) {
        return cell_parse_time(text, &cell->number)
                   ? NULL
                   : "is not an ISO 8601 time such as 2027-01-15T08:00:00.000Z";
    }
    if (type != CELL_TEXT) {
        return parse_number(cell, type, text);
    }
    if (text[0] == '\'' && cell_looks_like_formula(text, length)) {
        cell->text++;
        cell->length--;
    }
    return is_ascii(text, length) || span_is_utf8((Span){text, length})
               ? NULL
               : "is not UTF-8; save the file as \"CSV UTF-8\"";
}
