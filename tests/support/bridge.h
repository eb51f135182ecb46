/* bridge.h - puts a communicator through its paces, however its members came together. */
#pragma once

#include <mpi-ext.h>
#include <string.h>

#include "support/check.h"

static inline int remote_size_of(MPI_Comm inter)
{
    int size = 0;
    MPI_Comm_remote_size(inter, &size);
    return size;
}

/* Every member trades with every member of the other group, in each of the ways that a message travels. */
static inline void try_messages(MPI_Comm inter)
{
    static const int counts[] = {0, 1, 3000, 300000};
    int *sent = malloc(counts[3] * sizeof(int));
    int *received = malloc(counts[3] * sizeof(int));
    for (int size = 0; size < 4; size++) {
        for (int i = 0; i < counts[size]; i++)
            sent[i] = 7 * i + rank_in(inter);
        for (int other = 0; other < remote_size_of(inter); other++) {
            MPI_Sendrecv(sent, counts[size], MPI_INT, other, size, received, counts[size], MPI_INT, other,
                         size, inter, MPI_STATUS_IGNORE);
            for (int i = 0; i < counts[size]; i++)
                CHECK_EQUAL(received[i], 7 * i + other);
        }
    }
    free(sent);
    free(received);
}

/* Often enough for a team to try its direct path. */
static inline void try_collectives(MPI_Comm comm)
{
    int is_inter = 0;
    MPI_Comm_test_inter(comm, &is_inter);
    int size = is_inter ? remote_size_of(comm) : size_of(comm);
    for (int round = 0; round < 35; round++) {
        int sum = 0;
        MPI_Allreduce(&(int){rank_in(comm) + round}, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, size * (size - 1) / 2 + size * round);
    }
}

static inline void check_ranks_in(MPI_Comm part, int rank, int size)
{
    CHECK_EQUAL(rank_in(part), rank);
    CHECK_EQUAL(size_of(part), size);
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, part);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
}

/* `all` is an intracommunicator of two or more. */
static inline void try_constructors(MPI_Comm all)
{
    int rank = rank_in(all);
    int size = size_of(all);
    MPI_Comm half;
    MPI_Comm_split(all, rank % 2, rank, &half);
    check_ranks_in(half, rank / 2, (size + 1 - rank % 2) / 2);

    MPI_Comm inter, made;
    MPI_Intercomm_create(half, 0, all, 1 - rank % 2, 9, &inter);
    try_messages(inter);
    MPI_Intercomm_merge(inter, 0, &made);
    int result = MPI_UNEQUAL;
    MPI_Comm_compare(made, all, &result);
    CHECK_EQUAL(result, size > 2 || rank_in(made) != rank ? MPI_SIMILAR : MPI_CONGRUENT);
    check_ranks_in(made, rank_in(made), size);
    MPI_Comm_free(&made);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);

    MPI_Group group, reversed;
    MPI_Comm_group(all, &group);
    MPI_Group_range_incl(group, 1, (int[][3]){{size - 1, 0, -1}}, &reversed);
    MPI_Comm_create_group(all, reversed, 3, &made);
    check_ranks_in(made, size - 1 - rank, size);
    MPI_Comm_free(&made);
    MPI_Group_free(&reversed);
    MPI_Group_free(&group);
}

static inline void try_recovery(MPI_Comm all)
{
    MPI_Comm copy, shrunk;
    MPI_Comm_dup(all, &copy);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    int flag = ~(1 << rank_in(all));
    CHECK_CLASS(MPIX_Comm_agree(copy, &flag), MPI_SUCCESS);
    CHECK_EQUAL(~flag, (1 << size_of(all)) - 1);
    MPI_Barrier(all);
    if (rank_in(all) == size_of(all) - 1)
        MPIX_Comm_revoke(copy);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, copy, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPIX_Comm_shrink(copy, &shrunk), MPI_SUCCESS);
    check_ranks_in(shrunk, rank_in(all), size_of(all));
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&copy);
}

/* Only ranks of one job share memory. */
static inline void try_splitting_by_node(MPI_Comm all)
{
    MPI_Comm node, node_of_job;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_of_job);
    int result = MPI_UNEQUAL;
    MPI_Comm_compare(node, node_of_job, &result);
    CHECK(result != MPI_UNEQUAL);
    MPI_Comm_free(&node);
    MPI_Comm_free(&node_of_job);
}

/* The groups are whole jobs, or one job between them. */
static inline void try_everything(MPI_Comm inter, bool is_high)
{
    try_messages(inter);
    try_collectives(inter);
    MPI_Comm all;
    MPI_Intercomm_merge(inter, is_high, &all);
    CHECK_EQUAL(rank_in(all), rank_in(inter) + (is_high ? remote_size_of(inter) : 0));
    try_collectives(all);
    try_constructors(all);
    try_recovery(all);
    try_splitting_by_node(all);
    MPI_Comm_free(&all);
}
