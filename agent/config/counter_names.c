#include "counter_names.h"

#include <linux/perf_event.h>
#include <string.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE_READ(cache, result)                                                                  \
    PERF_TYPE_HW_CACHE, (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |          \
                         PERF_COUNT_HW_CACHE_RESULT_##result << 16)

static const CounterSpec known_counters[] = {
    {"cycles", HARDWARE(CPU_CYCLES)},
    {"cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", CACHE_READ(L1D, ACCESS)},
    {"L1-dcache-load-misses", CACHE_READ(L1D, MISS)},
    {"L1-icache-load-misses", CACHE_READ(L1I, MISS)},
    {"LLC-loads", CACHE_READ(LL, ACCESS)},
    {"LLC-load-misses", CACHE_READ(LL, MISS)},
    {"dTLB-loads", CACHE_READ(DTLB, ACCESS)},
    {"dTLB-load-misses", CACHE_READ(DTLB, MISS)},
    {"iTLB-load-misses", CACHE_READ(ITLB, MISS)},
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"page-faults", SOFTWARE(PAGE_FAULTS)},
    {"faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
    {"cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
};

static bool append_counter(const CounterSpec *counter, Config *config, Reason *reason) {
    for (size_t i = 0; i < config->counter_count; i++) {
        if (config->counters[i].perf_type == counter->perf_type &&
            config->counters[i].perf_config == counter->perf_config) {
            return refuse(reason, "%s is listed twice", config->counters[i].name);
        }
    }
    if (config->counter_count == CONFIG_MAX_COUNTERS) {
        return refuse(reason, "at most %d counters are allowed", CONFIG_MAX_COUNTERS);
    }
    config->counters[config->counter_count++] = *counter;
    return true;
}

static bool add_named(Span name, Config *config, Reason *reason) {
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < sizeof(known_counters) / sizeof(known_counters[0]); i++) {
        if (span_is(name, known_counters[i].name)) {
            return append_counter(&known_counters[i], config, reason);
        }
    }
    for (size_t i = 0; i < sizeof(known_counters) / sizeof(known_counters[0]); i++) {
        nearest_offer(&nearest, known_counters[i].name);
    }
    char shown[48];
    span_show(name, shown, sizeof(shown));
    return refuse(reason, "unknown counter \"%s\"; did you mean %s?", shown, nearest.word);
}

bool counter_names_parse(Span list, Config *config, Reason *reason) {
    const char *end = list.start + list.length;
    config->counter_count = 0;
    for (const char *start = list.start;;) {
        const char *plus = memchr(start, '+', (size_t)(end - start));
        if (!add_named(span_trim(span_between(start, plus ? plus : end)), config, reason)) {
            return false;
        }
        if (plus == NULL) {
            return true;
        }
        start = plus + 1;
    }
}
