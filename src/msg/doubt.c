#include "msg/doubt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/shortage.h"
#include "msg/attendant.h"
#include "transport/transports.h"

bool doubt_of_threads(void)
{
    if (!lock_serves_program)
        return false;
    /* The library's own threads do nothing that the waiting thread would not. */
    nlink_t harmless_threads = 1 + attendant_exists() + transports_have_thread();
    /* The folder has a link for each thread, and two more. */
    struct stat tasks;
    return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > harmless_threads + 2;
}

/* An alarm without a handler only kills. */
static bool has_handled_alarm(void)
{
    struct itimerval timer;
    struct sigaction action;
    return getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value) &&
           sigaction(SIGALRM, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

static bool has_posix_timer(void)
{
    int list = open("/proc/self/timers", O_RDONLY | O_CLOEXEC);
    if (list < 0)
        return shortage_of(errno) != NULL; /* then there may be one */
    char first = 0;
    bool has_any = read(list, &first, 1) == 1;
    close(list);
    return has_any;
}

bool doubt_of_timers(void)
{
    return has_handled_alarm() || has_posix_timer();
}
