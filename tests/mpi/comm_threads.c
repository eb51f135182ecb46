/* Threads make communicators at the same time, and no two of those share their traffic.
 *
 * Run: -n 3
 */
#include <pthread.h>

#include "support/check.h"

enum { THREADS = 4, ROUNDS = 40 };

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm parent;
};

/* All threads use the world at once here, and only the tag tells them apart. */
static MPI_Comm from_world_group(int tag)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, tag, &comm);
    MPI_Group_free(&group);
    return comm;
}

static MPI_Comm by_merging(MPI_Comm parent)
{
    bool is_alone = rank_in(parent) == 0;
    MPI_Comm side, inter, merged;
    MPI_Comm_split(parent, is_alone, 0, &side);
    MPI_Intercomm_create(side, 0, parent, is_alone ? 1 : 0, 0, &inter);
    MPI_Intercomm_merge(inter, is_alone, &merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
    return merged;
}

static MPI_Comm construct(const struct worker *worker, int way)
{
    MPI_Comm comm;
    MPI_Request request;
    switch (way) {
    case 0:
        MPI_Comm_dup(worker->parent, &comm);
        return comm;
    case 1:
        MPI_Comm_idup(worker->parent, &comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return comm;
    case 2:
        return from_world_group(worker->number);
    default:
        return by_merging(worker->parent);
    }
}

static void check_private(MPI_Comm comm, int label)
{
    int size = size_of(comm);
    int received, sum;
    MPI_Sendrecv(&label, 1, MPI_INT, (rank_in(comm) + 1) % size, 0, &received, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, label);
    MPI_Allreduce(&label, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size_of(MPI_COMM_WORLD) * label);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    int is_main;
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);

    struct random random = {test_seed() + worker->number};
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm = construct(worker, random_below(&random, 4));
        check_private(comm, round * THREADS + worker->number);
        MPI_Comm_free(&comm);
    }
    return NULL;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].parent);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].parent);
    }
    MPI_Finalize();
}
