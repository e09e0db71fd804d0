/* Real threads, timers and signals, used as the warden uses them. A lost wake-up shows as a
 * time-out. */
#include "alarm.h"
#include "fuse.h"
#include "limits_spec.h"
#include "suite.h"

#include <pthread.h>
#include <sys/resource.h>

enum { WORKERS = 4, LISTENERS = 2, LEASES = 40 };

typedef struct {
    Fuse fuse; /* first, so that a blown fuse leads here */
    uint64_t seed;
    int64_t deadline_cpu_ns;
    atomic_int reached;
} Worker;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Worker workers[WORKERS];
static FuseBoard board = {.ring = alarm_ring};
static bool closing;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
    fuse_note_lock(true);
}

static void drop_lock(void) {
    fuse_note_lock(false);
    pthread_mutex_unlock(&lock);
}

static void set_up(void) {
    ck_assert(fuse_install());
    ck_assert(alarm_open());
}

static void set_deadline(Worker *worker, int64_t left_ns, FuseMode mode) {
    int64_t cpu_ns = os_thread_cpu_ns(worker->fuse.tid);
    worker->deadline_cpu_ns = cpu_ns + left_ns;
    ck_assert(fuse_set(&worker->fuse, worker->deadline_cpu_ns, cpu_ns, os_now_ns(), mode));
}

static void review(Worker *worker) {
    /* A fuse may have blown for a deadline that has since been moved. */
    if (os_thread_cpu_ns(worker->fuse.tid) >= worker->deadline_cpu_ns) {
        worker->deadline_cpu_ns = INT64_MAX;
        fuse_set(&worker->fuse, INT64_MAX, 0, 0, FUSE_COARSE);
        worker->reached++;
    }
    fuse_release(&worker->fuse);
}

static void *listen_for_fuses(void *unused) {
    for (bool done = false; !done;) {
        alarm_wait();
        take_lock();
        for (Fuse *fuse = fuse_take_blown(&board), *next; fuse != NULL; fuse = next) {
            next = fuse_next_blown(fuse);
            review((Worker *)fuse);
        }
        done = closing;
        drop_lock();
    }
    alarm_ring();
    return unused;
}

/* Each lease may be moved either way, or slept through for a while, before it runs out. */
static void *spend_leases(void *argument) {
    Worker *worker = argument;
    take_lock();
    fuse_init(&worker->fuse, os_own_tid(), &board);
    drop_lock();
    for (int lease = 0; lease < LEASES; lease++) {
        take_lock();
        fuse_quiet(&worker->fuse);
        for (int64_t moves = 1 + test_random(&worker->seed, 3); moves > 0; moves--) {
            int64_t longest_ns = test_random(&worker->seed, 10) == 0 ? 20 * NS_PER_MS : NS_PER_MS;
            set_deadline(worker, test_random(&worker->seed, longest_ns),
                         (FuseMode)test_random(&worker->seed, FUSE_RUNNING + 1));
        }
        drop_lock();
        int64_t wake_ns = os_now_ns() + (lease % 8 == 0 ? 5 * NS_PER_MS : 0);
        while (worker->reached == lease) {
            if (os_now_ns() < wake_ns) {
                os_wait(&worker->reached, lease, wake_ns);
            }
        }
    }
    take_lock();
    fuse_close(&worker->fuse);
    drop_lock();
    return NULL;
}

START_TEST(no_deadline_is_lost_among_threads) {
    pthread_t threads[WORKERS + LISTENERS];
    for (int i = 0; i < COUNT_OF(threads); i++) {
        Worker *worker = i < WORKERS ? &workers[i] : NULL;
        if (worker != NULL) {
            worker->seed = (uint64_t)_i * WORKERS + i;
        }
        ck_assert_int_eq(0,
                         pthread_create(&threads[i], NULL,
                                        worker != NULL ? spend_leases : listen_for_fuses, worker));
    }
    for (int i = 0; i < COUNT_OF(threads); i++) {
        if (i == WORKERS) {
            take_lock();
            closing = true;
            drop_lock();
            alarm_ring();
        }
        pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < WORKERS; i++) {
        ck_assert_int_eq(LEASES, workers[i].reached);
    }
}
END_TEST

