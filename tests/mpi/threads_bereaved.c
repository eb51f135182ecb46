/* Threads that wait in different calls are all woken by a death or a revocation, and recover side by side.
 *
 * Run: -n 4 --survive
 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/deaths.h"

enum { THREADS = 6, LARGE_BYTES = 1 << 20, FALL_ASLEEP_MICROSECONDS = 100000 };

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm comm;
};

static struct worker workers[THREADS];

/* The last rank never answers any of these. */
static int wait_for_last_rank(const struct worker *worker)
{
    static const char large[LARGE_BYTES];
    int last = size_of(worker->comm) - 1, value = 0;
    switch (worker->number) {
    case 0:
        return MPI_Recv(&value, 1, MPI_INT, last, 0, worker->comm, MPI_STATUS_IGNORE);
    case 1:
        return MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, worker->comm, MPI_STATUS_IGNORE);
    case 2:
        return MPI_Probe(last, 0, worker->comm, MPI_STATUS_IGNORE);
    case 3:
        return MPI_Ssend(large, LARGE_BYTES, MPI_CHAR, last, 0, worker->comm);
    case 4:
        return MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, worker->comm);
    default:
        return MPI_Barrier(worker->comm);
    }
}

static void *await_revocation(void *worker)
{
    CHECK_CLASS(wait_for_last_rank(worker), MPIX_ERR_REVOKED);
    return NULL;
}

static void *await_death(void *worker)
{
    CHECK_CLASS(wait_for_last_rank(worker), MPIX_ERR_PROC_FAILED);
    return NULL;
}

static void *shrink(void *argument)
{
    struct worker *worker = argument;
    MPI_Comm survivors = MPI_COMM_NULL;
    CHECK_CLASS(MPIX_Comm_shrink(worker->comm, &survivors), MPI_SUCCESS);
    MPI_Comm_free(&worker->comm);
    worker->comm = survivors;
    return NULL;
}

/* One thread kills the last rank, while its other threads are in the middle of their rounds. */
static void *sum_until_death(void *argument)
{
    enum { ROUNDS_TO_LIVE = 20, COUNT = 20000 };
    struct worker *worker = argument;
    int size = size_of(worker->comm), count = worker->number % 2 ? COUNT : 1;
    int *values = calloc(count, sizeof *values);
    for (int round = 0;; round++) {
        die_if(round == ROUNDS_TO_LIVE && rank_in(worker->comm) == size - 1);
        for (int i = 0; i < count; i++)
            values[i] = round + worker->number;
        if (MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, worker->comm) != MPI_SUCCESS)
            break;
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(values[i], size * (round + worker->number));
    }
    free(values);
    MPIX_Comm_revoke(worker->comm);
    shrink(worker);
    CHECK_EQUAL(size_of(worker->comm), size - 1);
    return NULL;
}

static void start_all(void *(*work)(void *))
{
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
}

static void join_all(void)
{
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
}

static void shrink_all(int expected_size)
{
    start_all(shrink);
    join_all();
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(size_of(workers[i].comm), expected_size);
}

/* Rank 0's sleepers hear of it from their own main thread, and the others from afar. */
static void check_revocation(int rank, int size)
{
    if (rank < size - 1)
        start_all(await_revocation);
    usleep(FALL_ASLEEP_MICROSECONDS);
    for (int i = 0; rank == 0 && i < THREADS; i++)
        MPIX_Comm_revoke(workers[i].comm);
    if (rank < size - 1)
        join_all();
    shrink_all(size);
}

static void check_death(int rank, int size)
{
    meet(MPI_COMM_WORLD);
    if (rank < size - 1)
        start_all(await_death);
    usleep(FALL_ASLEEP_MICROSECONDS);
    die_if(rank == size - 1);
    join_all();
    shrink_all(size - 1);
}

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    check_revocation(rank, size);
    check_death(rank, size);
    meet(MPI_COMM_WORLD);
    start_all(sum_until_death);
    join_all();
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&workers[i].comm);
    check_survivors(size - 2);
    return MPI_Finalize();
}
