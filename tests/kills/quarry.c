/* quarry SCOREBOARD WORK return|fatal [VICTIM STAGE POINT NANOSECONDS SIGNAL]... - a short job that checks
 * its data, repairs itself after any death, and notes on the scoreboard how far each rank has come.
 *
 * A rank that is named as a VICTIM starts a timer at that POINT of that STAGE, and the timer kills it. For
 * the victim -1, rank 0 gives the assassin its cue there. Every rank prints the outcome of each agreement
 * and shrink, so that the test can compare them.
 */
#include <mpi-ext.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "kills/scoreboard.h"
#include "kills/work.h"
#include "support/drill.h"

enum {
    FIXED_ARGUMENTS = 4,
    WORDS_PER_FUSE = 5,
    THE_ASSASSINS = -1,
    CALLS_BEFORE_DIRECT = 32,
    LONGEST_DRILL = 20000
};

struct work {
    const char *name;
    int (*step)(MPI_Comm comm, struct random dice);
    int steps;   /* which pass 16 points in all */
    int warm_up; /* barriers */
};

MPI_Errhandler work_errhandler;

static struct scoreboard *board;
static int own_rank, points_passed;
static char **fuses;

static int number_of(const char *word)
{
    return (int)strtol(word, NULL, 10);
}

static void light_fuse(long nanoseconds, int signal)
{
    timer_t timer = NULL;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL), 0);
}

void work_pass_point(void)
{
    for (char **fuse = fuses; *fuse; fuse += WORDS_PER_FUSE) {
        if (number_of(fuse[1]) != board->stages[own_rank] || number_of(fuse[2]) != points_passed)
            continue;
        if (number_of(fuse[0]) == own_rank)
            light_fuse(number_of(fuse[3]), number_of(fuse[4]));
        else if (number_of(fuse[0]) == THE_ASSASSINS && own_rank == 0)
            sem_post(&board->cue);
    }
    points_passed++;
}

static void enter(enum stage stage)
{
    board->stages[own_rank] = stage;
    points_passed = 0;
    if (stage != STAGE_WORK && stage != STAGE_RESUMED)
        work_pass_point();
}

static int run_collective(MPI_Comm comm, struct random dice, bool is_direct)
{
    struct drill drill = drill_choose(comm, dice);
    while (drill.count > LONGEST_DRILL || drill.is_blocking != is_direct ||
           (is_direct && drill.kind > DRILL_REDUCE_SCATTER_BLOCK))
        drill = drill_choose(comm, (struct random){random_next(&dice)});
    work_pass_point();
    return drill_run(&drill);
}

static int work_direct(MPI_Comm comm, struct random dice)
{
    return run_collective(comm, dice, true);
}

static int work_scheduled(MPI_Comm comm, struct random dice)
{
    return run_collective(comm, dice, false);
}

static const struct work *find_work(const char *name)
{
    static const struct work works[] = {
        {"short", work_short_messages, 8, 0},   {"long", work_long_messages, 8, 0},
        {"parked", work_parked_messages, 8, 0}, {"direct", work_direct, 16, CALLS_BEFORE_DIRECT},
        {"scheduled", work_scheduled, 16, 0},   {"one-sided", work_epochs, 2, 0},
    };
    for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
        if (strcmp(works[i].name, name) == 0)
            return &works[i];
    }
    errx(2, "there is no work '%s'", name);
}

static int run_round(const struct work *work, MPI_Comm comm, struct random dice)
{
    int code = MPI_SUCCESS;
    for (int i = 0; i < work->warm_up && code == MPI_SUCCESS; i++)
        code = MPI_Barrier(comm);
    for (int i = 0; i < work->steps && code == MPI_SUCCESS; i++)
        code = work->step(comm, (struct random){random_next(&dice)});
    int class = class_of(code);
    if (class != MPI_SUCCESS && class != MPIX_ERR_REVOKED && class != MPIX_ERR_PROC_FAILED_PENDING)
        CHECK_EQUAL(class, MPIX_ERR_PROC_FAILED);
    return code;
}

/* A bit for each rank of the world that is a member. */
static int members_of(MPI_Comm comm)
{
    MPI_Group world = MPI_GROUP_NULL, group = MPI_GROUP_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_group(comm, &group);
    int members = 0;
    for (int rank = 0; rank < size_of(comm); rank++) {
        int in_world = 0;
        MPI_Group_translate_ranks(group, 1, &rank, world, &in_world);
        members |= 1 << in_world;
    }
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return members;
}

static MPI_Comm shrink(MPI_Comm comm, int round)
{
    MPI_Comm survivors = MPI_COMM_NULL;
    CHECK_EQUAL(MPIX_Comm_shrink(comm, &survivors), MPI_SUCCESS);
    printf("%d members %d %d\n", own_rank, round, members_of(survivors));
    return survivors;
}

/* Each rank clears a bit of its own, so the result shows whose flags have counted. */
static bool have_all_succeeded(MPI_Comm comm, int round, int code)
{
    enum { SUCCESS_BIT = 1 << SCOREBOARD_RANKS, ALL_BITS = 2 * SUCCESS_BIT - 1 };
    int own_bits = 1 << own_rank | (code == MPI_SUCCESS ? 0 : SUCCESS_BIT);
    int flag = ALL_BITS & ~own_bits;
    int class = class_of(MPIX_Comm_agree(comm, &flag));
    printf("%d agreed %d %d/%d\n", own_rank, round, flag, class);
    CHECK_EQUAL(flag & own_bits, 0);
    CHECK_EQUAL(class, flag & members_of(comm) || class != MPI_SUCCESS ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS);
    return class == MPI_SUCCESS && flag & SUCCESS_BIT;
}

static void work_until_done(const struct work *work)
{
    struct random dice = {test_seed()};
    MPI_Comm comm = shrink(MPI_COMM_WORLD, 0);
    for (int round = 0;; round++) {
        enter(round == 0 ? STAGE_WORK : STAGE_RESUMED);
        int code = run_round(work, comm, (struct random){random_next(&dice)});
        if (code != MPI_SUCCESS) {
            enter(STAGE_REVOKE);
            MPIX_Comm_revoke(comm);
        }
        enter(STAGE_AGREE);
        if (have_all_succeeded(comm, round, code))
            break;
        enter(STAGE_SHRINK);
        MPI_Comm survivors = shrink(comm, round + 1);
        CHECK(size_of(survivors) < size_of(comm));
        MPI_Comm_free(&comm);
        comm = survivors;
    }
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    const char *rank = getenv("PMI_RANK");
    if (!rank || argc < FIXED_ARGUMENTS || (argc - FIXED_ARGUMENTS) % WORDS_PER_FUSE != 0)
        errx(
            2,
            "usage: keel run quarry SCOREBOARD WORK return|fatal [VICTIM STAGE POINT NANOSECONDS SIGNAL]...");
    int file = -1;
    board = scoreboard_map(argv[1], &file);
    close(file);
    own_rank = number_of(rank);
    CHECK(own_rank < SCOREBOARD_RANKS);
    fuses = argv + FIXED_ARGUMENTS;
    work_errhandler = strcmp(argv[3], "fatal") == 0 ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN;

    enter(STAGE_INIT);
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, work_errhandler);
    work_pass_point();
    work_until_done(find_work(argv[2]));
    enter(STAGE_FINALIZE);
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    printf("%d done 0 0\n", own_rank);
    enter(STAGE_FINISHED);
    return 0;
}
