/* The reporting thread's lists. Every thread is in one of a few turns, and those that a poll or a
 * dump must look at are also awake, so that the cost of both follows the busy threads. */
#include "internal.h"

#include <utlist.h>

static MeterThread *turns[ROSTER_TURNS];
static MeterThread *awake;
static size_t thread_count;
static int64_t java_count;

static MeterThread **turn_of(const MeterThread *thread) {
    return &turns[(unsigned)thread->tid % ROSTER_TURNS];
}

static bool is_counted(const MeterThread *thread) {
    return thread->java_id != UNKNOWN && thread->kind != KIND_AGENT;
}

void roster_wake(MeterThread *thread) {
    if (!thread->is_listed) {
        thread->is_listed = true;
        DL_APPEND2(*turn_of(thread), thread, turn_prev, turn_next);
        thread_count++;
        java_count += is_counted(thread);
    }
    if (!thread->is_awake && !thread->reported_ended) {
        thread->is_awake = true;
        DL_APPEND(awake, thread);
    }
}

void roster_rest(MeterThread *thread) {
    thread->is_awake = false;
    DL_DELETE(awake, thread);
}

void roster_remove(MeterThread *thread) {
    roster_rest(thread);
    DL_DELETE2(*turn_of(thread), thread, turn_prev, turn_next);
    thread_count--;
    java_count -= is_counted(thread);
}

void roster_wake_turn(unsigned turn) {
    for (MeterThread *thread = turns[turn % ROSTER_TURNS]; thread != NULL;
         thread = thread->turn_next) {
        roster_wake(thread);
    }
}

void roster_wake_all(void) {
    for (unsigned turn = 0; turn < ROSTER_TURNS; turn++) {
        roster_wake_turn(turn);
    }
}

MeterThread *roster_awake(void) {
    return awake;
}

size_t roster_size(void) {
    return thread_count;
}

int64_t roster_java_threads(void) {
    return java_count;
}

bool roster_has_news(const MeterThread *thread) {
    return thread->ended || !thread->announced || thread->paused_since_ns != 0 ||
           thread->paused_total_ns > thread->reported_paused_ns ||
           thread->explained_ns > thread->reported.cpu_ns - thread->base_cpu_ns;
}
