/* medley.h - a round of every kind of traffic, with checked data. It frees all that it makes. */
#pragma once

#include <string.h>

#include "support/check.h"

enum { MEDLEY_SIZE_ORDERS = 20, MEDLEY_BURST = 24, MEDLEY_CALLS = 12 };

struct medley {
    struct random random; /* the same at all ranks */
    const char *file;
    int round;
    MPI_Comm comm;
    int rank, size, next, previous;
};

static inline int medley_word(const struct medley *medley, int rank, int index)
{
    return (int)((medley->round * 7919U + rank * 104729U + index * 31U) % 1000003U);
}

static inline int *medley_data(const struct medley *medley, int rank, int count)
{
    int *words = malloc((count + 1) * sizeof *words);
    for (int i = 0; i < count; i++)
        words[i] = medley_word(medley, rank, i);
    return words;
}

static inline void medley_check(const struct medley *medley, int rank, const int *words, int count,
                                int stride)
{
    for (int i = 0; i < count; i++)
        if (words[(size_t)i * stride] != medley_word(medley, rank, i))
            CHECK_EQUAL(words[(size_t)i * stride], medley_word(medley, rank, i));
}

static inline int medley_count(struct medley *medley, int orders)
{
    return random_below(&medley->random, 1 << random_below(&medley->random, orders));
}

/* Successive rounds go through all orders of size, from nothing to 4 MiB. */
static inline void medley_long_message(struct medley *medley)
{
    int least = 1 << (medley->round * 7 % MEDLEY_SIZE_ORDERS);
    int count = random_between(&medley->random, least - 1, 2 * least);
    int stride = random_between(&medley->random, 1, 2);
    int *out = medley_data(medley, medley->rank, count);
    int *in = calloc((size_t)count * stride + 1, sizeof *in);
    MPI_Datatype spread;
    MPI_Type_vector(count, 1, stride, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    MPI_Sendrecv(out, count, MPI_INT, medley->next, 0, in, 1, spread, medley->previous, 0, medley->comm,
                 MPI_STATUS_IGNORE);
    medley_check(medley, medley->previous, in, count, stride);
    MPI_Type_free(&spread);
    free(in);
    free(out);
}

/* Received last first, so most of it waits unexpected. */
static inline void medley_burst(struct medley *medley)
{
    int counts[MEDLEY_BURST];
    MPI_Request sends[MEDLEY_BURST];
    int *out = medley_data(medley, medley->rank, 1 << 13);
    int *in = calloc(1 << 13, sizeof *in);
    for (int tag = 0; tag < MEDLEY_BURST; tag++) {
        counts[tag] = medley_count(medley, 14);
        if (tag % 8 == 7)
            MPI_Issend(out, counts[tag], MPI_INT, medley->next, tag, medley->comm, &sends[tag]);
        else
            MPI_Isend(out, counts[tag], MPI_INT, medley->next, tag, medley->comm, &sends[tag]);
    }
    for (int tag = MEDLEY_BURST - 1; tag >= 0; tag--) {
        MPI_Message message;
        memset(in, 0, counts[tag] * sizeof *in);
        MPI_Mprobe(MPI_ANY_SOURCE, tag, medley->comm, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, counts[tag], MPI_INT, &message, MPI_STATUS_IGNORE);
        medley_check(medley, medley->previous, in, counts[tag], 1);
    }
    MPI_Waitall(MEDLEY_BURST, sends, MPI_STATUSES_IGNORE);
    free(in);
    free(out);
}

static inline void medley_partitions(struct medley *medley)
{
    int count = medley_count(medley, 12);
    int *out = medley_data(medley, medley->rank, 2 * count);
    int *in = calloc(2 * count + 1, sizeof *in);
    MPI_Request ends[2];
    MPI_Psend_init(out, 2, count, MPI_INT, medley->next, 0, medley->comm, MPI_INFO_NULL, &ends[0]);
    MPI_Precv_init(in, 2, count, MPI_INT, medley->previous, 0, medley->comm, MPI_INFO_NULL, &ends[1]);
    MPI_Startall(2, ends);
    MPI_Pready(1, ends[0]);
    MPI_Pready(0, ends[0]);
    MPI_Waitall(2, ends, MPI_STATUSES_IGNORE);
    medley_check(medley, medley->previous, in, 2 * count, 1);
    MPI_Request_free(&ends[0]);
    MPI_Request_free(&ends[1]);
    free(in);
    free(out);
}

static inline void medley_reduction(const struct medley *medley, int form, int count)
{
    int *sums = medley_data(medley, medley->rank, count);
    MPI_Request request = MPI_REQUEST_NULL;
    if (form == 0) {
        MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, medley->comm);
    } else if (form == 1) {
        MPI_Iallreduce(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, medley->comm, &request);
    } else {
        MPI_Allreduce_init(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, medley->comm, MPI_INFO_NULL,
                           &request);
        MPI_Start(&request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    for (int i = 0; i < count; i++) {
        for (int rank = 0; rank < medley->size; rank++)
            sums[i] -= medley_word(medley, rank, i);
        CHECK_EQUAL(sums[i], 0);
    }
    free(sums);
}

/* Enough blocking calls for the communicator to take the direct path. */
static inline void medley_collectives(struct medley *medley)
{
    for (int call = 0; call < MEDLEY_CALLS; call++) {
        int count = medley_count(medley, call == 0 ? 16 : 10);
        int root = random_below(&medley->random, medley->size);
        int *own = medley_data(medley, medley->rank, count);
        int *all = calloc((size_t)count * medley->size + 1, sizeof *all);
        MPI_Allgather(own, count, MPI_INT, all, count, MPI_INT, medley->comm);
        for (int rank = 0; rank < medley->size; rank++)
            medley_check(medley, rank, all + (size_t)rank * count, count, 1);
        MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, all, count, MPI_INT, medley->comm);
        medley_check(medley, medley->rank, all + (size_t)root * count, count, 1);
        MPI_Bcast(own, count, MPI_INT, root, medley->comm);
        medley_check(medley, root, own, count, 1);
        medley_reduction(medley, call % 3, count);
        free(all);
        free(own);
    }
}

static inline void medley_window(struct medley *medley)
{
    int count = medley_count(medley, 17);
    MPI_Aint bytes = (count + 1) * (MPI_Aint)sizeof(int);
    int *out = medley_data(medley, medley->rank, count);
    int *private = medley->round % 2 ? malloc(bytes) : NULL;
    int *exposed = private;
    MPI_Win win;
    if (private)
        MPI_Win_create(private, bytes, sizeof(int), MPI_INFO_NULL, medley->comm, &win);
    else
        MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, medley->comm, &exposed, &win);
    memset(exposed, 0, bytes);
    MPI_Win_fence(0, win);
    MPI_Put(out, count, MPI_INT, medley->next, 0, count, MPI_INT, win);
    MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, count, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    medley_check(medley, medley->previous, exposed, count, 1);
    CHECK_EQUAL(exposed[count], medley->rank == 0 ? medley->size : 0);
    memset(out, 0, bytes);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, medley->next, 0, win);
    MPI_Get(out, count, MPI_INT, medley->next, 0, count, MPI_INT, win);
    MPI_Win_unlock(medley->next, win);
    medley_check(medley, medley->rank, out, count, 1);
    MPI_Win_free(&win);
    free(private);
    free(out);
}

