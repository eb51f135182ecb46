/* epochs.c - the life of a window, with an epoch of each kind.
 *
 * A window cannot be revoked, so a rank goes through all its epochs whatever errors it meets.
 */
#include <string.h>

#include "kills/work.h"

/* The parts of each member's memory. */
enum part { FENCED, POSTED, LOCKED, SUMMED, PARTS };

struct life {
    MPI_Win win;
    MPI_Group group;
    int rank, size;
    int count; /* of words in a part */
    unsigned *memory, *scratch;
    struct random dice;
};

static MPI_Aint offset_of(const struct life *life, enum part part)
{
    return (MPI_Aint)part * life->count;
}

static int neighbour(const struct life *life, int distance)
{
    return (life->rank + life->size + distance) % life->size;
}

static int put(struct life *life, int target, enum part part, unsigned factor)
{
    for (int i = 0; i < life->count; i++)
        life->scratch[i] = factor * (i + 1);
    return MPI_Put(life->scratch, life->count, MPI_UNSIGNED, target, offset_of(life, part), life->count,
                   MPI_UNSIGNED, life->win);
}

static void check_words(const struct life *life, const unsigned *words, unsigned factor)
{
    int right = 0;
    while (right < life->count && words[right] == factor * (right + 1))
        right++;
    CHECK_EQUAL(right, life->count);
}

static int by_fence(struct life *life)
{
    int code = put(life, neighbour(life, 1), FENCED, life->rank + 1);
    code = first_error(code, MPI_Win_fence(MPI_MODE_NOSUCCEED, life->win));
    if (code == MPI_SUCCESS)
        check_words(life, life->memory + offset_of(life, FENCED), neighbour(life, -1) + 1);
    return code;
}

static int by_notices(struct life *life)
{
    MPI_Group origin = MPI_GROUP_NULL, target = MPI_GROUP_NULL;
    MPI_Group_incl(life->group, 1, (int[]){neighbour(life, -1)}, &origin);
    MPI_Group_incl(life->group, 1, (int[]){neighbour(life, 1)}, &target);
    CHECK_EQUAL(MPI_Win_post(origin, 0, life->win), MPI_SUCCESS);
    int code = MPI_Win_start(target, 0, life->win);
    code = first_error(code, put(life, neighbour(life, 1), POSTED, life->rank + 1));
    code = first_error(code, MPI_Win_complete(life->win));
    int exposure = MPI_Win_wait(life->win);
    if (exposure == MPI_SUCCESS)
        check_words(life, life->memory + offset_of(life, POSTED), neighbour(life, -1) + 1);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    return first_error(code, exposure);
}

/* Whoever gets the lock must find the whole of one writer's words. */
static int by_lock(struct life *life)
{
    int target = random_below(&life->dice, life->size);
    int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, life->win);
    if (code != MPI_SUCCESS)
        return code;
    code = MPI_Get(life->scratch, life->count, MPI_UNSIGNED, target, offset_of(life, LOCKED), life->count,
                   MPI_UNSIGNED, life->win);
    code = first_error(code, MPI_Win_flush(target, life->win));
    if (code == MPI_SUCCESS) {
        check_words(life, life->scratch, life->scratch[0]);
        code = put(life, target, LOCKED, life->scratch[0] + 1);
    }
    return first_error(code, MPI_Win_unlock(target, life->win));
}

/* Every rank adds 1 to each word, once. */
static int by_atomics(struct life *life)
{
    int target = random_below(&life->dice, life->size);
    int code = MPI_Win_lock_all(0, life->win);
    if (code != MPI_SUCCESS)
        return code;
    for (int i = 0; i < life->count; i++)
        life->scratch[i] = 1;
    unsigned last = 0;
    code = MPI_Accumulate(life->scratch, life->count, MPI_UNSIGNED, target, offset_of(life, SUMMED),
                          life->count, MPI_UNSIGNED, MPI_SUM, life->win);
    code =
        first_error(code, MPI_Fetch_and_op(NULL, &last, MPI_UNSIGNED, target,
                                           offset_of(life, SUMMED) + life->count - 1, MPI_NO_OP, life->win));
    code = first_error(code, MPI_Win_flush(target, life->win));
    if (code == MPI_SUCCESS)
        CHECK(last >= 1 && last <= (unsigned)life->size);
    return first_error(code, MPI_Win_unlock_all(life->win));
}

static int run_epochs(struct life *life)
{
    memset(life->memory, 0, sizeof(unsigned) * offset_of(life, PARTS));
    work_pass_point();
    int code = MPI_Win_fence(0, life->win);
    bool are_all_zeroed = code == MPI_SUCCESS;
    work_pass_point();
    code = first_error(code, are_all_zeroed ? by_fence(life) : MPI_Win_fence(MPI_MODE_NOSUCCEED, life->win));
    work_pass_point();
    code = first_error(code, by_notices(life));
    if (!are_all_zeroed)
        return code;
    work_pass_point();
    code = first_error(code, by_lock(life));
    work_pass_point();
    return first_error(code, by_atomics(life));
}

int work_epochs(MPI_Comm comm, struct random dice)
{
    static const int most_counts[] = {4, 500, 20000};
    struct life life = {.rank = rank_in(comm), .size = size_of(comm)};
    life.count = 1 + random_below(&dice, most_counts[random_below(&dice, 3)]);
    MPI_Aint bytes = (MPI_Aint)sizeof(unsigned) * offset_of(&life, PARTS);
    unsigned *own_memory = random_below(&dice, 2) ? malloc(bytes) : NULL;
    life.dice = dice;
    life.memory = own_memory;

    /* This may fail at some ranks only, and they then never ask for the window. */
    work_pass_point();
    int code = MPI_Barrier(comm);
    work_pass_point();
    if (code == MPI_SUCCESS && own_memory)
        code = MPI_Win_create(own_memory, bytes, sizeof(unsigned), MPI_INFO_NULL, comm, &life.win);
    else if (code == MPI_SUCCESS)
        code =
            MPI_Win_allocate(bytes, sizeof(unsigned), MPI_INFO_NULL, comm, (void *)&life.memory, &life.win);
    if (code == MPI_SUCCESS) {
        MPI_Win_set_errhandler(life.win, work_errhandler);
        MPI_Win_get_group(life.win, &life.group);
        life.scratch = malloc(sizeof(unsigned) * life.count);
        code = run_epochs(&life);
        work_pass_point();
        code = first_error(code, MPI_Win_free(&life.win));
        CHECK(life.win == MPI_WIN_NULL);
        MPI_Group_free(&life.group);
        free(life.scratch);
    }
    free(own_memory);
    return code;
}
