/* Several threads of each rank send windows of small messages to the next rank, each with a tag of its own.
 */
#include <pthread.h>

#include "timing.h"

enum { THREADS = 4, WINDOW = 32, WINDOWS = 100 };

static void *converse(void *argument)
{
    int tag = *(const int *)argument;
    int previous = (rank + size - 1) % size;
    for (int window = 0; window < WINDOWS; window++) {
        MPI_Request requests[2 * WINDOW];
        MPI_Status statuses[2 * WINDOW];
        int out = (rank * THREADS + tag) * WINDOWS + window;
        int in[WINDOW];
        for (int i = 0; i < WINDOW; i++)
            MPI_Irecv(&in[i], 1, MPI_INT, previous, tag, MPI_COMM_WORLD, &requests[i]);
        for (int i = 0; i < WINDOW; i++)
            MPI_Isend(&out, 1, MPI_INT, (rank + 1) % size, tag, MPI_COMM_WORLD, &requests[WINDOW + i]);
        MPI_Waitall(2 * WINDOW, requests, statuses);
        check(in[WINDOW - 1] == (previous * THREADS + tag) * WINDOWS + window, "threads");
    }
    return NULL;
}

static void run_threads(int count)
{
    pthread_t threads[THREADS];
    int tags[THREADS];
    for (int i = 0; i < count; i++) {
        tags[i] = i;
        check(pthread_create(&threads[i], NULL, converse, &tags[i]) == 0, "starting a thread");
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    find_place();
    check(level == MPI_THREAD_MULTIPLE, "MPI_Init_thread");
    if (is_wanted("threads", argc, argv))
        report("threads", seconds_per_step(run_threads, THREADS, 0.04));
    MPI_Finalize();
}
