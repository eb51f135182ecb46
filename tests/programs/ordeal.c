/* ordeal EPISODES - runs random collectives and constructors until a rank is killed or revokes, shrinks, and
 * starts again. Every call must end, with a class of fault tolerance or with the right result. In the end
 * two ranks that were spared must have all their shared memory back. Run it with --survive and a SEED. */
#include <mpi-ext.h>
#include <signal.h>
#include <time.h>

#include "support/drill.h"

enum { MOST_MADE = 3, LATEST_STRIKE = 100, LONGEST_FUSE_NANOSECONDS = 500000, CALLS_BEFORE_DIRECT = 32 };

/* The communicators that one step has made from `parent`. */
struct brood {
    MPI_Comm parent;
    MPI_Comm made[MOST_MADE];
    struct random dice;
};

static int run_drill(MPI_Comm comm, struct random dice)
{
    struct drill drill = drill_choose(comm, dice);
    return drill_run(&drill);
}

/* A constructor may succeed at some ranks only. Past the barrier, all have something to revoke. */
static int confirm(const struct brood *brood, int code, MPI_Comm made)
{
    CHECK_EQUAL(made == MPI_COMM_NULL, code != MPI_SUCCESS);
    return code ? code : MPI_Barrier(brood->parent);
}

static int by_idup(struct brood *brood)
{
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_EQUAL(MPI_Comm_idup(brood->parent, &brood->made[0], &request), MPI_SUCCESS);
    int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (code)
        CHECK_EQUAL(MPI_Comm_free(&brood->made[0]), MPI_SUCCESS);
    return code;
}

static int by_group(struct brood *brood, bool involves_all)
{
    MPI_Group whole = MPI_GROUP_NULL;
    MPI_Group half = MPI_GROUP_NULL;
    int range[1][3] = {{rank_in(brood->parent) % 2, size_of(brood->parent) - 1, 2}};
    MPI_Comm_group(brood->parent, &whole);
    MPI_Group_range_incl(whole, 1, range, &half);
    int code = involves_all ? MPI_Comm_create(brood->parent, half, &brood->made[0])
                            : MPI_Comm_create_group(brood->parent, half, 0, &brood->made[0]);
    MPI_Group_free(&half);
    MPI_Group_free(&whole);
    return code;
}

static int construct(struct brood *brood, int way)
{
    int rank = rank_in(brood->parent);
    int code = MPI_SUCCESS;
    switch (way) {
    case 0:
        return MPI_Comm_dup(brood->parent, &brood->made[0]);
    case 1:
        return by_idup(brood);
    case 2:
        return MPI_Comm_split_type(brood->parent, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL,
                                   &brood->made[0]);
    case 3:
        return by_group(brood, true);
    case 4:
        /* A rank that gave up a step earlier has revoked nothing, and would never come. */
        code = MPI_Barrier(brood->parent);
        return code ? code : by_group(brood, false);
    default:
        return MPI_Comm_split(brood->parent, rank % 2, rank, &brood->made[0]);
    }
}

/* Joins the even ranks and the odd ones, which are in made[0], and merges them. */
static int rejoin(struct brood *brood)
{
    int rank = rank_in(brood->parent);
    int size = size_of(brood->parent);
    int code = MPI_Intercomm_create(brood->made[0], 0, brood->parent, 1 - rank % 2, 0, &brood->made[1]);
    code = confirm(brood, code, brood->made[1]);
    int one = 1;
    int others = 0;
    if (code || (code = MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, brood->made[1])))
        return code;
    CHECK_EQUAL(others, (size + rank % 2) / 2);
    code = MPI_Intercomm_merge(brood->made[1], rank % 2, &brood->made[2]);
    code = confirm(brood, code, brood->made[2]);
    if (code)
        return code;
    CHECK_EQUAL(rank_in(brood->made[2]), rank / 2 + rank % 2 * others);
    return run_drill(brood->made[2], brood->dice);
}

static int run_constructor(MPI_Comm parent, struct random dice)
{
    enum { WAYS = 7 };
    int way = random_below(&dice, WAYS);
    struct brood brood = {parent, {MPI_COMM_NULL, MPI_COMM_NULL, MPI_COMM_NULL}, dice};
    int code = construct(&brood, way);
    code = confirm(&brood, code, brood.made[0]);
    if (!code)
        code = way == WAYS - 1 ? rejoin(&brood) : run_drill(brood.made[0], dice);
    if (code)
        MPIX_Comm_revoke(parent);
    for (int i = 0; i < MOST_MADE && brood.made[i] != MPI_COMM_NULL; i++) {
        if (code)
            MPIX_Comm_revoke(brood.made[i]);
        CHECK_EQUAL(MPI_Comm_free(&brood.made[i]), MPI_SUCCESS);
    }
    return code;
}