static Worker *own_fuse(int64_t left_ns, FuseMode mode) {
    fuse_init(&workers[0].fuse, os_own_tid(), &board);
    set_deadline(&workers[0], left_ns, mode);
    return &workers[0];
}

static bool blows_before(Worker *worker, int64_t cpu_ns) {
    while (os_own_cpu_ns() < cpu_ns && !worker->fuse.blown) {
    }
    return worker->fuse.blown;
}

/* With no listener, this also shows that the thread's wait for one is bounded. */
START_TEST(a_moved_fuse_blows_at_its_new_deadline) {
    Worker *worker = own_fuse(30 * NS_PER_MS, (FuseMode)_i);
    set_deadline(worker, 60 * NS_PER_MS, (FuseMode)_i);
    ck_assert(blows_before(worker, INT64_MAX));
    ck_assert_int_ge(os_own_cpu_ns(), worker->deadline_cpu_ns);
    ck_assert_ptr_eq(&worker->fuse, fuse_take_blown(&board));
    ck_assert_ptr_null(fuse_next_blown(&worker->fuse));
    alarm_wait();
}
END_TEST

START_TEST(a_cleared_or_closed_fuse_stays_whole) {
    Worker *worker = own_fuse(10 * NS_PER_MS, FUSE_RUNNING);
    if (_i == 0) {
        fuse_set(&worker->fuse, INT64_MAX, 0, 0, FUSE_RUNNING);
    } else {
        fuse_close(&worker->fuse);
    }
    ck_assert(!blows_before(worker, worker->deadline_cpu_ns + 30 * NS_PER_MS));
}
END_TEST

START_TEST(a_sleeping_thread_is_soon_left_alone) {
    Worker *worker = own_fuse(5 * NS_PER_MS, FUSE_RUNNING);
    int signals = 0;
    for (int64_t wake_ns = os_now_ns() + 200 * NS_PER_MS; os_wait(&worker->reached, 0, wake_ns);) {
        signals++;
    }
    ck_assert_int_le(signals, 10);
    ck_assert(!worker->fuse.blown);
    ck_assert(blows_before(worker, INT64_MAX));
}
END_TEST

START_TEST(a_lack_of_timers_is_reported_and_passes) {
    struct rlimit former;
    getrlimit(RLIMIT_SIGPENDING, &former);
    ck_assert_int_eq(0, setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, former.rlim_max}));
    Fuse fuse;
    fuse_init(&fuse, os_own_tid(), &board);
    ck_assert(!fuse_set(&fuse, NS_PER_S, 0, os_now_ns(), FUSE_RUNNING));
    setrlimit(RLIMIT_SIGPENDING, &former);
    ck_assert(fuse_set(&fuse, NS_PER_S, 0, os_now_ns(), FUSE_RUNNING));
    fuse_close(&fuse);
}
END_TEST

START_TEST(the_alarm_rings_at_its_latest_setting) {
    for (int round = 0; round < 3; round++) {
        int64_t due_ns = os_now_ns() + 20 * NS_PER_MS;
        alarm_set(due_ns + 3600 * NS_PER_S);
        alarm_set(due_ns);
        alarm_wait();
        ck_assert_int_ge(os_now_ns(), due_ns);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("fuse");
    TCase *cases = tcase_create("fuse");
    tcase_set_timeout(cases, 30);
    tcase_add_checked_fixture(cases, set_up, NULL);
    tcase_add_loop_test(cases, no_deadline_is_lost_among_threads, 0, 2);
    tcase_add_loop_test(cases, a_moved_fuse_blows_at_its_new_deadline, 0, FUSE_RUNNING + 1);
    tcase_add_loop_test(cases, a_cleared_or_closed_fuse_stays_whole, 0, 2);
    tcase_add_test(cases, a_sleeping_thread_is_soon_left_alone);
    tcase_add_test(cases, a_lack_of_timers_is_reported_and_passes);
    tcase_add_test(cases, the_alarm_rings_at_its_latest_setting);
    suite_add_tcase(suite, cases);
    return suite;
}
