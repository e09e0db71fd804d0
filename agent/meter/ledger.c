#include "internal.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Most threads have one slice, and uthash's 32 buckets would outweigh their whole record. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS 2U
#define HASH_INITIAL_NUM_BUCKETS_LOG2 1U

/* At the first of these a dump is asked for. The second is reached only while the disk hangs. */
enum { BACKLOG_CROWDED = 2048, BACKLOG_FULL = 65536 };

static atomic_int backlog_rows;

void backlog_add(void) {
    if (atomic_fetch_add(&backlog_rows, 1) == BACKLOG_CROWDED) {
        meter_hooks->crowded();
    }
}

bool backlog_is_full(void) {
    return atomic_load(&backlog_rows) >= BACKLOG_FULL;
}

void backlog_clear(void) {
    atomic_store(&backlog_rows, 0);
}

AccountLabel *label_new(const char *prefix, const char *name) {
    size_t bytes = strlen(prefix) + (name != NULL ? strlen(name) : 0) + 2;
    AccountLabel *label = malloc(sizeof *label + bytes);
    if (label != NULL) {
        label->references = 1;
        label->is_closed = false;
        char *end = stpcpy(label->text, prefix);
        if (name != NULL) {
            stpcpy(stpcpy(end, "/"), name);
        }
    }
    return label;
}

AccountLabel *label_retain(AccountLabel *label) {
    if (label != NULL) {
        atomic_fetch_add(&label->references, 1);
    }
    return label;
}

void label_release(AccountLabel *label) {
    if (label != NULL && atomic_fetch_sub(&label->references, 1) == 1) {
        free(label);
    }
}

/* It is seldom contended, and held for a moment: a mutex would double the cost of a switch. */
void thread_lock(MeterThread *thread) {
    while (atomic_flag_test_and_set_explicit(&thread->lock, memory_order_acquire)) {
        sched_yield();
    }
}

void thread_unlock(MeterThread *thread) {
    atomic_flag_clear_explicit(&thread->lock, memory_order_release);
}

static Slice *slice_of_payer(MeterThread *thread) {
    Slice *slice = thread->recent_slice;
    if (slice != NULL && slice->payer.label == thread->payer.label &&
        slice->payer.pool == thread->payer.pool) {
        return slice;
    }
    HASH_FIND(hh, thread->slices, &thread->payer, sizeof thread->payer, slice);
    if (slice == NULL && !backlog_is_full() && (slice = calloc(1, sizeof *slice)) != NULL) {
        slice->payer = thread->payer;
        HASH_ADD(hh, thread->slices, payer, sizeof slice->payer, slice);
        if (slice->hh.tbl == NULL) {
            free(slice);
            return NULL;
        }
        label_retain(slice->payer.label);
        if (HASH_COUNT(thread->slices) > 1) {
            backlog_add();
        }
    }
    return thread->recent_slice = slice;
}

/* Use that is in no slice stays in the thread's own row, so none is lost if memory runs out. */
static void bill(MeterThread *thread, Usage reading) {
    Usage used = {max_int64(reading.cpu_ns - thread->billed.cpu_ns, 0),
                  max_int64(reading.alloc_bytes - thread->billed.alloc_bytes, 0)};
    thread->billed.cpu_ns += used.cpu_ns;
    thread->billed.alloc_bytes += used.alloc_bytes;
    bool has_payer = thread->payer.label != NULL || thread->payer.pool != NULL;
    Slice *slice = has_payer && used.cpu_ns > 0 ? slice_of_payer(thread) : NULL;
    if (slice != NULL) {
        slice->usage.cpu_ns += used.cpu_ns;
        slice->usage.alloc_bytes += used.alloc_bytes;
    }
}

void ledger_switch(MeterThread *thread, Usage reading, Payer payer) {
    thread_lock(thread);
    bill(thread, reading);
    thread->payer = payer;
    thread_unlock(thread);
}

void meter_bill_to(MeterThread *thread, Usage reading, AccountLabel *label) {
    thread_lock(thread);
    bill(thread, reading);
    thread->payer.label = label;
    thread_unlock(thread);
}

AccountLabel *meter_account(MeterThread *thread) {
    thread_lock(thread);
    AccountLabel *label = label_retain(thread->payer.label);
    thread_unlock(thread);
    return label;
}

Slice *ledger_take(MeterThread *thread) {
    bill(thread, thread->last);
    if (thread->payer.label != NULL) {
        slice_of_payer(thread); /* so that a paused member's row still names its account */
    }
    Slice *slices = thread->slices;
    thread->slices = NULL;
    thread->recent_slice = NULL;
    return slices;
}

void ledger_free(Slice *slices) {
    Slice *slice = slices;
    HASH_CLEAR(hh, slices);
    while (slice != NULL) {
        Slice *next = slice->hh.next;
        label_release(slice->payer.label);
        free(slice);
        slice = next;
    }
}

void meter_mark_paused(MeterThread *thread, bool paused) {
    int64_t now_ns = os_now_ns();
    int64_t since_ns = atomic_exchange(&thread->paused_since_ns, paused ? now_ns : 0);
    if (since_ns != 0) {
        atomic_fetch_add(&thread->paused_total_ns, now_ns - since_ns);
    }
}
