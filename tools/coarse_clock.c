/* Makes clock_gettime() and gettimeofday() advance in steps of 10 us, while clock_getres() still promises 1
 * ns. `cluster --bad-clock` preloads it on one host. The cycle counter and static programs keep the true
 * time. */
#include <dlfcn.h>
#include <sys/time.h>
#include <time.h>

enum { STEP_NS = 10000 };

/* Under libc's names, but not as its declarations, whose parameters have reserved names. */
int coarse_clock(clockid_t id, struct timespec *now) __asm__("clock_gettime");
int coarse_day(struct timeval *now, void *zone) __asm__("gettimeofday");

int coarse_clock(clockid_t id, struct timespec *now)
{
    static int (*true_clock)(clockid_t, struct timespec *);
    if (!true_clock)
        true_clock = dlsym(RTLD_NEXT, "clock_gettime");
    int result = true_clock(id, now);
    if (result == 0)
        now->tv_nsec -= now->tv_nsec % STEP_NS;
    return result;
}

int coarse_day(struct timeval *now, void *zone)
{
    static int (*true_day)(struct timeval *, void *);
    if (!true_day)
        true_day = dlsym(RTLD_NEXT, "gettimeofday");
    int result = true_day(now, zone);
    if (result == 0)
        now->tv_usec -= now->tv_usec % (STEP_NS / 1000);
    return result;
}
