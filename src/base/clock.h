/* clock.h - the kernel's monotonic clock. Nothing is calibrated, so a coarse clock only blurs timings. */
#pragma once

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
