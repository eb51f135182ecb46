/* Random chains of group operations give what plain arrays give, and bad ranks are refused.
 *
 * Run: -n 1
 * Run: -n 13
 */
#include "support/members.h"

enum { POOL = 6, ROUNDS = 1500 };

struct pair {
    MPI_Group group;
    struct members members;
};

static void add_filtered(struct members *result, const struct members *from, const struct members *other,
                         bool keeps_common)
{
    for (int rank = 0; rank < from->size; rank++) {
        if ((members_find(other, from->process[rank]) != MPI_UNDEFINED) == keeps_common)
            members_add(result, from->process[rank]);
    }
}

static struct pair combined(struct random *random, const struct pair *a, const struct pair *b)
{
    struct pair result = {0};
    switch (random_below(random, 4)) {
    case 0:
        MPI_Group_intersection(a->group, b->group, &result.group);
        add_filtered(&result.members, &a->members, &b->members, true);
        break;
    case 1:
        MPI_Group_difference(a->group, b->group, &result.group);
        add_filtered(&result.members, &a->members, &b->members, false);
        break;
    default:
        MPI_Group_union(a->group, b->group, &result.group);
        result.members = a->members;
        add_filtered(&result.members, &b->members, &a->members, false);
    }
    return result;
}

static struct members subset(const struct members *from, const struct members *ranks, bool includes)
{
    struct members named = {0};
    struct members others = {0};
    for (int i = 0; i < ranks->size; i++)
        members_add(&named, from->process[ranks->process[i]]);
    add_filtered(&others, from, &named, false);
    return includes ? named : others;
}

static struct pair by_ranks(struct random *random, const struct pair *from)
{
    struct members ranks = members_shuffled(random, from->members.size);
    ranks.size = random_between(random, 0, ranks.size);
    bool includes = random_below(random, 2);
    struct pair result = {.members = subset(&from->members, &ranks, includes)};
    (includes ? MPI_Group_incl : MPI_Group_excl)(from->group, ranks.size, ranks.process, &result.group);
    return result;
}

/* Adds the range's ranks, unless one of them is there already. */
static bool expand(const int range[3], struct members *ranks)
{
    struct members more = *ranks;
    for (int step = 0; step <= (range[1] - range[0]) / range[2]; step++) {
        int rank = range[0] + step * range[2];
        if (members_find(ranks, rank) != MPI_UNDEFINED)
            return false;
        members_add(&more, rank);
    }
    *ranks = more;
    return true;
}

static struct pair by_ranges(struct random *random, const struct pair *from)
{
    int ranges[4][3];
    int count = 0;
    struct members ranks = {0};
    for (int tries = 0; tries < 4 && from->members.size > 0; tries++) {
        int *range = ranges[count];
        range[0] = random_below(random, from->members.size);
        range[1] = random_below(random, from->members.size);
        range[2] = random_between(random, 1, 3) * (range[0] <= range[1] ? 1 : -1);
        count += expand(range, &ranks);
    }
    bool includes = random_below(random, 2);
    struct pair result = {.members = subset(&from->members, &ranks, includes)};
    (includes ? MPI_Group_range_incl : MPI_Group_range_excl)(from->group, count, ranges, &result.group);
    return result;
}

static void check_relation(const struct pair *a, const struct pair *b)
{
    int common = 0;
    int in_place = 0;
    for (int rank = 0; rank < a->members.size; rank++) {
        int translated;
        MPI_Group_translate_ranks(a->group, 1, &rank, b->group, &translated);
        CHECK_EQUAL(translated, members_find(&b->members, a->members.process[rank]));
        common += translated != MPI_UNDEFINED;
        in_place += translated == rank;
    }
    int result;
    MPI_Group_compare(a->group, b->group, &result);
    if (common != a->members.size || common != b->members.size)
        CHECK_EQUAL(result, MPI_UNEQUAL);
    else
        CHECK_EQUAL(result, in_place == common ? MPI_IDENT : MPI_SIMILAR);
}

static struct pair derived(struct random *random, const struct pair *a, const struct pair *b)
{
    switch (random_below(random, 5)) {
    case 0:
        return by_ranks(random, a);
    case 1:
        return by_ranges(random, a);
    default:
        return combined(random, a, b);
    }
}

static void operations_agree_with_arrays(void)
{
    struct random random = {test_seed() + rank_in(MPI_COMM_WORLD)};
    struct pair pool[POOL];
    for (int i = 0; i < POOL; i++) {
        pool[i].members = members_shuffled(&random, size_of(MPI_COMM_WORLD));
        pool[i].group = group_of(&pool[i].members);
    }
    for (int round = 0; round < ROUNDS; round++) {
        const struct pair *a = &pool[random_below(&random, POOL)];
        const struct pair *b = &pool[random_below(&random, POOL)];
        struct pair result = derived(&random, a, b);
        check_group(result.group, &result.members);
        CHECK_EQUAL(result.group == MPI_GROUP_EMPTY, result.members.size == 0);
        check_relation(&result, b);

        /* The first stays whole, so that the pool does not dwindle to nothing. */
        struct pair *replaced = &pool[random_between(&random, 1, POOL - 1)];
        MPI_Group_free(&replaced->group);
        CHECK(replaced->group == MPI_GROUP_NULL);
        *replaced = result;
    }
    for (int i = 0; i < POOL; i++)
        MPI_Group_free(&pool[i].group);
}

static void bad_ranks_are_refused(MPI_Group world, int size)
{
    MPI_Group result;
    int translated;
    CHECK_CLASS(MPI_Group_incl(world, 1, &size, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_incl(world, 1, (int[]){-1}, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_incl(world, 2, ((int[]){0, 0}), &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_excl(world, 2, ((int[]){0, 0}), &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_translate_ranks(world, 1, &size, world, &translated), MPI_ERR_RANK);

    int overlapping[][3] = {{0, size - 1, 1}, {size - 1, size - 1, 1}};
    int too_long[][3] = {{0, size, 1}};
    int standing_still[][3] = {{0, 0, 0}};
    int wrong_way[][3] = {{0, 1, -1}};
    CHECK_CLASS(MPI_Group_range_incl(world, 2, overlapping, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_excl(world, 1, too_long, &result), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, standing_still, &result), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_range_incl(world, 1, wrong_way, &result), MPI_ERR_ARG);
}

static void the_null_process_translates_to_itself(MPI_Group world)
{
    int rank = MPI_PROC_NULL;
    int translated = 0;
    CHECK_CLASS(MPI_Group_translate_ranks(world, 1, &rank, MPI_GROUP_EMPTY, &translated), MPI_SUCCESS);
    CHECK_EQUAL(translated, MPI_PROC_NULL);
}

static void freeing_twice_leaves_the_communicator_its_group(void)
{
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_SELF, &group);
    MPI_Group stale = group;
    MPI_Group_free(&group);
    CHECK_CLASS(MPI_Group_free(&stale), MPI_ERR_GROUP);
    check_comm(MPI_COMM_SELF, &(struct members){1, {rank_in(MPI_COMM_WORLD)}}, NULL);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    operations_agree_with_arrays();

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    bad_ranks_are_refused(world, size_of(MPI_COMM_WORLD));
    the_null_process_translates_to_itself(world);
    MPI_Group_free(&world);
    freeing_twice_leaves_the_communicator_its_group();
    MPI_Finalize();
}
