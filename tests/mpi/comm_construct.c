/* Split, created and duplicated communicators have the members that plain arrays predict, and reach them.
 *
 * Run: -n 1
 * Run: -n 2
 * Run: -n 7
 */
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "support/members.h"

enum { ROUNDS = 25 };

static int me, world_size;

/* Splits at random, then splits the parts, down to `depth`. Ranks that share a part share the numbers. */
static void splits_agree_with_arrays(struct random random, MPI_Comm comm, const struct members *members,
                                     int depth)
{
    static const int COLORS[] = {0, 0, 0, 7, 7, INT_MAX, MPI_UNDEFINED};
    static const int KEYS[] = {INT_MIN, -1, 0, 0, 3, INT_MAX};
    int colors[MOST_MEMBERS], keys[MOST_MEMBERS];
    for (int process = 0; process < MOST_MEMBERS; process++) {
        colors[process] = COLORS[random_below(&random, sizeof COLORS / sizeof *COLORS)];
        keys[process] = KEYS[random_below(&random, sizeof KEYS / sizeof *KEYS)];
    }
    MPI_Comm part;
    MPI_Comm_split(comm, colors[me], keys[me], &part);
    CHECK_EQUAL(part == MPI_COMM_NULL, colors[me] == MPI_UNDEFINED);
    if (part == MPI_COMM_NULL)
        return;
    struct members wanted = members_split(members, colors, keys, colors[me]);
    check_comm(part, &wanted, NULL);
    if (depth > 1)
        splits_agree_with_arrays(random, part, &wanted, depth - 1);
    MPI_Comm_free(&part);
}

static void check_and_free(MPI_Comm part, const struct members *wanted)
{
    CHECK_EQUAL(part == MPI_COMM_NULL, members_find(wanted, me) == MPI_UNDEFINED);
    if (part == MPI_COMM_NULL)
        return;
    check_comm(part, wanted, NULL);
    MPI_Comm_free(&part);
    CHECK(part == MPI_COMM_NULL);
}

/* Two disjoint groups at once, and some ranks in neither. */
static void creation_follows_the_group(struct random *random, MPI_Comm parent)
{
    struct members order = members_shuffled(random, world_size);
    int cut = random_between(random, 0, world_size);
    int end = random_between(random, cut, world_size);
    int place = members_find(&order, me);
    struct members mine = {0};
    if (place < end)
        mine = place < cut ? members_slice(&order, 0, cut) : members_slice(&order, cut, end);

    MPI_Group group = group_of(&mine);
    MPI_Comm by_all, by_members;
    MPI_Comm_create(parent, group, &by_all);
    MPI_Comm_create_group(parent, group, 5, &by_members);
    MPI_Group_free(&group);
    check_and_free(by_all, &mine);
    check_and_free(by_members, &mine);
}

