/* Every rank floods every other while it polls MPI_Iprobe(MPI_ANY_SOURCE): crossfire BYTES.
 *
 * Nobody receives until each rank has been sent at least BYTES. Order and contents are checked, and rank 0
 * prints the least that any rank received.
 */
#include <unistd.h>

#include "support/check.h"

enum { MOST_WORDS = 256, DATA = 1 };

static int rank, size;

/* Each two messages in a row hold MOST_WORDS together. */
static int words_in(int number, int source)
{
    int words = 1 + (number / 2 * 37 + source * 11) % (MOST_WORDS - 1);
    return number % 2 ? MOST_WORDS - words : words;
}

static unsigned word_of(int source, int target, int number, int position)
{
    return (((unsigned)source * size + target) * 4099 + number) * MOST_WORDS + position;
}

static bool probe_any(MPI_Status *status)
{
    int is_found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, DATA, MPI_COMM_WORLD, &is_found, status);
    return is_found;
}

static void start_sends(int count, unsigned *words, MPI_Request *requests)
{
    for (int number = 0; number < count; number++) {
        int length = words_in(number, rank);
        for (int step = 1; step < size; step++, words += length) {
            int target = (rank + step) % size;
            for (int position = 0; position < length; position++)
                words[position] = word_of(rank, target, number, position);
            MPI_Isend(words, length, MPI_UNSIGNED, target, DATA, MPI_COMM_WORLD, requests++);
        }
        probe_any(MPI_STATUS_IGNORE);
    }
}

static void probe_until_all_have_sent(void)
{
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int is_done = 0; !is_done; MPI_Test(&barrier, &is_done, MPI_STATUS_IGNORE))
        probe_any(MPI_STATUS_IGNORE);
}

/* Returns its bytes. */
static int receive_next(int *next_numbers)
{
    MPI_Status status;
    while (!probe_any(&status))
        continue;
    int source = status.MPI_SOURCE, number = next_numbers[source]++, length = 0;
    MPI_Get_count(&status, MPI_UNSIGNED, &length);
    CHECK_EQUAL(length, words_in(number, source));
    unsigned words[MOST_WORDS];
    MPI_Recv(words, length, MPI_UNSIGNED, source, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int position = 0; position < length; position++)
        CHECK_EQUAL(words[position], word_of(source, rank, number, position));
    return length * (int)sizeof *words;
}

static long receive_all(int count)
{
    int *next_numbers = calloc(size, sizeof *next_numbers);
    long bytes = 0;
    for (int i = 0; i < count * (size - 1); i++)
        bytes += receive_next(next_numbers);
    for (int source = 0; source < size; source++)
        CHECK_EQUAL(next_numbers[source], source == rank ? 0 : count);
    free(next_numbers);
    return bytes;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    CHECK(argc == 2 && size > 1);
    long round_bytes = (size - 1) * sizeof(unsigned[MOST_WORDS]);
    int rounds = (int)((atol(argv[1]) + round_bytes - 1) / round_bytes);
    int request_count = 2 * rounds * (size - 1);
    unsigned *words = malloc(rounds * round_bytes);
    MPI_Request *requests = calloc(request_count, sizeof *requests);

    start_sends(2 * rounds, words, requests);
    /* Some ranks compute, so that the network must hold what is sent to them meanwhile. */
    if (rank % 4 == 1)
        usleep(200000);
    probe_until_all_have_sent();
    long bytes = receive_all(2 * rounds), least = 0;
    for (int i = 0; i < request_count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);

    MPI_Reduce(&bytes, &least, 1, MPI_LONG, MPI_MIN, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("received %ld\n", least);
    free(words);
    free(requests);
    MPI_Finalize();
    return 0;
}
