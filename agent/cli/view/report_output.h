/* An analysis as text, as CSV, or as one offline page. The caller checks `out` for errors. */
#ifndef CPUWARDEN_VIEW_REPORT_OUTPUT_H
#define CPUWARDEN_VIEW_REPORT_OUTPUT_H

#include "analysis.h"

/* "Is it GC or my code, and which pool?" Names in it are safe for a terminal. */
typedef struct {
    char cause[200];
    char pools[2 * sizeof(Label) + 160];
} Verdict;

Verdict report_verdict(const Analysis *analysis);

void report_print_text(Analysis *analysis, FILE *out);

/* False when out of memory. */
bool report_print_csv(const Analysis *analysis, FILE *out);

/* Needs an analysis with Query.charts. */
void report_print_page(const Analysis *analysis, FILE *out);

#endif