static void duplicates_keep_their_messages_apart(MPI_Comm parent, const struct members *members)
{
    enum { COPIES = 4 };
    MPI_Comm copies[COPIES];
    MPI_Request requests[COPIES];
    MPI_Comm_idup(parent, &copies[0], &requests[0]);
    MPI_Comm_dup(parent, &copies[1]);
    MPI_Comm_idup_with_info(parent, MPI_INFO_NULL, &copies[2], &requests[2]);
    MPI_Comm_dup_with_info(parent, MPI_INFO_NULL, &copies[3]);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    static const int LABELS[COPIES] = {0, 1, 2, 3};
    int next = (rank_in(parent) + 1) % members->size;
    for (int i = 0; i < COPIES; i++)
        MPI_Isend(&LABELS[i], 1, MPI_INT, next, 0, copies[i], &requests[i]);
    for (int i = COPIES - 1; i >= 0; i--) {
        int label;
        MPI_Recv(&label, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(label, i);
    }
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(parent);
    for (int i = 0; i < COPIES; i++) {
        CHECK_EQUAL(comparison_of(copies[i], parent), MPI_CONGRUENT);
        check_and_free(copies[i], members);
    }
}

/* Rank 0 starts only after it has heard from a rank whose MPI_Comm_idup has returned. */
static void idup_waits_for_nobody(void)
{
    MPI_Comm copy;
    MPI_Request request;
    if (me == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    if (me == 1) {
        CHECK_CLASS(MPI_Barrier(copy), MPI_ERR_COMM);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_CLASS(MPI_Barrier(copy), MPI_SUCCESS);
    MPI_Comm_free(&copy);
}

static int errors_heard;

static void hear_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    (void)code;
    errors_heard++;
}

/* Rank 1's request cannot be complete, since rank 0 has not started. */
static void a_handler_can_be_set_before_idup_completes(void)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Errhandler handler, found;
    MPI_Comm_create_errhandler(hear_error, &handler);
    if (me == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    CHECK_CLASS(MPI_Comm_set_errhandler(copy, handler), MPI_SUCCESS);
    CHECK_CLASS(MPI_Comm_get_errhandler(copy, &found), MPI_SUCCESS);
    CHECK(found == handler);
    if (me == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_call_errhandler(copy, MPI_ERR_OTHER);
    CHECK_EQUAL(errors_heard, 1);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&copy);
}

static MPI_Comm split_by_resource(const char *resource)
{
    MPI_Info info;
    MPI_Comm part;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", resource);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, -me, info, &part);
    MPI_Info_free(&info);
    return part;
}

static struct members reversed_ranks_of_this_host(void)
{
    static char hosts[MOST_MEMBERS][MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(hosts[me], &(int){0});
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, hosts, sizeof hosts[0], MPI_CHAR, MPI_COMM_WORLD);
    struct members reversed = {0};
    for (int process = world_size - 1; process >= 0; process--)
        if (strcmp(hosts[process], hosts[me]) == 0)
            members_add(&reversed, process);
    return reversed;
}

static void ranks_of_one_node_share_memory(void)
{
    struct members reversed = reversed_ranks_of_this_host();
    check_and_free(split_by_resource("mpi_shared_memory"), &reversed);
    CHECK(split_by_resource("no such thing") == MPI_COMM_NULL);

    MPI_Comm part;
    int type = me == 0 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, -me, MPI_INFO_NULL, &part);
    reversed.size -= members_find(&reversed, 0) != MPI_UNDEFINED;
    check_and_free(part, &reversed);
}

/* Binds even and odd ranks to two processors, and says whether they are different ones at all ranks. */
static bool bind_by_parity(void)
{
    cpu_set_t allowed;
    memset(&allowed, 0xff, sizeof allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int wanted = me % 2 % CPU_COUNT(&allowed);
    cpu_set_t own = {0};
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == wanted)
            CPU_SET(cpu, &own);
    CHECK_EQUAL(sched_setaffinity(0, sizeof own, &own), 0);
    return CPU_COUNT(&allowed) > 1;
}

static void check_resource(const char *resource, const char *wanted)
{
    MPI_Info info;
    char value[8] = "";
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_string(info, resource, &(int){sizeof value}, value, &(int){0});
    CHECK(strcmp(value, wanted) == 0);
    MPI_Info_free(&info);
}

/* Descends until nothing divides the ranks, which must be when they are `wanted`. */
static void unguided_splits_end_at(const struct members *wanted)
{
    MPI_Comm whole;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -me, &whole);
    for (;;) {
        MPI_Info info;
        MPI_Comm part;
        char resource[64] = "";
        MPI_Info_create(&info);
        MPI_Comm_split_type(whole, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &part);
        MPI_Info_get_string(info, "mpi_hw_resource_type", &(int){sizeof resource}, resource, &(int){0});
        MPI_Info_free(&info);
        if (part == MPI_COMM_NULL)
            break;
        CHECK(size_of(part) < size_of(whole));
        check_resource(resource, "true");
        MPI_Comm_free(&whole);
        whole = part;
    }
    check_and_free(whole, wanted);
}

static void splits_by_hardware_follow_the_binding(void)
{
    cpu_set_t before;
    sched_getaffinity(0, sizeof before, &before);
    struct members host = reversed_ranks_of_this_host();
    bool has_two = bind_by_parity();
    struct members alike = {0};
    for (int i = 0; i < host.size; i++)
        if (!has_two || host.process[i] % 2 == me % 2)
            members_add(&alike, host.process[i]);
    check_resource("hwloc://PU", "true");
    check_and_free(split_by_resource("hwloc://PU"), &alike);
    check_and_free(split_by_resource(" HWthread\r\n"), &alike);
    check_and_free(split_by_resource("machine"), &host);
    unguided_splits_end_at(&alike);

    if (has_two) {
        cpu_set_t all;
        memset(&all, 0xff, sizeof all);
        sched_setaffinity(0, sizeof all, &all);
        check_resource("hwloc://PU", "false");
        CHECK(split_by_resource("hwloc://PU") == MPI_COMM_NULL);
    }
    sched_setaffinity(0, sizeof before, &before);
}

