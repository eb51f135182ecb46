/* voyage FOLDER - goes through the phases of a job, and checks every byte that it receives.
 *
 * Before each phase a rank makes the file PHASE.RANK in the folder, and waits for the file PHASE. So a test
 * chooses what the network is like when a phase begins, and needs no network to say so. */
#include <fcntl.h>
#include <unistd.h>

#include "support/drill.h"

enum { MESSAGES = 12, DRILLS = 12, LOOK_MICROSECONDS = 20000 };

static int folder, rank, size;

static void enter(const char *phase)
{
    char name[64];
    snprintf(name, sizeof name, "%s.%d", phase, rank);
    CHECK(close(openat(folder, name, O_WRONLY | O_CREAT, 0600)) == 0);
    while (faccessat(folder, phase, F_OK, 0) != 0)
        usleep(LOOK_MICROSECONDS);
}

/* Short, in pieces, and read from the sender's buffer. */
static int words_in(int message)
{
    static const int counts[] = {0, 1, 1, 100, 3000, 40000};
    return counts[message % (sizeof counts / sizeof *counts)];
}

static uint64_t *contents(int from, int to, int message)
{
    struct random dice = {((test_seed() * size + from) * size + to) * MESSAGES + message};
    uint64_t *words = calloc(words_in(message) + 1, sizeof *words);
    for (int i = 0; i < words_in(message); i++)
        words[i] = random_next(&dice);
    return words;
}

static void receive_in_order(int from)
{
    for (int message = 0; message < MESSAGES; message++) {
        uint64_t *wanted = contents(from, rank, message);
        uint64_t *got = calloc(words_in(message) + 1, sizeof *got);
        MPI_Status status;
        int count = -1;
        MPI_Recv(got, words_in(message) + 1, MPI_UINT64_T, from, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_UINT64_T, &count);
        CHECK_EQUAL(status.MPI_TAG, message);
        CHECK_EQUAL(count, words_in(message));
        CHECK(memcmp(got, wanted, count * sizeof *got) == 0);
        free(wanted);
        free(got);
    }
}

static void exchange(int distance)
{
    int to = (rank + distance) % size;
    uint64_t *sent[MESSAGES];
    MPI_Request requests[MESSAGES];
    MPI_Status statuses[MESSAGES];
    for (int message = 0; message < MESSAGES; message++) {
        sent[message] = contents(rank, to, message);
        MPI_Isend(sent[message], words_in(message), MPI_UINT64_T, to, message, MPI_COMM_WORLD,
                  &requests[message]);
    }
    receive_in_order((rank + size - distance) % size);
    MPI_Waitall(MESSAGES, requests, statuses);
    for (int message = 0; message < MESSAGES; message++)
        free(sent[message]);
}

int main(int argc, char **argv)
{
    const char *launchers_rank = getenv("PMI_RANK");
    CHECK(argc == 2 && launchers_rank);
    folder = open(argv[1], O_RDONLY | O_DIRECTORY);
    rank = atoi(launchers_rank);

    enter("init");
    MPI_Init(&argc, &argv);
    size = size_of(MPI_COMM_WORLD);

    enter("traffic");
    for (int distance = 1; distance < size; distance++)
        exchange(distance);
    MPI_Barrier(MPI_COMM_WORLD);

    enter("collectives");
    struct random dice = {test_seed()};
    for (int i = 0; i < DRILLS; i++) {
        struct drill drill = drill_choose(MPI_COMM_WORLD, (struct random){random_next(&dice)});
        CHECK_EQUAL(drill_run(&drill), MPI_SUCCESS);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    enter("shutdown");
    MPI_Finalize();
    printf("rank %d has arrived\n", rank);
    return 0;
}
