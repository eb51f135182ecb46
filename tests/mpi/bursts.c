/* Bursts of short sends, which a network may pack into bundles, arrive whole and in order, and can be
 * cancelled. system/test_network_bursts.py also runs the cases `away` and `stuck`.
 *
 * Run: -n 3
 * Run: -n 2 KEEL_UNEXPECTED_BYTES=64K
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/check.h"

enum { BURST = 48, LONG_BURST = 6000, LONGEST = 20000, ROUNDS = 40, MOST_RANKS = 3, PATIENCE_SECONDS = 20 };
enum { DATA = 1, LAST = 2 };

static int rank, size;
static sigset_t answer;

static void start_numbers(int count, int dest, MPI_Request *requests)
{
    static int numbers[LONG_BURST];
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, dest, DATA, MPI_COMM_WORLD, &requests[i]);
    }
}

static void receive_numbers(int count, int source)
{
    for (int i = 0; i < count; i++) {
        int number = -1;
        MPI_Recv(&number, 1, MPI_INT, source, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
}

static void wait_for_each(int count, MPI_Request *requests)
{
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void a_burst_longer_than_any_window_keeps_its_order(void)
{
    static MPI_Request requests[LONG_BURST];
    start_numbers(LONG_BURST, (rank + 1) % size, requests);
    receive_numbers(LONG_BURST, (rank + size - 1) % size);
    wait_for_each(LONG_BURST, requests);
}

static void receive_text(const unsigned char *text, int bytes, int source, int tag)
{
    static unsigned char got[LONGEST];
    MPI_Status status;
    int count = -1;
    MPI_Recv(got, LONGEST, MPI_BYTE, source, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQUAL(status.MPI_TAG, tag);
    CHECK_EQUAL(count, bytes);
    CHECK(memcmp(got, text, bytes) == 0);
}

/* Some messages are synchronous or too long for a bundle, and must not overtake one. */
static void all_sizes_to_all_peers_in_turn_keep_their_order(struct random *random)
{
    static unsigned char text[LONGEST + BURST];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (unsigned char)random_below(random, 256);
    int lengths[BURST];
    MPI_Request requests[BURST * MOST_RANKS];
    int started = 0;
    for (int i = 0; i < BURST; i++) {
        lengths[i] = (int)random_below(random, random_below(random, 4) == 0 ? LONGEST : 100);
        bool is_synchronous = random_below(random, 20) == 0;
        for (int dest = 0; dest < size; dest++)
            (is_synchronous ? MPI_Issend : MPI_Isend)(text + i, lengths[i], MPI_BYTE, dest, i, MPI_COMM_WORLD,
                                                      &requests[started++]);
    }
    for (int source = 0; source < size; source++)
        for (int i = 0; i < BURST; i++)
            receive_text(text + i, lengths[i], source, i);
    wait_for_each(started, requests);
}

static void the_last_of_a_burst_is_cancelled_and_a_blocking_send_stays_behind(void)
{
    if (rank == 0) {
        MPI_Request requests[BURST];
        MPI_Status status;
        int is_cancelled = 0;
        start_numbers(BURST, 1, requests);
        MPI_Cancel(&requests[BURST - 1]);
        MPI_Wait(&requests[BURST - 1], &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK(is_cancelled);
        wait_for_each(BURST - 1, requests);
        start_numbers(BURST, 1, requests);
        MPI_Send(NULL, 0, MPI_INT, 1, LAST, MPI_COMM_WORLD);
        wait_for_each(BURST, requests);
    } else if (rank == 1) {
        MPI_Status status;
        MPI_Probe(0, LAST, MPI_COMM_WORLD, &status);
        receive_numbers(BURST - 1, 0);
        receive_numbers(BURST, 0);
        MPI_Recv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK_EQUAL(status.MPI_TAG, LAST);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The receiver answers by a signal, so the sender makes no call until all has arrived. */
static void a_burst_arrives_while_its_sender_is_away(void)
{
    int sender_pid = getpid();
    MPI_Bcast(&sender_pid, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int round = 0; round < 10 * ROUNDS; round++) {
        MPI_Request requests[BURST];
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) {
            start_numbers(BURST, 1, requests);
            CHECK_EQUAL(sigtimedwait(&answer, NULL, &(struct timespec){.tv_sec = PATIENCE_SECONDS}), SIGURG);
            wait_for_each(BURST, requests);
        } else if (rank == 1) {
            receive_numbers(BURST, 0);
            CHECK_EQUAL(kill(sender_pid, SIGURG), 0);
        }
    }
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : "";
    bool gets_stuck = strcmp(wanted, "stuck") == 0;
    sigemptyset(&answer);
    sigaddset(&answer, SIGURG);
    sigprocmask(SIG_BLOCK, &answer, NULL);
    MPI_Init_thread(&argc, &argv, gets_stuck ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    CHECK(size <= MOST_RANKS);

    if (strcmp(wanted, "away") == 0)
        a_burst_arrives_while_its_sender_is_away();
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS; round++)
        the_last_of_a_burst_is_cancelled_and_a_blocking_send_stays_behind();
    for (int round = 0; round < ROUNDS / 4; round++)
        all_sizes_to_all_peers_in_turn_keep_their_order(&random);
    a_burst_longer_than_any_window_keeps_its_order();
    if (gets_stuck)
        receive_numbers(1, (rank + 1) % size);
    MPI_Finalize();
}
