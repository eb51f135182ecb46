/* Intercommunicators between random groups, and what is made of them, against plain arrays.
 *
 * Run: -n 2
 * Run: -n 7
 */
#include "support/members.h"

enum { ROUNDS = 20 };

static int me;

/* An intercommunicator as this rank sees it. */
struct bridge {
    MPI_Comm comm;
    struct members local, remote;
    bool is_left; /* true in one of the groups */
};

static struct bridge random_bridge(struct random *random)
{
    int size = size_of(MPI_COMM_WORLD);
    CHECK(size >= 2);
    struct members order = members_shuffled(random, size);
    int cut = random_between(random, 1, size - 1);
    struct members sides[2] = {members_slice(&order, 0, cut), members_slice(&order, cut, size)};
    int leaders[2];
    leaders[0] = random_below(random, cut);
    leaders[1] = random_below(random, size - cut);
    int side = members_find(&order, me) >= cut;

    struct bridge bridge = {.local = sides[side], .remote = sides[!side], .is_left = side == 0};
    MPI_Comm local = comm_of(&bridge.local);
    bool leads = rank_in(local) == leaders[side];
    MPI_Comm peer = leads ? MPI_COMM_WORLD : MPI_COMM_NULL;
    int remote_leader = leads ? bridge.remote.process[leaders[!side]] : -77;
    MPI_Intercomm_create(local, leaders[side], peer, remote_leader, 3, &bridge.comm);
    MPI_Comm_free(&local);
    return bridge;
}

static void check_and_free(MPI_Comm comm, const struct members *local, const struct members *remote)
{
    CHECK_EQUAL(comm == MPI_COMM_NULL, members_find(local, me) == MPI_UNDEFINED || remote->size == 0);
    if (comm == MPI_COMM_NULL)
        return;
    check_comm(comm, local, remote);
    MPI_Comm_free(&comm);
}

static void duplicates_join_the_same_groups(const struct bridge *bridge)
{
    MPI_Comm early, late;
    MPI_Request request;
    MPI_Comm_idup(bridge->comm, &early, &request);
    MPI_Comm_dup(bridge->comm, &late);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(comparison_of(early, late), MPI_CONGRUENT);
    CHECK_EQUAL(comparison_of(early, MPI_COMM_WORLD), MPI_UNEQUAL);
    check_and_free(early, &bridge->local, &bridge->remote);
    check_and_free(late, &bridge->local, &bridge->remote);
}

static void a_split_joins_equal_colors(struct random *random, const struct bridge *bridge)
{
    int colors[MOST_MEMBERS], keys[MOST_MEMBERS];
    for (int process = 0; process < MOST_MEMBERS; process++) {
        colors[process] = random_below(random, 6) ? random_below(random, 2) : MPI_UNDEFINED;
        keys[process] = random_between(random, -1, 1);
    }
    MPI_Comm part;
    MPI_Comm_split(bridge->comm, colors[me], keys[me], &part);
    if (colors[me] == MPI_UNDEFINED) {
        CHECK(part == MPI_COMM_NULL);
        return;
    }
    struct members local = members_split(&bridge->local, colors, keys, colors[me]);
    struct members remote = members_split(&bridge->remote, colors, keys, colors[me]);
    check_and_free(part, &local, &remote);
}

static void creation_joins_the_chosen_groups(struct random *random, const struct bridge *bridge)
{
    int is_chosen[MOST_MEMBERS], keys[MOST_MEMBERS];
    for (int process = 0; process < MOST_MEMBERS; process++) {
        is_chosen[process] = random_below(random, 4) > 0;
        keys[process] = random_below(random, 100);
    }
    struct members local = members_split(&bridge->local, is_chosen, keys, true);
    struct members remote = members_split(&bridge->remote, is_chosen, keys, true);
    MPI_Group group = group_of(&local);
    MPI_Comm part;
    MPI_Comm_create(bridge->comm, group, &part);
    MPI_Group_free(&group);
    check_and_free(part, &local, &remote);
}

static void check_merged(MPI_Comm merged, const struct bridge *bridge, bool is_first)
{
    struct members wanted = is_first ? bridge->local : bridge->remote;
    const struct members *rest = is_first ? &bridge->remote : &bridge->local;
    for (int rank = 0; rank < rest->size; rank++)
        members_add(&wanted, rest->process[rank]);
    check_comm(merged, &wanted, NULL);
    MPI_Comm_free(&merged);
}

static void merging_puts_the_high_group_last(const struct bridge *bridge)
{
    MPI_Comm merged;
    MPI_Intercomm_merge(bridge->comm, bridge->is_left, &merged);
    check_merged(merged, bridge, !bridge->is_left);

    /* With equal flags, which need not be the same number, either order will do. */
    MPI_Intercomm_merge(bridge->comm, bridge->is_left ? 1 : 2, &merged);
    check_merged(merged, bridge, rank_in(merged) == rank_in(bridge->comm));
}

static void a_leader_s_mistake_reaches_its_whole_group(void)
{
    MPI_Comm inter;
    int size = size_of(MPI_COMM_WORLD);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_NULL, 0, 0, &inter), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, size, 0, &inter), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 1, 0, &inter), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(MPI_COMM_WORLD, size, MPI_COMM_WORLD, 1, 0, &inter), MPI_ERR_RANK);
}

static void the_wrong_kind_of_communicator_is_refused(struct random *random)
{
    MPI_Comm comm;
    MPI_Group group;
    int size;
    CHECK_CLASS(MPI_Comm_remote_size(MPI_COMM_WORLD, &size), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_remote_group(MPI_COMM_WORLD, &group), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_merge(MPI_COMM_WORLD, 0, &comm), MPI_ERR_COMM);

    struct bridge bridge = random_bridge(random);
    CHECK_CLASS(MPI_Comm_create_group(bridge.comm, MPI_GROUP_EMPTY, 0, &comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_create(bridge.comm, 0, MPI_COMM_WORLD, 0, 0, &comm), MPI_ERR_COMM);
    MPI_Comm_free(&bridge.comm);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    me = rank_in(MPI_COMM_WORLD);
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS; round++) {
        struct bridge bridge = random_bridge(&random);
        duplicates_join_the_same_groups(&bridge);
        a_split_joins_equal_colors(&random, &bridge);
        creation_joins_the_chosen_groups(&random, &bridge);
        merging_puts_the_high_group_last(&bridge);
        check_and_free(bridge.comm, &bridge.local, &bridge.remote);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    a_leader_s_mistake_reaches_its_whole_group();
    the_wrong_kind_of_communicator_is_refused(&random);
    MPI_Finalize();
}
