/* Prints "rank host neighbours", with the ranks that share this one's memory joined by commas, after a large
 * message has gone round all ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 50000 };

static void pass_round(int rank, int size)
{
    static int words[WORDS];
    for (int i = 0; i < WORDS; i++)
        words[i] = rank + i;
    int previous = (rank + size - 1) % size;
    MPI_Sendrecv_replace(words, WORDS, MPI_INT, (rank + 1) % size, 0, previous, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    for (int i = 0; i < WORDS; i++) {
        if (words[i] != previous + i)
            MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static void print_neighbours(int rank)
{
    MPI_Comm node;
    int count = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    int *neighbours = calloc(count, sizeof *neighbours);
    MPI_Allgather(&rank, 1, MPI_INT, neighbours, 1, MPI_INT, node);
    for (int i = 0; i < count; i++)
        printf("%d%c", neighbours[i], i + 1 < count ? ',' : '\n');
    free(neighbours);
    MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &(int){0});
    pass_round(rank, size);
    printf("%d %s ", rank, host);
    print_neighbours(rank);
    MPI_Finalize();
    return 0;
}
