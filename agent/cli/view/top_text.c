#include "top_text.h"

#include <inttypes.h>
#include <time.h>

enum { STALE_AFTER_INTERVALS = 3, LEAST_STALE_MS = 2000 };

const char *const VIEW_NAMES[VIEW_COUNT] = {"threads", "pools", "accounts"};
const char *const SORT_NAMES[SORT_COUNT] = {"cpu", "total", "alloc", "name"};

TextLine top_title(const Live *live) {
    TextLine title;
    int length = snprintf(title.text, sizeof title.text, "pid %s  ",
                          display_name(run_fact(&live->facts, "pid")).text);
    char *rest = title.text + length;
    size_t room = sizeof title.text - (size_t)length;
    if (live->at.uptime_ms == UNKNOWN) {
        snprintf(rest, room, "waiting for the first dump");
        return title;
    }
    int64_t age_ms = (int64_t)time(NULL) * 1000 - live->at.unix_ms;
    bool stale = age_ms > LEAST_STALE_MS + live->dump.wall_ns / NS_PER_MS * STALE_AFTER_INTERVALS;
    int64_t uptime_s = live->at.uptime_ms / 1000;
    snprintf(rest, room, "up %" PRId64 ":%02d:%02d  %s%s", uptime_s / 3600,
             (int)(uptime_s / 60 % 60), (int)(uptime_s % 60), display_time(live->at.unix_ms).text,
             stale ? "  (no dump since)" : "");
    return title;
}

TextLine top_part(const Live *live, int part) {
    TextLine line;
    snprintf(line.text, sizeof line.text, "%s %s  ", part == PART_APP ? "app" : PART_TITLES[part],
             display_percent(live->dump.part_cpu_ns[part], live->dump.wall_ns).text);
    return line;
}

TextLine top_totals(const Live *live) {
    const Breakdown *dump = &live->dump;
    TextLine line;
    snprintf(line.text, sizeof line.text,
             "CPU %s of one core  %" PRId64 " threads  %" PRId64 " GC pauses, %s of the time",
             display_percent(dump->process_cpu_ns, dump->wall_ns).text, dump->threads,
             dump->gc_pauses, display_percent(dump->gc_pause_ns, dump->wall_ns).text);
    return line;
}

enum { CPU, TOTAL, ALLOC, PAUSED, NUMBER, KIND_OR_LIMIT, STATE, NAME, CELL_COUNT };

static TextLine lay_out(View view, bool narrow, const char *const cells[CELL_COUNT]) {
    char number[sizeof(Figure) + 1] = "";
    char state[sizeof(Label) + 1] = "";
    if (!narrow || view == VIEW_POOLS) {
        snprintf(number, sizeof number, "%7s ", cells[NUMBER]);
    }
    if (view == VIEW_ACCOUNTS || (view == VIEW_THREADS && !narrow)) {
        snprintf(state, sizeof state, "%-9s ", cells[STATE]);
    }
    TextLine line;
    snprintf(line.text, sizeof line.text, "%7s %9s %11s %6s %s%-*s %s%s", cells[CPU], cells[TOTAL],
             cells[ALLOC], cells[PAUSED], number, view == VIEW_ACCOUNTS ? 9 : 7,
             cells[KIND_OR_LIMIT], state, cells[NAME]);
    return line;
}

TextLine top_heading(View view, bool narrow) {
    static const char *const headings[VIEW_COUNT][CELL_COUNT] = {
        {"CPU", "TOTAL", "ALLOC/S", "PAUSED", "ID", "KIND", "STATE", "THREAD [ACCOUNT]"},
        {"CPU", "TOTAL", "ALLOC/S", "PAUSED", "THREADS", "KIND", "", "POOL"},
        {"CPU", "TOTAL", "ALLOC/S", "PAUSED", "THREADS", "LIMIT", "STATE", "ACCOUNT"},
    };
    return lay_out(view, narrow, headings[view]);
}

static int64_t per_second(int64_t amount, int64_t wall_ns) {
    double rate = (double)amount * (double)NS_PER_S / (double)(wall_ns > 0 ? wall_ns : 1);
    return amount < 0 || rate > (double)QUANTITY_MAX ? UNKNOWN : (int64_t)rate;
}

TextLine top_line(const Live *live, View view, bool narrow, const Line *line) {
    int64_t wall_ns = live->dump.wall_ns;
    Figure number = {"-"};
    if (line->id_or_threads != UNKNOWN) {
        snprintf(number.text, sizeof number.text, "%" PRId64, line->id_or_threads);
    }
    char name[2 * sizeof(Label) + 8];
    bool has_account = line->account[0] != '\0';
    snprintf(name, sizeof name, "%s%s%s%s", display_name(line->name).text, has_account ? " [" : "",
             display_name(line->account).text, has_account ? "]" : "");
    const char *state = strcmp(line->state, "timed_waiting") == 0 ? "waiting" : line->state;
    return lay_out(view, narrow,
                   (const char *[CELL_COUNT]){
                       display_percent(line->cpu_ns, wall_ns).text,
                       display_duration(line->cpu_total_ns).text,
                       display_bytes(per_second(line->alloc_bytes, wall_ns)).text,
                       display_percent(line->throttled_ns, wall_ns).text,
                       number.text,
                       view == VIEW_ACCOUNTS ? display_duration(line->cpu_limit_ns).text
                                             : display_name(line->kind).text,
                       display_name(state).text,
                       name,
                   });
}
