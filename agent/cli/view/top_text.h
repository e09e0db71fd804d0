/* The text of `top`, the same on a screen and in a pipe. Names in it are safe for a terminal. */
#ifndef CPUWARDEN_VIEW_TOP_TEXT_H
#define CPUWARDEN_VIEW_TOP_TEXT_H

#include "live.h"

typedef struct {
    char text[4 * sizeof(Label) + 200];
} TextLine;

extern const char *const VIEW_NAMES[VIEW_COUNT];
extern const char *const SORT_NAMES[SORT_COUNT];

TextLine top_title(const Live *live);
TextLine top_part(const Live *live, int part);
TextLine top_totals(const Live *live);

/* `narrow` leaves out the lesser columns, to make room for names. */
TextLine top_heading(View view, bool narrow);
TextLine top_line(const Live *live, View view, bool narrow, const Line *line);

/* Takes over the terminal until the user quits. */
bool top_run_screen(Live *live, Selection selection, Reason *reason);

#endif
