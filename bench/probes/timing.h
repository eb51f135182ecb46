/* timing.h - what the probes of speed share. They print "name time us" lines, and check their results. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 5 };

static int rank, size;

static inline void find_place(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

static inline void check(bool is_right, const char *what)
{
    if (is_right)
        return;
    fprintf(stderr, "rank %d: wrong result in %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

/* With no argument, every case is. */
static inline bool is_wanted(const char *name, int argc, char **argv)
{
    bool is_named = argc == 1;
    for (int i = 1; i < argc; i++)
        is_named |= strcmp(argv[i], name) == 0;
    return is_named;
}

static inline double seconds_for(void (*step)(int), int argument, int steps)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime();
    for (int i = 0; i < steps; i++)
        step(argument);
    seconds = MPI_Wtime() - seconds;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static inline int by_value(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* The median of a few batches, whose length is doubled until one lasts long enough. */
static inline double seconds_per_step(void (*step)(int), int argument, double batch_seconds)
{
    double samples[BATCHES];
    int steps = 1;
    step(argument);
    while ((samples[0] = seconds_for(step, argument, steps)) < batch_seconds)
        steps *= 2;
    for (int i = 1; i < BATCHES; i++)
        samples[i] = seconds_for(step, argument, steps);
    qsort(samples, BATCHES, sizeof *samples, by_value);
    return samples[BATCHES / 2] / steps;
}

static inline void report(const char *name, double seconds)
{
    if (rank == 0)
        printf("%s %.4g us\n", name, seconds * 1e6);
    fflush(stdout);
}
