/* What the random trials leave out: barriers, running ahead, odd datatypes, lifetimes and mistakes.
 *
 * Run: -n 2
 * Run: -n 5
 * Run: -n 11 HWLOC_SYNTHETIC=pu:128
 */
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "support/nodes.h"

enum { CALLS_TO_PROVE_BUSY = 40, MOST_RANKS = 11, LONG_COUNT = 50000, UNTOUCHED = -7 };

static int rank, size;
static int input[MOST_RANKS * LONG_COUNT], output[MOST_RANKS * LONG_COUNT];

static MPI_Comm new_comm(MPI_Comm parent, bool is_busy)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(parent, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; is_busy && i < CALLS_TO_PROVE_BUSY; i++)
        CHECK_CLASS(MPI_Barrier(comm), MPI_SUCCESS);
    return comm;
}

static void check_still_works(MPI_Comm comm)
{
    int sum = 0;
    int own = rank_in(comm);
    CHECK_CLASS(MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(sum, size_of(comm) * (size_of(comm) - 1) / 2);
}

/* Ranks on one machine share this clock, also where it stands in for several hosts. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void nobody_leaves_a_barrier_before_all_have_entered(MPI_Comm comm)
{
    for (int late = 0; late < size; late++) {
        for (double start = now(); rank == late && now() < start + 0.002;)
            continue;
        double last_entry = now();
        MPI_Barrier(comm);
        double departure = now();
        MPI_Allreduce(MPI_IN_PLACE, &last_entry, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        CHECK(departure >= last_entry);
    }
}

static void a_nonblocking_barrier_waits_for_the_last_rank(MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int is_done = 0;
    if (rank != 0)
        MPI_Ibarrier(comm, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank != 0 && i < 20; i++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    CHECK(!is_done);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ranks_that_run_ahead_overwrite_nothing(MPI_Comm comm)
{
    enum { CALLS = 150 };
    for (int count = 1; count <= 1000; count *= 1000) {
        for (int call = 0; call < CALLS; call++) {
            output[count - 1] = rank == call / 50 % size ? call : UNTOUCHED;
            MPI_Bcast(output, count, MPI_INT, call / 50 % size, comm);
            CHECK_EQUAL(output[count - 1], call);
        }
        for (int call = 0; call < CALLS; call++) {
            input[count - 1] = call;
            MPI_Reduce(input, output, count, MPI_INT, MPI_SUM, call / 50 % size, comm);
            CHECK(rank != call / 50 % size || output[count - 1] == call * size);
        }
        for (int call = 0; call < CALLS; call++) {
            input[count - 1] = call;
            MPI_Gather(input, count, MPI_INT, output, count, MPI_INT, call / 50 % size, comm);
            CHECK(rank != call / 50 % size || output[size * count - 1] == call);
        }
        for (int call = 0; call < CALLS; call++) {
            input[size * count - 1] = call;
            MPI_Scatter(input, count, MPI_INT, output, count, MPI_INT, call / 50 % size, comm);
            CHECK(rank != size - 1 || output[count - 1] == call);
        }
    }
}

static void a_broadcast_only_reads_the_root(MPI_Comm comm)
{
    size_t bytes = LONG_COUNT * sizeof(int);
    int *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(zeros != MAP_FAILED);
    for (int count = LONG_COUNT; count > 0; count /= 3) {
        output[count - 1] = rank;
        CHECK_CLASS(MPI_Bcast_c(rank == 0 ? zeros : output, count, MPI_INT, 0, comm), MPI_SUCCESS);
        CHECK_EQUAL(output[count - 1], 0);
    }
    munmap(zeros, bytes);
}

static void pairs_with_padding_are_reduced(MPI_Comm comm)
{
    static struct {
        double value;
        int rank;
    } pairs[LONG_COUNT];
    for (int count = LONG_COUNT; count > 0; count /= 7) {
        for (int i = 0; i < count; i++) {
            pairs[i].value = (rank + size - i % size) % size;
            pairs[i].rank = rank;
        }
        MPI_Allreduce(MPI_IN_PLACE, pairs, count, MPI_DOUBLE_INT, MPI_MINLOC, comm);
        for (int i = 0; i < count; i++)
            CHECK(pairs[i].value == 0 && pairs[i].rank == i % size);

        for (int i = 0; i < count; i++)
            pairs[i].value = pairs[i].rank = rank;
        MPI_Reduce(rank == 0 ? MPI_IN_PLACE : pairs, pairs, count, MPI_DOUBLE_INT, MPI_MAXLOC, 0, comm);
        for (int i = 0; rank == 0 && i < count; i++)
            CHECK(pairs[i].value == size - 1 && pairs[i].rank == size - 1);

        for (int i = 0; i < count; i++) {
            pairs[i].value = i + rank;
            pairs[i].rank = rank;
        }
        MPI_Reduce_scatter_block(MPI_IN_PLACE, pairs, count / size, MPI_DOUBLE_INT, MPI_MINLOC, comm);
        for (int i = 0, first = rank * (count / size); i < count / size; i++)
            CHECK(pairs[i].value == first + i && pairs[i].rank == 0);
    }
}

static void data_may_lie_at_absolute_addresses(MPI_Comm comm)
{
    int value = rank;
    MPI_Aint address = 0;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Get_address(&value, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    CHECK_CLASS(MPI_Allgather(MPI_BOTTOM, 1, type, output, 1, MPI_INT, comm), MPI_SUCCESS);
    CHECK_EQUAL(output[size - 1], size - 1);
    CHECK_CLASS(MPI_Bcast(MPI_BOTTOM, 1, type, 1, comm), MPI_SUCCESS);
    CHECK_EQUAL(value, 1);
    MPI_Type_free(&type);
}

/* Rank 1 expects `own` values where the root sends `sent`. */
static void check_bcast_of_wrong_size(MPI_Comm comm, int sent, int own)
{
    int count = rank == 1 ? own : sent;
    output[count] = UNTOUCHED;
    int class = class_of(MPI_Bcast(output, count, MPI_INT, 0, comm));
    CHECK(rank != 1 || class == MPI_ERR_TRUNCATE);
    CHECK_EQUAL(output[count], UNTOUCHED);
    check_still_works(comm);
}

static void a_size_mismatch_is_an_error_that_spoils_nothing(MPI_Comm comm)
{
    check_bcast_of_wrong_size(comm, 10, 3);
    check_bcast_of_wrong_size(comm, 3, 10);
    check_bcast_of_wrong_size(comm, LONG_COUNT, LONG_COUNT / 2);
    for (int count = 3; count < LONG_COUNT; count *= 10000) {
        int own = rank == 1 ? count + count / 3 : count;
        output[own] = UNTOUCHED;
        CHECK_CLASS(MPI_Allreduce(input, output, own, MPI_INT, MPI_SUM, comm), MPI_ERR_TRUNCATE);
        int class = class_of(MPI_Reduce(input, output, own, MPI_INT, MPI_SUM, 0, comm));
        CHECK(rank != 0 || class == MPI_ERR_TRUNCATE);
        CHECK_EQUAL(output[own], UNTOUCHED);
        CHECK_CLASS(MPI_Allgather(input, own, MPI_INT, output, count, MPI_INT, comm), MPI_ERR_TRUNCATE);
        CHECK_CLASS(MPI_Alltoall(input, own, MPI_INT, output, own, MPI_INT, comm), MPI_ERR_TRUNCATE);
        check_still_works(comm);
    }
}

/* The root has `count` values for each rank, and rank 1 has `own`. */
static void check_rooted_blocks_of_wrong_size(MPI_Comm comm, int count, int own)
{
    int counts[MOST_RANKS];
    int displacements[MOST_RANKS];
    for (int i = 0; i < size; i++) {
        counts[i] = count;
        displacements[i] = (i + size - 2) % size * count; /* rank 1's block is the last */
    }
    own = rank == 1 ? own : count;
    int end = size * count;
    output[end] = UNTOUCHED;
    int code = MPI_Gatherv(input, own, MPI_INT, output, counts, displacements, MPI_INT, 0, comm);
    CHECK(rank != 0 || class_of(code) == MPI_ERR_TRUNCATE);
    CHECK_EQUAL(output[end], UNTOUCHED);

    output[own] = UNTOUCHED;
    code = MPI_Scatterv(input, counts, displacements, MPI_INT, output, own, MPI_INT, 0, comm);
    CHECK_CLASS(code, rank == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_EQUAL(output[own], UNTOUCHED);
    check_still_works(comm);
}

static void an_irregular_block_of_the_wrong_size_leaves_nobody_waiting(MPI_Comm comm)
{
    static const int counts[] = {0, 3, 500, LONG_COUNT / 2, LONG_COUNT - 1};
    enum { COUNTS = sizeof counts / sizeof *counts };
    for (int i = 0; i < COUNTS; i++)
        for (int j = 0; j < COUNTS; j++)
            if (i != j)
                check_rooted_blocks_of_wrong_size(comm, counts[i], counts[j]);
}

static void a_size_mismatch_names_both_sizes(MPI_Comm comm)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    int code = MPI_Bcast(output, rank == 1 ? 111 : 222, MPI_INT, 0, comm);
    MPI_Error_string(code, text, &length);
    CHECK(rank != 1 || (strstr(text, "444") && strstr(text, "888")));
}

static void bad_arguments_are_refused(MPI_Comm comm)
{
    int counts[MOST_RANKS] = {1, 1};
    int displacements[MOST_RANKS] = {0, 1};
    MPI_Datatype no_types[MOST_RANKS];
    for (int i = 0; i < MOST_RANKS; i++)
        no_types[i] = MPI_DATATYPE_NULL;
    int other = (rank + 1) % size;
    CHECK_CLASS(MPI_Bcast(output, 1, MPI_INT, size, comm), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Allreduce(output, output, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Exscan(output, output, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(NULL, output, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(input, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(input, output, 1, MPI_FLOAT, MPI_BAND, comm), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce_c(input, output, INT64_MAX / 2, MPI_INT, MPI_SUM, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Reduce(MPI_IN_PLACE, output, 1, MPI_INT, MPI_SUM, other, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Gather(MPI_IN_PLACE, 1, MPI_INT, output, 1, MPI_INT, other, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Alltoall(output, 1, MPI_INT, output, 1, MPI_INT, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allgatherv(input, 1, MPI_INT, NULL, counts, displacements, MPI_INT, comm),
                MPI_ERR_BUFFER);
    CHECK_CLASS(
        MPI_Alltoallw(input, counts, displacements, no_types, output, counts, displacements, no_types, comm),
        MPI_ERR_TYPE);
    check_still_works(comm);
}

static void an_intercommunicator_has_barriers_but_no_scans(void)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    nobody_leaves_a_barrier_before_all_have_entered(inter);
    CHECK_CLASS(MPI_Scan(input, output, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, output, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void a_collective_outlives_its_communicator(void)
{
    MPI_Comm comm = new_comm(MPI_COMM_WORLD, true);
    MPI_Request request = MPI_REQUEST_NULL;
    input[LONG_COUNT - 1] = rank;
    MPI_Iallreduce(input, output, LONG_COUNT, MPI_INT, MPI_MAX, comm, &request);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(output[LONG_COUNT - 1], size - 1);
}

/* The root frees the communicator, and takes memory for the next one, while others still have to read. Only
 * on the direct path does a rank see that its peers are in another call. */
static void the_direct_path_is_still_had_after_many_communicators(void)
{
    for (int i = 0; i < 40; i++) {
        MPI_Comm comm = new_comm(MPI_COMM_WORLD, true);
        output[999] = rank + i;
        MPI_Bcast(output, 1000, MPI_INT, 0, comm);
        CHECK_EQUAL(output[999], i);
        MPI_Comm_free(&comm);
    }
    MPI_Comm node = node_part_of(MPI_COMM_WORLD);
    MPI_Comm comm = new_comm(node, true);
    int code =
        rank_in(comm) == 0 ? MPI_Barrier(comm) : MPI_Allreduce(input, output, 1, MPI_INT, MPI_SUM, comm);
    CHECK_CLASS(code, size_of(comm) > 1 ? MPI_ERR_OTHER : MPI_SUCCESS);
    check_still_works(comm);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&node);
}

static void check_error(int code, int class, const char *words)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    CHECK_CLASS(code, class);
    MPI_Error_string(code, text, &length);
    CHECK(strstr(text, words));
}

/* Schedules have other words for these, or would wait. */
static void check_disagreements_on_direct_path(MPI_Comm comm)
{
    int own = rank_in(comm);
    int counts[MOST_RANKS] = {own == 0 ? 1 : 2, own == 0 ? 2 : 1};
    int displacements[MOST_RANKS] = {0, 2};
    check_error(MPI_Allgatherv(input, counts[own], MPI_INT, output, counts, displacements, MPI_INT, comm),
                MPI_ERR_TRUNCATE, "share them out differently");
    check_error(MPI_Reduce_scatter(input, output, counts, MPI_INT, MPI_SUM, comm), MPI_ERR_TRUNCATE,
                "share them out differently");
    check_error(MPI_Reduce_scatter_block(input, output, own == 0 ? 1 : LONG_COUNT, MPI_INT, MPI_SUM, comm),
                MPI_ERR_TRUNCATE, " bytes, rank ");
    int code = MPI_Reduce(input, output, own == 0 ? 1 : LONG_COUNT, MPI_INT, MPI_SUM, 0, comm);
    if (own == 0)
        check_error(code, MPI_ERR_TRUNCATE, "rank 0 has 4 bytes");
    code = MPI_Scatter(input, 1, MPI_INT, output, own == 1 ? 2 : 1, MPI_INT, 0, comm);
    if (own == 1)
        check_error(code, MPI_ERR_TRUNCATE, "rank 0 has 4 bytes, rank 1 has 8");
    code = MPI_Gather(input, 1, MPI_INT, output, 1, MPI_INT, own == 1, comm);
    if (own == 0)
        check_error(code, MPI_ERR_OTHER, "rank 0 has root 0, rank 1 has root 1");
    check_still_works(comm);
}

static void the_direct_path_names_what_ranks_disagree_on(void)
{
    MPI_Comm node = node_part_of(MPI_COMM_WORLD);
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(node, rank_in(node) / 2, 0, &pair);
    MPI_Comm comm = new_comm(pair, true);
    if (size_of(comm) == 2)
        check_disagreements_on_direct_path(comm);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&pair);
    MPI_Comm_free(&node);
}

enum { ROWS = 3 };
static int columns;

static void add_columns(void *in, void *inout, int *count, MPI_Datatype *type)
{
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < *count; i++)
            ((int *)inout)[row * columns + i] += ((int *)in)[row * columns + i];
}

static void fill_matrix(void)
{
    for (int i = 0; i < ROWS * columns; i++)
        input[i] = i * (rank + 1);
}

static void check_columns(const int *sums, int first, int count)
{
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(sums[row * columns + i], (row * columns + first + i) * size * (size + 1) / 2);
}

/* Columns interleave, so more of them than the matrix has would overlap. The last rank gets nearly all. */
static void columns_of_a_matrix_are_reduced(MPI_Comm comm)
{
    MPI_Op sum;
    MPI_Op_create(add_columns, true, &sum);
    for (columns = size + 1; columns < LONG_COUNT / ROWS; columns = columns * 5 + 2) {
        MPI_Datatype strided, column;
        MPI_Type_vector(ROWS, 1, columns, MPI_INT, &strided);
        MPI_Type_create_resized(strided, 0, sizeof(int), &column);
        MPI_Type_commit(&column);
        fill_matrix();
        CHECK_CLASS(MPI_Allreduce(input, output, columns, column, sum, comm), MPI_SUCCESS);
        check_columns(output, 0, columns);
        int shares[MOST_RANKS];
        for (int member = 0; member < size; member++)
            shares[member] = member < size - 1 ? 1 : columns - member;
        CHECK_CLASS(MPI_Reduce_scatter(MPI_IN_PLACE, input, shares, column, sum, comm), MPI_SUCCESS);
        check_columns(input, rank, shares[rank]);
        MPI_Type_free(&column);
        MPI_Type_free(&strided);
    }
    MPI_Op_free(&sum);
}

struct record {
    _Alignas(64) char before[200];
    int value;
    char after[200];
};

static void keep_greater_record(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(((uintptr_t)in | (uintptr_t)inout) % _Alignof(struct record) == 0);
    struct record *offered = in, *kept = inout;
    for (int i = 0; i < *count; i++)
        if (offered[i].value > kept[i].value)
            kept[i] = offered[i];
}

static void an_operation_may_assign_whole_structures(MPI_Comm comm)
{
    enum { RECORDS = 20 };
    static struct record own[RECORDS], greatest[RECORDS];
    MPI_Datatype field, type;
    MPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){offsetof(struct record, value)}, MPI_INT, &field);
    MPI_Type_create_resized(field, 0, sizeof(struct record), &type);
    MPI_Type_commit(&type);
    MPI_Op op;
    MPI_Op_create(keep_greater_record, true, &op);
    for (int count = 1; count <= RECORDS; count += RECORDS - 1) {
        for (int i = 0; i < count; i++)
            own[i].value = i - rank;
        CHECK_CLASS(MPI_Allreduce(own, greatest, count, type, op, comm), MPI_SUCCESS);
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(greatest[i].value, i);
    }
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Type_free(&field);
}

static void blocks_that_overlap_are_not_scattered(MPI_Comm comm)
{
    MPI_Datatype same_int;
    MPI_Type_create_resized(MPI_INT, 0, 0, &same_int);
    MPI_Type_commit(&same_int);
    CHECK_CLASS(MPI_Reduce_scatter_block(input, output, 1, same_int, MPI_SUM, comm), MPI_ERR_TYPE);
    MPI_Type_free(&same_int);

    /* The last block's first int is the first block's second, and there is room to spare. */
    MPI_Datatype triple, overlapping;
    MPI_Type_create_indexed_block(3, 1, (int[]){0, size - 1, 4 * size}, MPI_INT, &triple);
    MPI_Type_create_resized(triple, 0, sizeof(int), &overlapping);
    MPI_Type_commit(&overlapping);
    if (size > 1)
        CHECK_CLASS(MPI_Reduce_scatter_block(input, output, 1, overlapping, MPI_SUM, comm), MPI_ERR_TYPE);
    MPI_Type_free(&overlapping);
    MPI_Type_free(&triple);
}

/* On several hosts, the ranks of a node are then not consecutive. */
static void a_scatter_in_place_only_reads_the_root(MPI_Comm comm)
{
    static const int table[MOST_RANKS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    MPI_Comm dealt;
    MPI_Comm_split(comm, 0, rank % 2, &dealt);
    int own = rank_in(dealt), got = 0;
    CHECK_CLASS(MPI_Scatter(table, 1, MPI_INT, own == 0 ? MPI_IN_PLACE : &got, 1, MPI_INT, 0, dealt),
                MPI_SUCCESS);
    CHECK_EQUAL(got, own);
    MPI_Comm_free(&dealt);
}

int main(void)
{
    static void (*const tests[])(MPI_Comm) = {
        nobody_leaves_a_barrier_before_all_have_entered,
        a_nonblocking_barrier_waits_for_the_last_rank,
        ranks_that_run_ahead_overwrite_nothing,
        a_broadcast_only_reads_the_root,
        pairs_with_padding_are_reduced,
        columns_of_a_matrix_are_reduced,
        an_operation_may_assign_whole_structures,
        blocks_that_overlap_are_not_scattered,
        a_scatter_in_place_only_reads_the_root,
        data_may_lie_at_absolute_addresses,
        a_size_mismatch_is_an_error_that_spoils_nothing,
        an_irregular_block_of_the_wrong_size_leaves_nobody_waiting,
        a_size_mismatch_names_both_sizes,
        bad_arguments_are_refused,
    };
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    CHECK(size <= MOST_RANKS);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        for (int is_busy = 0; is_busy < 2; is_busy++) {
            MPI_Comm comm = new_comm(MPI_COMM_WORLD, is_busy);
            tests[i](comm);
            MPI_Comm_free(&comm);
        }
    }
    an_intercommunicator_has_barriers_but_no_scans();
    a_collective_outlives_its_communicator();
    the_direct_path_is_still_had_after_many_communicators();
    the_direct_path_names_what_ranks_disagree_on();
    MPI_Finalize();
    return 0;
}
