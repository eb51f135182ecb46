/* jobs.h - the other jobs that this process has met, and the numbers that it gives their processes.
 *
 * The ranks of its own job are processes 0 to job.size - 1. Each other job gets the next range when it is
 * first met, and keeps it. So a foreign process's number means nothing to any other process: between jobs, a
 * process is its job's key and its rank there.
 */
#pragma once

#include "boot/boot.h"

struct other_job {
    uint64_t key; /* first, so that a job is its own key in a search tree */
    int first, size;
    char host[64];    /* of the first process that was met */
    struct ranks met; /* the processes whose address is known */

    /* By lifelines (msg/foreign/lifelines.h): as a whole, or process by process. */
    bool is_watched;
    struct ranks watched;
};

static inline bool jobs_is_foreign(int process)
{
    return process >= job.size;
}

bool jobs_any_is_foreign(const struct ranks *processes);

/* Above every process number so far. */
int jobs_process_count(void);

/* Finds a job, or gives it its range. */
struct error *jobs_meet(uint64_t key, int size, const char *host, struct other_job **other);

/* NULL for a job that has not been met. */
struct other_job *jobs_find(uint64_t key);

/* The process is foreign. */
struct other_job *jobs_owner_of(int process);

/* An order on which all processes of all jobs agree. */
bool jobs_precedes(int process, int other);

struct process_name {
    char text[128];
};

/* "rank 3", or "rank 3 of the connected job on nid0007". */
struct process_name jobs_name_of(int process);

/* Makes a table of pointers by process long enough for jobs_process_count(). New entries are NULL. */
void *jobs_grow_table(void *table, int *capacity);

void jobs_teardown(void);
