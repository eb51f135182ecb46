/* Timers kill all ranks but two, at any instruction, and the sum that they all work on still comes out right.
 *
 * The next in line sets its timer on meeting an error, and so dies while the others recover.
 *
 * Run: -n 16 --survive
 */
#include <time.h>

#include "support/deaths.h"
#include "support/members.h"

enum { SURVIVORS = 2, TERMS = 1000, LEAST_STEPS = 40, WIDEST = 20000, LONGEST_FUSE_MICROSECONDS = 3000 };

static struct random own_chance;

static void light_fuse(void)
{
    static bool is_lit;
    if (is_lit)
        return;
    is_lit = true;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec fuse = {.it_value.tv_nsec =
                                  1000L * random_between(&own_chance, 1, LONGEST_FUSE_MICROSECONDS)};
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &fuse, NULL), 0);
}

static bool went_well(int code)
{
    int class = class_of(code);
    CHECK(class == MPI_SUCCESS || class == MPIX_ERR_PROC_FAILED || class == MPIX_ERR_REVOKED);
    return class == MPI_SUCCESS;
}

/* The members share out 1 + 2 + ... + TERMS, times the step, and add it up in vectors of changing length. */
static bool add_up(MPI_Comm comm, long step, long *sum)
{
    static long shares[WIDEST], sums[WIDEST], passed[WIDEST];
    int rank = rank_in(comm);
    int size = size_of(comm);
    int width = step % 3 ? 1 + (int)(step % 50) : WIDEST;
    long share = 0;
    for (int term = 1 + rank; term <= TERMS; term += size)
        share += step * term;
    for (int i = 0; i < width; i++)
        shares[i] = share + (rank == 0 ? i : 0);

    if (!went_well(MPI_Sendrecv(shares, width, MPI_LONG, (rank + 1) % size, 0, passed, width, MPI_LONG,
                                (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE)))
        return false;
    if (!went_well(MPI_Allreduce(passed, sums, width, MPI_LONG, MPI_SUM, comm)))
        return false;
    for (int i = 0; i < width; i++)
        CHECK_EQUAL(sums[i], step * TERMS * (TERMS + 1) / 2 + i);
    *sum = sums[0];
    return true;
}

static void shrink(MPI_Comm *comm)
{
    MPI_Comm shrunk = MPI_COMM_NULL;
    CHECK_CLASS(MPIX_Comm_shrink(*comm, &shrunk), MPI_SUCCESS);
    MPI_Comm_free(comm);
    *comm = shrunk;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int rank = rank_in(MPI_COMM_WORLD);
    struct members order = members_shuffled(&(struct random){test_seed()}, size_of(MPI_COMM_WORLD));
    int turn = members_find(&order, rank); /* the highest dies first */
    own_chance.state = test_seed() * MOST_MEMBERS + rank;

    MPI_Comm comm = MPI_COMM_NULL;
    MPIX_Comm_shrink(MPI_COMM_WORLD, &comm);
    long steps = 0;
    long total = 0;
    while (size_of(comm) > SURVIVORS || steps < LEAST_STEPS) {
        bool is_victim = turn >= SURVIVORS;
        if (is_victim && turn >= size_of(comm) - 1)
            light_fuse();
        long sum = 0;
        int is_good = add_up(comm, steps + 1, &sum);
        if (!is_good)
            MPIX_Comm_revoke(comm);
        if (!is_good && is_victim && turn >= size_of(comm) - 2)
            light_fuse();
        if (went_well(MPIX_Comm_agree(comm, &is_good)) && is_good) {
            total += sum;
            steps++;
        } else {
            shrink(&comm);
        }
    }
    CHECK(turn < SURVIVORS);
    CHECK_EQUAL(total, steps * (steps + 1) / 2 * TERMS * (TERMS + 1) / 2);
    MPI_Comm_free(&comm);
    check_survivors(SURVIVORS);
    MPI_Finalize();
}