/* The ranks' words interleave in the file. */
static inline void medley_file(struct medley *medley)
{
    int count = medley_count(medley, 13);
    int *words = medley_data(medley, medley->rank, count);
    MPI_Datatype tooth;
    MPI_Type_create_resized(MPI_INT, 0, medley->size * (MPI_Aint)sizeof(int), &tooth);
    MPI_Type_commit(&tooth);
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_CLASS(MPI_File_open(medley->comm, medley->file, mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_write_ordered(file, words, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, medley->rank * (MPI_Offset)sizeof(int), MPI_INT, tooth, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, words, count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, medley->next * (MPI_Offset)sizeof(int), MPI_INT, tooth, "native", MPI_INFO_NULL);
    MPI_File_read_at_all(file, 0, words, count, MPI_INT, MPI_STATUS_IGNORE);
    medley_check(medley, medley->next, words, count, 1);
    MPI_File_close(&file);
    MPI_Type_free(&tooth);
    free(words);
}

/* On a new communicator, whose ranks are the world's in turn and reversed. */
static inline void medley_play(struct medley *medley)
{
    if (medley->round % 3 == 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &medley->comm);
    else
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(MPI_COMM_WORLD), &medley->comm);
    medley->rank = rank_in(medley->comm);
    medley->size = size_of(medley->comm);
    medley->next = (medley->rank + 1) % medley->size;
    medley->previous = (medley->rank + medley->size - 1) % medley->size;
    medley_long_message(medley);
    MPI_Barrier(medley->comm);
    medley_burst(medley);
    medley_partitions(medley);
    medley_collectives(medley);
    medley_window(medley);
    medley_file(medley);
    int flag = 1;
    MPIX_Comm_agree(medley->comm, &flag);
    CHECK_EQUAL(flag, 1);
    MPI_Comm_free(&medley->comm);
    medley->round++;
}
