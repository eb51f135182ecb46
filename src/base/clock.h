/* clock.h - the kernel's monotonic clock. Nothing is calibrated, so a coarse clock only blurs timings. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

static const int64_t MICROSECOND = 1000;
static const int64_t MILLISECOND = 1000000;
static const int64_t SECOND = 1000000000;

/* Nanoseconds, from an origin that every process of a node shares. */
static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/* The program's signals make it neither shorter nor longer. */
static inline void clock_sleep(int64_t nanoseconds)
{
    int64_t end = clock_now() + nanoseconds;
    struct timespec until = {.tv_sec = end / SECOND, .tv_nsec = end % SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
