/* Some ranks die, and the others go on. Usage: mortal HOW FIRST LAST [THEN]
 *
 * Ranks FIRST to LAST are the victims. HOW they die:
 *   kill, segv   of that signal, straight after their own MPI_Init
 *   exit, quit   with status 3 or 0, at the same point
 *   in-turn      as kill, but each only once the one before it is dead
 *   unborn       killed before MPI_Init
 *   parting      killed in MPI_Finalize, so that nobody waits to hear of it
 *   await        they print "waiting" and their pid, and the test kills them
 *
 * Each survivor waits to hear of each death. THEN it passes a message round the ring of survivors, who have
 * not spoken before, and prints "survived"; unless THEN says that
 *   fatal        its receive from the first victim has the default error handler
 *   abort, fail  it calls MPI_Abort with 7, or exits with 5 after MPI_Finalize
 *   deadlock     it receives from the next survivor, which does the same
 *   wildcard     it acknowledges the deaths, and receives from any rank
 *   unrevoked    the first survivor starts to shrink, and the others receive from it
 */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size, first, last;

static bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

static bool is_victim(int which)
{
    return which >= first && which <= last;
}

static void require(bool is_so, const char *what)
{
    if (is_so)
        return;
    fprintf(stderr, "rank %d: it is not so that %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

static void await_death(int victim)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(MPI_Recv(NULL, 0, MPI_INT, victim, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), &class);
    require(class == MPIX_ERR_PROC_FAILED, "a receive from a dead rank fails");
}

static int die_in_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return raise(SIGKILL);
}

static void die(const char *how)
{
    if (is(how, "exit") || is(how, "quit"))
        exit(is(how, "exit") ? 3 : 0);
    if (is(how, "in-turn") && rank > first)
        await_death(rank - 1);
    if (is(how, "parting")) {
        int key = 0;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, die_in_finalize, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        MPI_Finalize();
    }
    if (is(how, "await")) {
        printf("waiting %d\n", getpid());
        pause();
    }
    raise(is(how, "segv") ? SIGSEGV : SIGKILL);
}

static int neighbour(int step)
{
    int other = rank;
    do
        other = (other + step + size) % size;
    while (is_victim(other));
    return other;
}

static void pass_round_ring(void)
{
    int heard = -1;
    int code = MPI_Sendrecv(&rank, 1, MPI_INT, neighbour(1), 1, &heard, 1, MPI_INT, neighbour(-1), 1,
                            MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(code == MPI_SUCCESS && heard == neighbour(-1), "survivors reach each other");
}

/* The classic mistake of recovery: nobody tells the others to stop what they are doing. */
static void shrink_without_revoking(void)
{
    int leader = first > 0 ? 0 : last + 1;
    MPI_Comm survivors = MPI_COMM_NULL;
    if (rank == leader)
        MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors);
    else
        MPI_Recv(NULL, 0, MPI_INT, leader, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    const char *then = argc > 4 ? argv[4] : "";
    first = (int)strtol(argv[2], NULL, 10);
    last = (int)strtol(argv[3], NULL, 10);
    if (is(how, "unborn") && is_victim((int)strtol(getenv("PMI_RANK") ?: "", NULL, 10)))
        raise(SIGKILL);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (is_victim(rank))
        die(how);

    for (int victim = first; victim <= last && !is(how, "parting"); victim++)
        await_death(victim);
    if (is(then, "fatal")) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
        await_death(first);
    }
    if (is(then, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (is(then, "deadlock"))
        MPI_Recv(NULL, 0, MPI_INT, neighbour(1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (is(then, "wildcard")) {
        int acknowledged = 0;
        MPIX_Comm_ack_failed(MPI_COMM_WORLD, size, &acknowledged);
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (is(then, "unrevoked"))
        shrink_without_revoking();
    pass_round_ring();
    puts("survived");
    require(MPI_Finalize() == MPI_SUCCESS, "MPI_Finalize succeeds");
    return is(then, "fail") ? 5 : 0;
}
