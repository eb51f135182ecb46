/* A rank that is busy outside MPI holds up nothing that could go on without it. The ranks take turns by
 * signals, which make no progress.
 *
 * One node: the signals cannot cross hosts.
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

int main(int argc, char **argv)
{
    sigemptyset(&turn);
    sigaddset(&turn, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &turn, NULL);
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    the_first_synchronous_send_ends_once_it_is_received();
    a_rank_that_only_sends_gets_its_credit_back();
    a_rank_that_frees_every_send_makes_progress();
    MPI_Finalize();
}
