/* Preloaded into a JVM, this makes opening a counter for another thread take 25 ms. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

long syscall(long number, ...) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    enum { MOST_ARGUMENTS = 6, TID_AT = 1 };
    long values[MOST_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < MOST_ARGUMENTS; i++) {
        values[i] = va_arg(arguments, long);
    }
    va_end(arguments);
    if (number == SYS_perf_event_open && (pid_t)values[TID_AT] != gettid()) {
        nanosleep(&(struct timespec){.tv_nsec = 25000000}, NULL);
    }
    long (*real)(long, ...) = __extension__(long (*)(long, ...)) dlsym(RTLD_NEXT, "syscall");
    return real(number, values[0], values[1], values[2], values[3], values[4], values[5]);
}
