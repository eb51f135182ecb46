/* Each rank floods many others while it polls MPI_Iprobe for what they send it, as Charm++ does.
 * Usage: swarm TARGETS BYTES MESSAGE_BYTES, where BYTES goes to each target.  A rank starts all its sends
 * before it receives anything.  Every message's source, order, length and words are checked. */
#include <stdint.h>

#include "timing.h"

/* Targets lie this far apart, so that a large job's are not neighbours in memory. */
enum { SPREAD = 79 };

static int targets, message_words;
static uint64_t *inbox;
static int *rounds_taken; /* by the index that this rank has among a source's targets */

static int target_of(int source, int index)
{
    return (int)((source + 1 + (int64_t)index * SPREAD % (size - 1)) % size);
}

/* A rank's message number N, which is also its tag, is its words from the Nth on. So no two messages are
 * alike, and the probe's own memory stays small. */
static uint64_t word_of(int source, int position)
{
    return (uint64_t)source << 32 | (uint32_t)position;
}

static void check_message(const MPI_Status *status)
{
    int words = 0;
    int index = status->MPI_TAG % targets;
    MPI_Get_count(status, MPI_UINT64_T, &words);
    check(words == message_words, "a message's length");
    check(target_of(status->MPI_SOURCE, index) == rank, "a message's source");
    check(status->MPI_TAG / targets == rounds_taken[index]++, "the order of messages");
    uint64_t first = word_of(status->MPI_SOURCE, status->MPI_TAG);
    uint64_t wrong_bits = 0;
    for (int i = 0; i < words; i++)
        wrong_bits |= inbox[i] ^ (first + i);
    check(wrong_bits == 0, "a message's data");
}

static bool take_message(void)
{
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Recv(inbox, message_words, MPI_UINT64_T, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);
    check_message(&status);
    return true;
}

static void flood(int messages)
{
    uint64_t *words = calloc(messages + message_words, sizeof *words);
    MPI_Request *requests = calloc(messages, sizeof *requests);
    for (int position = 0; position < messages + message_words; position++)
        words[position] = word_of(rank, position);
    for (int number = 0; number < messages; number++)
        MPI_Isend(words + number, message_words, MPI_UINT64_T, target_of(rank, number % targets), number,
                  MPI_COMM_WORLD, &requests[number]);
    for (int taken = 0; taken < messages;)
        taken += take_message();
    for (int number = 0; number < messages; number++)
        MPI_Wait(&requests[number], MPI_STATUS_IGNORE);
    free(requests);
    free(words);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    find_place();
    check(argc == 4 && size > 1, "the arguments");
    targets = atoi(argv[1]);
    message_words = atoi(argv[3]) / (int)sizeof(uint64_t);
    check(targets > 0 && message_words > 0, "the arguments");
    int64_t message_bytes = message_words * (int64_t)sizeof(uint64_t);
    int rounds = (int)((atol(argv[2]) + message_bytes - 1) / message_bytes);
    inbox = calloc(message_words, sizeof *inbox);
    rounds_taken = calloc(targets, sizeof *rounds_taken);

    double started = MPI_Wtime();
    flood(rounds * targets);
    MPI_Barrier(MPI_COMM_WORLD);
    report("swarm", MPI_Wtime() - started);
    free(rounds_taken);
    free(inbox);
    MPI_Finalize();
}
