/* A rank that is busy outside MPI holds up nothing that could go on without it. The ranks take turns by
 * signals, which make no progress.
 *
 * One node: the signals cannot cross hosts.
 * Run: -n 2
 * Run: -n 2 KEEL_UNEXPECTED_BYTES=64K KEEL_LARGE_COPY=pipeline
 */
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

enum { PATIENCE_SECONDS = 20, SMALL = 256, LARGE = 50000, DATA = 1, LAST = 2 };

static int rank, other_pid;
static int words[LARGE];
static sigset_t turn;

static void give_turn(void)
{
    CHECK_EQUAL(kill(other_pid, SIGRTMIN), 0);
}

static bool gets_turn_within(struct timespec limit)
{
    return sigtimedwait(&turn, NULL, &limit) == SIGRTMIN;
}

static void await_turn(void)
{
    CHECK(gets_turn_within((struct timespec){.tv_sec = PATIENCE_SECONDS}));
}

/* On a network the answer is the first packet in its direction. The ranks learn each other's ids here. */
static void the_first_synchronous_send_ends_once_it_is_received(void)
{
    if (rank == 0) {
        siginfo_t sender;
        int own_pid = getpid();
        MPI_Ssend(&own_pid, 1, MPI_INT, 1, DATA, MPI_COMM_WORLD);
        CHECK_EQUAL(sigtimedwait(&turn, &sender, &(struct timespec){.tv_sec = PATIENCE_SECONDS}), SIGRTMIN);
        other_pid = sender.si_pid;
        give_turn();
    } else {
        MPI_Recv(&other_pid, 1, MPI_INT, 0, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        give_turn();
        await_turn();
    }
}

/* Together the messages are several budgets, but there is only ever one. */
static void a_rank_that_only_sends_gets_its_credit_back(void)
{
    for (int i = 0; i < 200; i++) {
        if (rank == 0) {
            words[0] = i;
            MPI_Send(words, SMALL, MPI_INT, 1, DATA, MPI_COMM_WORLD);
            give_turn();
            await_turn();
        } else {
            await_turn();
            MPI_Recv(words, SMALL, MPI_INT, 0, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQUAL(words[0], i);
            give_turn();
        }
    }
}

static void send_and_forget_until_one_arrives(void)
{
    int sent = 0;
    do {
        CHECK(sent++ < PATIENCE_SECONDS * 100);
        MPI_Request request;
        MPI_Isend(words, LARGE, MPI_INT, 1, DATA, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    } while (!gets_turn_within((struct timespec){.tv_nsec = 10000000}));
    MPI_Send(NULL, 0, MPI_INT, 1, LAST, MPI_COMM_WORLD);
}

static void a_rank_that_frees_every_send_makes_progress(void)
{
    if (rank == 0) {
        send_and_forget_until_one_arrives();
        return;
    }
    MPI_Status status;
    MPI_Recv(words, LARGE, MPI_INT, 0, DATA, MPI_COMM_WORLD, &status);
    give_turn();
    while (status.MPI_TAG != LAST)
        MPI_Recv(words, LARGE, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
}

static void answer_behind_a_backlog_then_only_send(void)
{
    enum { BACKLOG = 3000, MOST_SENDS = BACKLOG + PATIENCE_SECONDS * 100 };
    static MPI_Request requests[MOST_SENDS];
    int sent = 0;
    await_turn();
    while (sent < BACKLOG)
        MPI_Isend(NULL, 0, MPI_INT, 0, DATA, MPI_COMM_WORLD, &requests[sent++]);
    MPI_Recv(NULL, 0, MPI_INT, 0, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    give_turn();
    do {
        CHECK(sent < MOST_SENDS);
        MPI_Isend(NULL, 0, MPI_INT, 0, DATA, MPI_COMM_WORLD, &requests[sent++]);
    } while (!gets_turn_within((struct timespec){.tv_nsec = 10000000}));
    MPI_Waitall(sent, requests, MPI_STATUSES_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 0, LAST, MPI_COMM_WORLD);
}

static void an_answer_that_found_the_ring_full_leaves_with_a_later_send(void)
{
    if (rank == 1) {
        answer_behind_a_backlog_then_only_send();
        return;
    }
    MPI_Request request;
    MPI_Status status;
    MPI_Issend(NULL, 0, MPI_INT, 1, DATA, MPI_COMM_WORLD, &request);
    give_turn();
    await_turn();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    give_turn();
    do
        MPI_Recv(NULL, 0, MPI_INT, 1, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    while (status.MPI_TAG != LAST);
}

/* The sender keeps sending, so the job never stalls, which would make the receiver look further. */
static void a_parked_message_is_fetched_from_behind_one_that_is_too_large(void)
{
    enum { BEYOND_POOL = 40 << 20 };
    static char bulk[BEYOND_POOL];
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, LAST, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(bulk, BEYOND_POOL, MPI_BYTE, 0, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(words, LARGE, MPI_INT, 0, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Request large, medium;
    MPI_Isend(bulk, BEYOND_POOL, MPI_BYTE, 1, DATA, MPI_COMM_WORLD, &large);
    MPI_Isend(words, LARGE, MPI_INT, 1, DATA, MPI_COMM_WORLD, &medium);
    for (int is_done = 0, tries = 0; !is_done; tries++) {
        CHECK(tries < PATIENCE_SECONDS * 100);
        usleep(10000);
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, DATA, NULL, 0, MPI_INT, 0, DATA, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Test(&medium, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Send(NULL, 0, MPI_INT, 1, LAST, MPI_COMM_WORLD);
    MPI_Wait(&large, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    sigemptyset(&turn);
    sigaddset(&turn, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &turn, NULL);
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    the_first_synchronous_send_ends_once_it_is_received();
    if (!getenv("KEEL_UNEXPECTED_BYTES"))
        a_parked_message_is_fetched_from_behind_one_that_is_too_large();
    if (!getenv("KEEL_TRANSPORTS")) /* on a network, it takes a poll to learn of room */
        an_answer_that_found_the_ring_full_leaves_with_a_later_send();
    a_rank_that_only_sends_gets_its_credit_back();
    a_rank_that_frees_every_send_makes_progress();
    MPI_Finalize();
}
