#include "mpi/world/inquiry.h"

#include <stdio.h>

#include "base/clock.h"
#include "boot/boot.h"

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
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", job.host);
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