static void light_fuse(long nanoseconds)
{
    timer_t timer = NULL;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL), 0);
}

/* `victim` is a rank of the world, or -1 to have somebody revoke. */
static void run_episode(MPI_Comm comm, struct random dice, int victim)
{
    int revoker = random_below(&dice, size_of(comm));
    int fuse = random_between(&dice, 1, LONGEST_FUSE_NANOSECONDS);
    int strike = random_below(&dice, LATEST_STRIKE);
    /* Some strikes come just as the direct path is being set up. */
    bool only_barriers = random_below(&dice, 4) == 0;
    if (only_barriers)
        strike = CALLS_BEFORE_DIRECT - 1;

    int code = MPI_SUCCESS;
    for (int step = 0; code == MPI_SUCCESS; step++) {
        if (step == strike && victim == rank_in(MPI_COMM_WORLD))
            light_fuse(only_barriers ? fuse / 10 + 1 : fuse);
        if (step == strike && victim < 0 && revoker == rank_in(comm))
            MPIX_Comm_revoke(comm);
        struct random own_dice = {random_next(&dice)};
        if (only_barriers)
            code = MPI_Barrier(comm);
        else if (random_below(&dice, 8) == 0)
            code = run_constructor(comm, own_dice);
        else
            code = run_drill(comm, own_dice);
    }
    if (class_of(code) != MPIX_ERR_REVOKED)
        CHECK_CLASS(code, MPIX_ERR_PROC_FAILED);
}

/* The two paths word a disagreement on sizes differently. */
static bool has_gone_direct(MPI_Comm pair)
{
    for (int i = 0; i < CALLS_BEFORE_DIRECT; i++)
        CHECK_EQUAL(MPI_Barrier(pair), MPI_SUCCESS);
    int values[2] = {0};
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    int code = MPI_Allreduce(MPI_IN_PLACE, values, 1 + rank_in(pair), MPI_INT, MPI_SUM, pair);
    CHECK_CLASS(code, MPI_ERR_TRUNCATE);
    MPI_Error_string(code, text, &length);
    return strstr(text, " bytes, rank ") != NULL;
}

/* How many direct paths the two ranks have the memory for. */
static int measure_commons(MPI_Comm pair)
{
    enum { MORE_THAN_FIT = 32 };
    MPI_Comm copies[MORE_THAN_FIT];
    int count = 0;
    for (int i = 0; i < MORE_THAN_FIT; i++) {
        CHECK_EQUAL(MPI_Comm_dup(pair, &copies[i]), MPI_SUCCESS);
        count += has_gone_direct(copies[i]);
    }
    for (int i = 0; i < MORE_THAN_FIT; i++)
        MPI_Comm_free(&copies[i]);
    return count;
}

static void shrink(MPI_Comm *comm)
{
    MPI_Comm survivors = MPI_COMM_NULL;
    CHECK_EQUAL(MPIX_Comm_shrink(*comm, &survivors), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Comm_free(comm), MPI_SUCCESS);
    *comm = survivors;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK_EQUAL(argc, 2);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    struct random dice = {test_seed()};
    int episodes = (int)strtol(argv[1], NULL, 10);
    int size = size_of(MPI_COMM_WORLD);
    int first_spared = random_below(&dice, size);
    int place = (rank_in(MPI_COMM_WORLD) + size - first_spared) % size;

    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    CHECK_EQUAL(MPI_Comm_split(MPI_COMM_WORLD, place < 2 ? 0 : MPI_UNDEFINED, place, &pair), MPI_SUCCESS);
    int room = place < 2 ? measure_commons(pair) : 0;
    CHECK_EQUAL(MPIX_Comm_shrink(MPI_COMM_WORLD, &comm), MPI_SUCCESS);

    int next_victim = 2;
    for (int episode = 0; episode < episodes; episode++) {
        bool kills = random_below(&dice, episodes - episode) < size - next_victim;
        int victim = kills ? (first_spared + next_victim++) % size : -1;
        run_episode(comm, (struct random){random_next(&dice)}, victim);
        shrink(&comm);
    }
    shrink(&comm); /* so that all have freed the last episode's communicator */
    if (place < 2)
        CHECK_EQUAL(measure_commons(pair), room);
    if (place == 0)
        printf("%d left, with room for %d direct paths\n", size_of(comm), room);
    return MPI_Finalize();
}
