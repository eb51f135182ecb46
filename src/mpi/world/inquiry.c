#include "mpi/world/inquiry.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/constants.h"

void inquiry_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
}

void inquiry_library_version(char *text, int *length)
{
    *length = snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING, "Keel %s", KEEL_VERSION);
}

void inquiry_processor_name(char *name, int *length)
{
    /* Not job.host, which is however the user named the node, and may be an address. */
    struct utsname system;
    uname(&system);
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", system.nodename);
}

double inquiry_time(void)
{
    return (double)clock_now() / (double)SECOND;
}

double inquiry_tick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec / (double)SECOND;
}
