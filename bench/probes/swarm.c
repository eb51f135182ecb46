/* Each rank floods many others while it polls MPI_Iprobe for what they send it, as Charm++ does.
 * Usage: swarm TARGETS BYTES, where BYTES is what each rank gets in all.  Every word is checked. */
#include <stdint.h>

#include "timing.h"

enum { WORDS = 256, SPREAD = 79 };

static int target_of(int source, int index)
{
    return (int)((source + 1 + (int64_t)index * SPREAD % (size - 1)) % size);
}

static uint64_t word_of(int source, int number, int index)
{
    return (uint64_t)source << 40 | (uint64_t)number << 16 | (uint64_t)index;
}

static bool take_message(void)
{
    int has_come = 0;
    uint64_t words[WORDS];
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Recv(words, WORDS, MPI_UINT64_T, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    for (int i = 0; i < WORDS; i++)
        check(words[i] == word_of(status.MPI_SOURCE, status.MPI_TAG, i), "swarm");
    return true;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    find_place();
    check(argc == 3 && size > 1, "the arguments");
    int targets = atoi(argv[1]);
    int rounds = (int)(atol(argv[2]) / targets / (WORDS * sizeof(uint64_t)));
    uint64_t(*messages)[WORDS] = calloc(rounds, sizeof *messages);
    MPI_Request *requests = calloc((size_t)rounds * targets, sizeof *requests);
    double started = MPI_Wtime();
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < WORDS; i++)
            messages[round][i] = word_of(rank, round, i);
        for (int i = 0; i < targets; i++)
            MPI_Isend(messages[round], WORDS, MPI_UINT64_T, target_of(rank, i), round, MPI_COMM_WORLD,
                      &requests[round * targets + i]);
    }
    for (int taken = 0; taken < rounds * targets;)
        taken += take_message();
    for (int i = 0; i < rounds * targets; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    report("swarm", MPI_Wtime() - started);
    free(requests);
    free(messages);
    MPI_Finalize();
}
