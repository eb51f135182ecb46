#include "transport/jobs.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/sparse.h"

enum { MOST_PROCESSES = INT_MAX / 2 };

static struct other_job **in_order;
static int job_count;
static void *by_key;

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool jobs_any_is_foreign(const struct ranks *processes)
{
    for (int i = 0; job_count > 0 && i < processes->run_count; i++) {
        const struct rank_run *run = &processes->runs[i];
        if (jobs_is_foreign(run->first) || jobs_is_foreign(run->first + (run->count - 1) * run->stride))
            return true;
    }
    return false;
}

int jobs_process_count(void)
{
    return job_count == 0 ? job.size : in_order[job_count - 1]->first + in_order[job_count - 1]->size;
}

struct other_job *jobs_find(uint64_t key)
{
    struct other_job **found = (struct other_job **)tfind(&key, &by_key, compare_keys);
    return found ? *found : NULL;
}

struct error *jobs_meet(uint64_t key, int size, const char *host, struct other_job **other)
{
    *other = jobs_find(key);
    if (*other)
        return NULL;
    int first = jobs_process_count();
    if (size > MOST_PROCESSES - first)
        return error_new(MPI_ERR_OTHER, "the jobs that this process has met have over %d ranks together",
                         MOST_PROCESSES);
    *other = memory_alloc(sizeof **other);
    **other = (struct other_job){.key = key, .first = first, .size = size};
    snprintf((*other)->host, sizeof(*other)->host, "%s", host);
    in_order = (struct other_job **)memory_resize((void *)in_order, job_count + 1, sizeof *in_order);
    in_order[job_count++] = *other;
    memory_required(tsearch(*other, &by_key, compare_keys));
    return NULL;
}

static int compare_with_range(const void *process, const void *entry)
{
    const struct other_job *other = *(struct other_job *const *)entry;
    int rank = *(const int *)process - other->first;
    return rank < 0 ? -1 : rank >= other->size;
}

struct other_job *jobs_owner_of(int process)
{
    return *(struct other_job **)bsearch(&process, (void *)in_order, job_count, sizeof *in_order,
                                         compare_with_range);
}

static uint64_t key_of(int process)
{
    return jobs_is_foreign(process) ? jobs_owner_of(process)->key : job.key;
}

bool jobs_precedes(int process, int other)
{
    return key_of(process) == key_of(other) ? process < other : key_of(process) < key_of(other);
}

struct process_name jobs_name_of(int process)
{
    struct process_name name;
    if (jobs_is_foreign(process)) {
        const struct other_job *other = jobs_owner_of(process);
        snprintf(name.text, sizeof name.text, "rank %d of the connected job on %s", process - other->first,
                 other->host);
    } else {
        snprintf(name.text, sizeof name.text, "rank %d", process);
    }
    return name;
}

void *jobs_grow_table(void *table, int *capacity)
{
    if (*capacity >= jobs_process_count())
        return table;
    int wider = (int)larger(jobs_process_count(), 2 * (int64_t)*capacity);
    void *grown = sparse_table(wider, sizeof(void *));
    if (table)
        memcpy(grown, table, *capacity * sizeof(void *));
    free(table);
    *capacity = wider;
    return grown;
}

static void free_job(void *node)
{
    struct other_job *other = node;
    ranks_clear(&other->met);
    ranks_clear(&other->watched);
    free(other);
}

void jobs_teardown(void)
{
    tdestroy(by_key, free_job);
    free((void *)in_order);
    by_key = NULL;
    in_order = NULL;
    job_count = 0;
}
