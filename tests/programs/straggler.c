/* Over TCP, packets stay half sent while many others pass them. Rank 0 receives. Ranks from 4 on each start
 * more sends than their socket holds, and then compute; meanwhile ranks 1 to 3 fill rank 0's buffers again
 * and again.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"

enum { WORDS = 15000, STARTED = 12, PASSERS = 3, PASSING = 40, MOST_DESCRIPTORS = 256 };
enum { FILLING_MICROSECONDS = 20000, PAUSE_MICROSECONDS = 900000 };

static int messages[STARTED][WORDS];

static int word_of(int source, int number, int position)
{
    return (source * PASSING + number) * WORDS + position;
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
static void straggle(int rank)
{
    MPI_Request requests[STARTED];
    MPI_Status statuses[STARTED];
    shrink_sockets();
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int number = 0; number < STARTED; number++)
        MPI_Isend(fill(messages[number], rank, number), WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD,
                  &requests[number]);
    usleep(PAUSE_MICROSECONDS);
    MPI_Waitall(STARTED, requests, statuses);
}

static void pass(int rank)
{
    for (int round = PASSERS + 1; round < size_of(MPI_COMM_WORLD); round++) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int number = 0; number < PASSING; number++)
            MPI_Send(fill(messages[0], rank, number), WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void receive(void)
{
    for (int straggler = PASSERS + 1; straggler < size_of(MPI_COMM_WORLD); straggler++) {
        MPI_Send(NULL, 0, MPI_INT, straggler, 0, MPI_COMM_WORLD);
        usleep(FILLING_MICROSECONDS);
        for (int passer = 1; passer <= PASSERS; passer++)
            MPI_Send(NULL, 0, MPI_INT, passer, 0, MPI_COMM_WORLD);
        for (int passer = 1; passer <= PASSERS; passer++)
            receive_all(passer, PASSING);
    }
    for (int straggler = PASSERS + 1; straggler < size_of(MPI_COMM_WORLD); straggler++)
        receive_all(straggler, STARTED);
}

static void meet_everybody(int rank)
{
    for (int other = 1; rank == 0 && other < size_of(MPI_COMM_WORLD); other++)
        MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD);
    meet_everybody(rank);
    if (rank == 0)
        receive();
    else if (rank <= PASSERS)
        pass(rank);
    else
        straggle(rank);
    MPI_Finalize();
    return 0;
}