static int size_of_process_set(const char *name)
{
    MPI_Info info;
    MPI_Comm part;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_pset_name", name);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &part);
    MPI_Info_free(&info);
    if (part == MPI_COMM_NULL)
        return 0;
    int size = size_of(part);
    MPI_Comm_free(&part);
    return size;
}

static void splits_by_process_set_give_its_members(void)
{
    CHECK_EQUAL(size_of_process_set("mpi://WORLD"), world_size);
    CHECK_EQUAL(size_of_process_set("mpi://SELF"), 1);
    CHECK_EQUAL(size_of_process_set("mpi://nobody"), 0);
}

/* Ranks of one parity on one host name the same new directory, and rank 0 one that does not exist. */
static void splits_by_directory_leave_nothing_behind(void)
{
#ifdef MPIX_COMM_TYPE_NEIGHBORHOOD
    struct members host = reversed_ranks_of_this_host();
    struct members alike = {0};
    for (int i = 0; i < host.size; i++)
        if (host.process[i] % 2 == me % 2 && host.process[i] != 0 && me != 0)
            members_add(&alike, host.process[i]);
    static char folders[MOST_MEMBERS][32];
    strcpy(folders[me], "/tmp/keel-folder-XXXXXX");
    CHECK(mkdtemp(folders[me]));
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, folders, sizeof folders[0], MPI_CHAR, MPI_COMM_WORLD);

    MPI_Info info;
    MPI_Comm part;
    MPI_Info_create(&info);
    MPI_Info_set(info, "nbhd_common_dirname", me == 0 ? "no such directory" : folders[alike.process[0]]);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPIX_COMM_TYPE_NEIGHBORHOOD, -me, info, &part);
    MPI_Info_free(&info);
    check_and_free(part, &alike);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(rmdir(folders[me]), 0);
#endif
}

static void guided_splits_without_a_hint_give_no_communicator(void)
{
    static const int TYPES[] = {
        MPI_COMM_TYPE_HW_GUIDED,
        MPI_COMM_TYPE_RESOURCE_GUIDED,
#ifdef MPIX_COMM_TYPE_NEIGHBORHOOD
        MPIX_COMM_TYPE_NEIGHBORHOOD,
#endif
    };
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        MPI_Comm part = MPI_COMM_WORLD;
        MPI_Comm_split_type(MPI_COMM_WORLD, TYPES[i], 0, MPI_INFO_NULL, &part);
        CHECK(part == MPI_COMM_NULL);
    }
}

static void bad_arguments_are_refused(void)
{
    MPI_Comm part;
    CHECK_CLASS(MPI_Comm_split(MPI_COMM_SELF, -5, 0, &part), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_split_type(MPI_COMM_SELF, 12345, 0, MPI_INFO_NULL, &part), MPI_ERR_ARG);

    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    CHECK_CLASS(MPI_Comm_create(MPI_COMM_SELF, world, &part), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Comm_create_group(MPI_COMM_SELF, world, 0, &part), MPI_ERR_GROUP);
    MPI_Group_free(&world);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    me = rank_in(MPI_COMM_WORLD);
    world_size = size_of(MPI_COMM_WORLD);
    struct random random = {test_seed()};
    for (int round = 0; round < ROUNDS; round++) {
        struct members order = members_shuffled(&random, world_size);
        MPI_Comm parent = comm_of(&order);
        splits_agree_with_arrays((struct random){random_next(&random)}, parent, &order, 3);
        creation_follows_the_group(&random, parent);
        duplicates_keep_their_messages_apart(parent, &order);
        MPI_Comm_free(&parent);
    }
    ranks_of_one_node_share_memory();
    splits_by_hardware_follow_the_binding();
    splits_by_process_set_give_its_members();
    splits_by_directory_leave_nothing_behind();
    guided_splits_without_a_hint_give_no_communicator();
    if (world_size > 1) {
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        idup_waits_for_nobody();
        a_handler_can_be_set_before_idup_completes();
        bad_arguments_are_refused();
    }
    MPI_Finalize();
}
