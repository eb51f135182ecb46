/* Over TCP, packets stay half sent while many others pass them. Rank 0 receives. Ranks from 2 on each start
 * more sends than their socket holds, and then stay out of MPI until rank 0 has had all of rank 1's messages.
 *
 *   straggler FILE   rank 0 creates the file to say so
 */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"

enum {
    WORDS = 15000,
    STARTED = 6,
    LEAST_PASSING = 8,
    MOST_PASSING = 128,
    MOST_DESCRIPTORS = 256,
    NAP_MICROSECONDS = 10000
};
enum { PASSER = 1, FIRST_STRAGGLER = 2 };

static int messages[STARTED][WORDS];

/* After each straggler: enough to fill a buffer, and all together enough to fill each more than once. */
static int passing_count(void)
{
    return LEAST_PASSING + (MOST_PASSING - LEAST_PASSING) / (size_of(MPI_COMM_WORLD) - FIRST_STRAGGLER);
}

static int word_of(int source, int number, int position)
{
    return (source * MOST_PASSING + number) * WORDS + position;
}

static int *fill(int *words, int source, int number)
{
    for (int i = 0; i < WORDS; i++)
        words[i] = word_of(source, number, i);
    return words;
}

static void receive_all(int source, int count)
{
    for (int number = 0; number < count; number++) {
        MPI_Recv(messages[0], WORDS, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < WORDS; i++)
            CHECK_EQUAL(messages[0][i], word_of(source, number, i));
    }
}

static void shrink_sockets(void)
{
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
}

/* Each straggler waits for its turn, so that their packets are stuck in different buffers. */
static void straggle(int rank, const char *signal_file)
{
    MPI_Request requests[STARTED];
    MPI_Status statuses[STARTED];
    shrink_sockets();
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int number = 0; number < STARTED; number++)
        MPI_Isend(fill(messages[number], rank, number), WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD,
                  &requests[number]);
    while (access(signal_file, F_OK) != 0)
        usleep(NAP_MICROSECONDS);
    MPI_Waitall(STARTED, requests, statuses);
}

static void pass(int rank)
{
    for (int round = FIRST_STRAGGLER; round < size_of(MPI_COMM_WORLD); round++) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int number = 0; number < passing_count(); number++)
            MPI_Send(fill(messages[0], rank, number), WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void receive(const char *signal_file)
{
    for (int straggler = FIRST_STRAGGLER; straggler < size_of(MPI_COMM_WORLD); straggler++) {
        MPI_Send(NULL, 0, MPI_INT, straggler, 0, MPI_COMM_WORLD);
        usleep(2 * NAP_MICROSECONDS);
        MPI_Send(NULL, 0, MPI_INT, PASSER, 0, MPI_COMM_WORLD);
        receive_all(PASSER, passing_count());
    }
    CHECK(close(creat(signal_file, 0600)) == 0);
    for (int straggler = FIRST_STRAGGLER; straggler < size_of(MPI_COMM_WORLD); straggler++)
        receive_all(straggler, STARTED);
}

static void meet_everybody(int rank)
{
    for (int other = 1; rank == 0 && other < size_of(MPI_COMM_WORLD); other++)
        MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD);
    meet_everybody(rank);
    if (rank == 0)
        receive(argv[1]);
    else if (rank == PASSER)
        pass(rank);
    else
        straggle(rank, argv[1]);
    MPI_Finalize();
    return 0;
}
