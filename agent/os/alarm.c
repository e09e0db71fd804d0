#include "alarm.h"

#include "os.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

static int poller = -1;
static int bell = -1;
static int timer = -1;

/* Edge-triggered, so that neither descriptor ever needs to be read. */
static bool watch(int descriptor) {
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

bool alarm_open(void) {
    if (poller >= 0) {
        return true;
    }
    poller = epoll_create1(EPOLL_CLOEXEC);
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (poller >= 0 && bell >= 0 && timer >= 0 && watch(bell) && watch(timer)) {
        return true;
    }
    int reason = errno;
    close(poller);
    close(bell);
    close(timer);
    poller = bell = timer = -1;
    errno = reason;
    return false;
}

void alarm_set(int64_t due_ns) {
    struct itimerspec when = {.it_value = os_timespec(due_ns == INT64_MAX ? 0 : due_ns)};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

void alarm_ring(void) {
    eventfd_write(bell, 1);
}

void alarm_wait(void) {
    struct epoll_event event;
    if (epoll_wait(poller, &event, 1, -1) < 0 && errno != EINTR) {
        /* The host closed our descriptor. Polling keeps the limits in force. */
        poll(NULL, 0, 1);
    }
}
