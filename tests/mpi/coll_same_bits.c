/* A floating-point sum has the bits of the documented order of combination: on any nodes, on every rank, for
 * every count and root, blocking or not, and before and after the direct path is set up.
 *
 * Run: -n 9
 * Run: -n 67 HWLOC_SYNTHETIC=pu:128
 */
#include <math.h>
#include <string.h>

#include "support/nodes.h"

enum { PERIOD = 61, MOST_VALUES = 40000, MOST_RANKS = 80, CALLS_TO_PROVE_BUSY = 40 };

static const int COUNTS[] = {1, 12, 13, 250, 3000, MOST_VALUES};

/* Inputs repeat after PERIOD elements, so that few sums have to be worked out. */
static double input[MOST_VALUES], output[MOST_VALUES], sums[PERIOD];

/* Of such different sizes that nearly every order of adding them rounds differently. */
static double input_of(int rank, int index)
{
    struct random random = {test_seed() + (uint64_t)rank * PERIOD + index % PERIOD};
    return ldexp((double)(int64_t)random_next(&random), random_between(&random, -4, 4));
}

/* Neighbours pair up until a power of two is left, and those are added pairwise. */
static double sum_pairwise(const double *values, int size)
{
    double partial[MOST_RANKS] = {0};
    int seats = 1;
    while (2 * seats <= size)
        seats *= 2;
    for (int seat = 0, rank = 0; seat < seats; seat++) {
        partial[seat] = values[rank++];
        if (seat < size - seats)
            partial[seat] += values[rank++];
    }
    for (int left = seats / 2; left > 0; left /= 2)
        for (int i = 0; i < left; i++)
            partial[i] = partial[2 * i] + partial[2 * i + 1];
    return partial[0];
}

/* `leaders` has, for each rank, the first rank on its node. */
static double documented_sum(const int *leaders, int size, int index)
{
    double node_sums[MOST_RANKS] = {0};
    int node_count = 0;
    for (int leader = 0; leader < size; leader++) {
        double values[MOST_RANKS] = {0};
        int count = 0;
        for (int rank = leader; rank < size; rank++)
            if (leaders[rank] == leader)
                values[count++] = input_of(rank, index);
        if (count > 0)
            node_sums[node_count++] = sum_pairwise(values, count);
    }
    return sum_pairwise(node_sums, node_count);
}

static void find_leaders(MPI_Comm comm, int *leaders)
{
    MPI_Comm node = node_part_of(comm);
    int leader = rank_in(comm);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, comm);
    MPI_Comm_free(&node);
}

static void check_output(const double *wanted, int first, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(output[i] == wanted[(first + i) % PERIOD]);
    memset(output, 0, count * sizeof *output);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)inout)[i] += ((double *)in)[i];
}

static void every_reduction_follows_the_order(MPI_Comm comm, int count, MPI_Op op)
{
    int rank = rank_in(comm);
    int size = size_of(comm);
    MPI_Allreduce(input, output, count, MPI_DOUBLE, op, comm);
    check_output(sums, 0, count);

    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(input, output, count, MPI_DOUBLE, op, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_output(sums, 0, count);

    MPI_Reduce(input, output, count, MPI_DOUBLE, op, count % size, comm);
    check_output(sums, 0, rank == count % size ? count : 0);

    MPI_Reduce_scatter_block(input, output, count / size, MPI_DOUBLE, op, comm);
    check_output(sums, rank * (count / size), count / size);
}

static void a_scan_does_not_depend_on_the_count(MPI_Comm comm)
{
    double short_scan[PERIOD];
    MPI_Scan(input, short_scan, PERIOD, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Scan(input, output, MOST_VALUES, MPI_DOUBLE, MPI_SUM, comm);
    check_output(short_scan, 0, MOST_VALUES);
}

static void sums_have_the_same_bits(MPI_Comm comm, MPI_Op own_sum)
{
    for (int i = 0; i < MOST_VALUES; i++)
        input[i] = i < PERIOD ? input_of(rank_in(comm), i) : input[i - PERIOD];
    int leaders[MOST_RANKS] = {0};
    find_leaders(comm, leaders);
    for (int i = 0; i < PERIOD; i++)
        sums[i] = documented_sum(leaders, size_of(comm), i);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < sizeof COUNTS / sizeof *COUNTS; i++)
            every_reduction_follows_the_order(comm, COUNTS[i], MPI_SUM);
        for (int i = 0; pass == 0 && i < CALLS_TO_PROVE_BUSY; i++)
            MPI_Barrier(comm);
    }
    every_reduction_follows_the_order(comm, PERIOD, own_sum);
    a_scan_does_not_depend_on_the_count(comm);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int size = size_of(MPI_COMM_WORLD);
    CHECK(size <= MOST_RANKS);
    MPI_Op own_sum = MPI_OP_NULL;
    MPI_Op_create(add, true, &own_sum);
    for (int cut = 0; cut <= size / 2; cut += size > 9 ? size / 3 : 1) {
        MPI_Comm comm = MPI_COMM_NULL;
        int rank = rank_in(MPI_COMM_WORLD);
        int key = cut % 2 ? rank % 3 : 0; /* which interleaves the nodes */
        MPI_Comm_split(MPI_COMM_WORLD, rank < cut, key, &comm);
        sums_have_the_same_bits(comm, own_sum);
        MPI_Comm_free(&comm);
    }
    MPI_Op_free(&own_sum);
    MPI_Finalize();
    return 0;
}
