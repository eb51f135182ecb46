/* members.h - groups as plain arrays of world ranks, to check groups and communicators against. */
#pragma once

#include "support/check.h"

enum { MOST_MEMBERS = 64 };

struct members {
    int size;
    int process[MOST_MEMBERS];
};

static inline void members_add(struct members *members, int process)
{
    members->process[members->size++] = process;
}

static inline int members_find(const struct members *members, int process)
{
    for (int rank = 0; rank < members->size; rank++) {
        if (members->process[rank] == process)
            return rank;
    }
    return MPI_UNDEFINED;
}

/* The numbers below `size` in a random order. */
static inline struct members members_shuffled(struct random *random, int size)
{
    struct members members = {.size = size};
    for (int i = 0; i < size; i++) {
        int other = random_below(random, i + 1);
        members.process[i] = members.process[other];
        members.process[other] = i;
    }
    return members;
}

static inline struct members members_slice(const struct members *members, int start, int end)
{
    struct members slice = {0};
    for (int rank = start; rank < end; rank++)
        members_add(&slice, members->process[rank]);
    return slice;
}

/* Those whose entry in `colors` is `color`, by rising key and otherwise in their old order. */
static inline struct members members_split(const struct members *members, const int *colors, const int *keys,
                                           int color)
{
    struct members part = {0};
    for (int rank = 0; rank < members->size; rank++) {
        int process = members->process[rank];
        if (colors[process] != color)
            continue;
        int place = part.size++;
        for (; place > 0 && keys[part.process[place - 1]] > keys[process]; place--)
            part.process[place] = part.process[place - 1];
        part.process[place] = process;
    }
    return part;
}

static inline MPI_Group group_of(const struct members *members)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, members->size, members->process, &group);
    MPI_Group_free(&world);
    return group;
}

static inline void check_group(MPI_Group group, const struct members *wanted)
{
    int size, own_rank;
    MPI_Group_size(group, &size);
    MPI_Group_rank(group, &own_rank);
    CHECK_EQUAL(size, wanted->size);
    CHECK_EQUAL(own_rank, members_find(wanted, rank_in(MPI_COMM_WORLD)));

    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int rank = 0; rank < wanted->size; rank++) {
        int process;
        MPI_Group_translate_ranks(group, 1, &rank, world, &process);
        CHECK_EQUAL(process, wanted->process[rank]);
    }
    MPI_Group_free(&world);
}

/* Both messages and collectives reach exactly the processes that the ranks stand for. */
static inline void check_reach(MPI_Comm comm, const struct members *targets)
{
    int me = rank_in(MPI_COMM_WORLD);
    MPI_Request sends[MOST_MEMBERS];
    for (int rank = 0; rank < targets->size; rank++)
        MPI_Isend(&me, 1, MPI_INT, rank, 0, comm, &sends[rank]);
    for (int i = 0; i < targets->size; i++) {
        int sender;
        MPI_Status status;
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
        CHECK_EQUAL(status.MPI_SOURCE, members_find(targets, sender));
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    }
    int gathered[MOST_MEMBERS];
    MPI_Allgather(&me, 1, MPI_INT, gathered, 1, MPI_INT, comm);
    for (int rank = 0; rank < targets->size; rank++)
        CHECK_EQUAL(gathered[rank], targets->process[rank]);
}

/* `remote` is NULL for an intracommunicator. */
static inline void check_comm(MPI_Comm comm, const struct members *local, const struct members *remote)
{
    int is_inter;
    MPI_Comm_test_inter(comm, &is_inter);
    CHECK_EQUAL(is_inter, remote != NULL);
    CHECK_EQUAL(size_of(comm), local->size);
    CHECK_EQUAL(rank_in(comm), members_find(local, rank_in(MPI_COMM_WORLD)));

    MPI_Group group;
    MPI_Comm_group(comm, &group);
    check_group(group, local);
    MPI_Group_free(&group);
    if (remote) {
        int remote_size;
        MPI_Comm_remote_size(comm, &remote_size);
        CHECK_EQUAL(remote_size, remote->size);
        MPI_Comm_remote_group(comm, &group);
        check_group(group, remote);
        MPI_Group_free(&group);
    }
    check_reach(comm, remote ? remote : local);
}

/* Collective over the world, whose other ranks get MPI_COMM_NULL unless they name other members. */
static inline MPI_Comm comm_of(const struct members *members)
{
    MPI_Group group = group_of(members);
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    MPI_Group_free(&group);
    return comm;
}

static inline int comparison_of(MPI_Comm first, MPI_Comm second)
{
    int result;
    MPI_Comm_compare(first, second, &result);
    return result;
}
