/* What windows do about a dead member. In each case the highest rank that is left dies.
 *
 * Run: -n 8 --survive
 * Run: -n 8 --survive KEEL_LARGE_COPY=pipeline
 */
#include "support/deaths.h"
#include "support/windows.h"

enum { BYTES = 100000 };

static MPI_Comm comm;
static struct window window;
static int rank, victim;

static void let_victim_die(void)
{
    meet(comm);
    die_if(rank == victim);
}

static void a_dead_writer_fails_those_who_wait_for_its_lock(void)
{
    if (rank == victim)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
    let_victim_die();
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_unlock(1, window.win), MPI_SUCCESS);
}

static void a_dead_reader_fails_only_writers(void)
{
    if (rank == victim)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
    let_victim_die();
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_unlock(0, window.win), MPI_SUCCESS);
}

static void operations_on_the_dead_fail_and_others_go_on(void)
{
    static char data[BYTES];
    int one = 1, total = 0, code = MPI_SUCCESS;
    MPI_Win_lock_all(0, window.win);
    let_victim_die();
    for (int round = 0; code == MPI_SUCCESS; round++) {
        int bytes = round % 2 ? BYTES : 8;
        code = MPI_Get(data, bytes, MPI_BYTE, victim, window.start[victim], bytes, MPI_BYTE, window.win);
        code = code == MPI_SUCCESS ? MPI_Win_flush(victim, window.win) : code;
    }
    CHECK_CLASS(code, MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Accumulate(&one, 1, MPI_INT, 0, window.start[0], 1, MPI_INT, MPI_SUM, window.win),
                MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_flush(0, window.win), MPI_SUCCESS);
    meet(comm);
    MPI_Fetch_and_op(NULL, &total, MPI_INT, 0, window.start[0], MPI_NO_OP, window.win);
    MPI_Win_unlock_all(window.win);
    CHECK_EQUAL(total, victim);
}

static void a_fence_fails(void)
{
    let_victim_die();
    CHECK_CLASS(MPI_Win_fence(0, window.win), MPIX_ERR_PROC_FAILED);
    MPI_Win other = MPI_WIN_NULL;
    CHECK_CLASS(MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, &(void *){NULL}, &other), MPIX_ERR_PROC_FAILED);
}

static void start_and_wait_fail(void)
{
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Win_get_group(window.win, &all);
    let_victim_die();
    CHECK_CLASS(MPI_Win_post(all, 0, window.win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_start(all, 0, window.win), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Win_complete(window.win), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Win_wait(window.win), MPIX_ERR_PROC_FAILED);
    MPI_Group_free(&all);
}

/* Rank 0 gives up at once, as if its last collective had failed. The others' call must not take its vote. */
static void a_window_that_a_survivor_never_asks_for_fails_at_the_others(bool by_death)
{
    MPI_Comm doomed = MPI_COMM_NULL;
    MPI_Win win = MPI_WIN_NULL;
    MPIX_Comm_shrink(comm, &doomed);
    die_if(by_death && rank == size_of(comm) - 1);
    if (rank == 0 && !by_death)
        MPIX_Comm_revoke(doomed);
    if (rank != 0)
        CHECK_CLASS(MPI_Win_allocate(8, 1, MPI_INFO_NULL, doomed, &(void *){NULL}, &win),
                    by_death ? MPIX_ERR_PROC_FAILED : MPIX_ERR_REVOKED);
    int flag = 5;
    MPIX_Comm_agree(doomed, &flag);
    CHECK_EQUAL(flag, 5);
    MPI_Comm_free(&comm);
    MPIX_Comm_shrink(doomed, &comm);
    MPI_Comm_free(&doomed);
}

int main(void)
{
    static void (*const cases[])(void) = {
        a_dead_writer_fails_those_who_wait_for_its_lock,
        a_dead_reader_fails_only_writers,
        operations_on_the_dead_fail_and_others_go_on,
        a_fence_fails,
        start_and_wait_fail,
    };
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    rank = rank_in(comm);
    a_window_that_a_survivor_never_asks_for_fails_at_the_others(false);
    a_window_that_a_survivor_never_asks_for_fails_at_the_others(true);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        victim = size_of(comm) - 1;
        window = open_window(OVER_EITHER, BYTES, comm);
        MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
        cases[i]();
        int class = class_of(close_window(&window));
        CHECK(class == MPI_SUCCESS || class == MPIX_ERR_PROC_FAILED);
        MPI_Comm old = comm;
        MPIX_Comm_shrink(old, &comm);
        MPI_Comm_free(&old);
    }
    MPI_Comm_free(&comm);
    check_survivors(victim);
    MPI_Finalize();
    return 0;
}
