/* Threads add and complete events while another takes them, as the reporter does. */
#include "../../agent/warden/internal.h"
#include "suite.h"

enum { WRITERS = 4, EVENTS_EACH = 2000 };

static atomic_int dump_requests;
static atomic_int writers_done;

void reporter_request(int wanted) {
    dump_requests += wanted == REQUEST_DUMP;
}

static void *write_events(void *argument) {
    int64_t writer = *(const int *)argument;
    for (int64_t number = 0; number < EVENTS_EACH; number++) {
        char detail[32];
        snprintf(detail, sizeof detail, "%d", (int)(writer * EVENTS_EACH + number));
        events_complete(events_add((EventRow){.thread_id = writer, .used = number}), "name",
                        detail);
    }
    writers_done++;
    return NULL;
}

START_TEST(each_event_is_taken_once_in_order_with_its_own_detail) {
    pthread_t threads[WRITERS];
    int numbers[WRITERS];
    int64_t taken[WRITERS] = {0};
    for (int i = 0; i < WRITERS; i++) {
        numbers[i] = i;
        ck_assert_int_eq(0, pthread_create(&threads[i], NULL, write_events, &numbers[i]));
    }
    for (bool is_last = false; !is_last; events_release_rows()) {
        is_last = writers_done == WRITERS;
        Snapshot snapshot;
        events_take_rows(&snapshot);
        for (size_t i = 0; i < snapshot.event_count; i++) {
            const EventRow *row = &snapshot.events[i];
            ck_assert_int_eq(taken[row->thread_id]++, row->used);
            /* A row that was taken before it was completed has no detail. */
            ck_assert(row->detail == NULL ||
                      strtol(row->detail, NULL, 10) == row->thread_id * EVENTS_EACH + row->used);
        }
    }
    for (int i = 0; i < WRITERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(EVENTS_EACH, taken[i]);
    }
}
END_TEST

START_TEST(a_flood_asks_for_a_dump_and_admits_what_it_drops) {
    int64_t kept = 0;
    while (events_add((EventRow){.type = EVENT_STOPPED}) != 0) {
        kept++;
    }
    Snapshot snapshot;
    events_take_rows(&snapshot);
    ck_assert_int_eq(1, dump_requests);
    ck_assert_int_eq(kept + 1, snapshot.event_count);
    ck_assert_int_eq(EVENT_ERROR, snapshot.events[kept].type);
    events_release_rows();
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("events");
    TCase *cases = tcase_create("events");
    tcase_set_timeout(cases, 60);
    tcase_add_test(cases, each_event_is_taken_once_in_order_with_its_own_detail);
    tcase_add_test(cases, a_flood_asks_for_a_dump_and_admits_what_it_drops);
    suite_add_tcase(suite, cases);
    return suite;
}
