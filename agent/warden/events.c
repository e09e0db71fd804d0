/* Events between two dumps. */
#include "internal.h"

#include "display.h"
#include "vector.h"

/* At the first of these a dump is asked for. The second is reached only while the disk hangs. */
enum { EVENTS_CROWDED = 512, EVENTS_FULL = 16384 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Vector pending;
static Vector taken;
static int64_t first_pending_id = 1;
static int64_t dropped_count;
static int64_t start_ns;

void events_start_clock(void) {
    start_ns = start_ns != 0 ? start_ns : os_now_ns();
}

Moment events_now(void) {
    return (Moment){os_unix_ms(), (os_now_ns() - start_ns) / NS_PER_MS};
}

EventRow event_about(EventType type, const Account *account, const Task *task) {
    Breach breach = account->is_doomed ? account->cut_off : account->budget.breach;
    bool requested = breach.limit == LIMIT_REQUEST;
    return (EventRow){.type = type,
                      .action = requested          ? "stop"
                                : account->dry_run ? "dry-run"
                                                   : action_names[account->budget.limits.action],
                      .account_id = account->named->id,
                      .account = account->named->label->text,
                      .thread_id = task != NULL ? task->java_id : UNKNOWN,
                      .limit = limit_name(breach.limit),
                      .allowed = requested ? UNKNOWN : breach.allowed,
                      .used = requested ? UNKNOWN : breach.used};
}

void account_stop_reason(const Account *account, const char *limit, char reason[REASON_BYTES]) {
    const char *name = account->named->label->text;
    LimitKind spent = (account->is_doomed ? account->cut_off : account->budget.breach).limit;
    int length = (int)utf8_prefix_length(name, strlen(name), REASON_BYTES - 40);
    if (limit == NULL && spent == LIMIT_REQUEST) {
        snprintf(reason, REASON_BYTES, "%.*s was stopped", length, name);
    } else {
        snprintf(reason, REASON_BYTES, "%.*s is over its %s limit", length, name,
                 limit != NULL ? limit : limit_name(spent));
    }
    /* Modified UTF-8 has no four-byte characters. */
    for (char *letter = reason; *letter != '\0'; letter++) {
        if ((unsigned char)*letter >= 0xF0) {
            memset(letter, '?', 4);
        }
    }
}

static char *copy(const char *text) {
    return text != NULL ? strdup(text) : NULL;
}

/* The action and the limit are literals; the other strings are copied. */
static int64_t append(EventRow row) {
    EventRow *slot = vector_push(&pending, sizeof *slot);
    if (slot == NULL) {
        dropped_count++;
        return 0;
    }
    *slot = row;
    slot->at = events_now();
    slot->account = copy(row.account);
    slot->name = copy(row.name);
    slot->detail = copy(row.detail);
    return first_pending_id + (int64_t)pending.count - 1;
}

int64_t events_add(EventRow row) {
    pthread_mutex_lock(&lock);
    bool is_full = pending.count >= EVENTS_FULL;
    int64_t id = is_full ? 0 : append(row);
    dropped_count += is_full;
    if (pending.count == EVENTS_CROWDED) {
        reporter_request(REQUEST_DUMP);
    }
    pthread_mutex_unlock(&lock);
    return id;
}

void events_complete(int64_t id, const char *thread_name, const char *detail) {
    pthread_mutex_lock(&lock);
    if (id >= first_pending_id) {
        EventRow *row = (EventRow *)pending.items + (id - first_pending_id);
        row->name = row->name != NULL ? row->name : copy(thread_name);
        row->detail = row->detail != NULL ? row->detail : copy(detail);
    }
    pthread_mutex_unlock(&lock);
}

void events_take_rows(Snapshot *snapshot) {
    pthread_mutex_lock(&lock);
    if (dropped_count > 0) {
        char detail[80];
        snprintf(detail, sizeof detail, "%lld events were dropped while the disk was behind.",
                 (long long)dropped_count);
        dropped_count = 0;
        append((EventRow){.type = EVENT_ERROR,
                          .account_id = UNKNOWN,
                          .thread_id = UNKNOWN,
                          .allowed = UNKNOWN,
                          .used = UNKNOWN,
                          .detail = detail});
    }
    taken = pending;
    pending = (Vector){0};
    first_pending_id += (int64_t)taken.count;
    pthread_mutex_unlock(&lock);
    snapshot->events = taken.items;
    snapshot->event_count = taken.count;
}

void events_release_rows(void) {
    for (EventRow *row = taken.items; taken.count > 0; taken.count--, row++) {
        free((void *)row->account);
        free((void *)row->name);
        free((void *)row->detail);
    }
    vector_free(&taken);
}
