/* The file for node_exporter's textfile collector, with a bounded number of series. */
#ifndef CPUWARDEN_REPORT_PROMETHEUS_H
#define CPUWARDEN_REPORT_PROMETHEUS_H

#include "tally.h"

typedef struct {
    char *path;
    char jvm[NAME_BYTES + 1]; /* a label that tells apart the JVMs of one host: the file's name */
    Moment at;
    Tally pools;
    Tally accounts;
} Metrics;

/* False when out of memory; prometheus_free is due either way. */
bool prometheus_init(Metrics *metrics, const char *path, Moment start);
void prometheus_add(Metrics *metrics, const Snapshot *snapshot);

/* Returns 0 or an errno value. */
int prometheus_write(const Metrics *metrics, const Breakdown *breakdown,
                     const int64_t event_counts[EVENT_TYPE_COUNT], bool running);
void prometheus_free(Metrics *metrics);

#endif
