/* Grids and graphs answer as plain arrays predict, and their collectives bring each block along its edge.
 *
 * Run: -n 1
 * Run: -n 2
 * Run: -n 6 KEEL_UNEXPECTED_BYTES=16K
 */
#include <limits.h>
#include <string.h>

#include "support/check.h"

enum { MOST_EDGES = 200, UNTOUCHED = -7 };

static int me, size;

/* What a rank expects of a topology. */
struct expected {
    int in_degree, out_degree;
    int sources[MOST_EDGES];
    int sent_as[MOST_EDGES]; /* the position of each incoming block among its sender's */
};

enum kind { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, KINDS };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

#define CALL(name, ...)                                                                       \
    (form == PERSISTENT    ? MPI_Neighbor_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request) \
     : form == NONBLOCKING ? MPI_Ineighbor_##name(__VA_ARGS__, &request)                      \
                           : MPI_Neighbor_##name(__VA_ARGS__))

/* The forms with displacements receive their blocks in reverse. */
static MPI_Request exchange(enum kind kind, enum form form, MPI_Comm comm, const int *out, int *in,
                            int in_degree, int length)
{
    int counts[MOST_EDGES], forward[MOST_EDGES], backward[MOST_EDGES];
    MPI_Aint forward_bytes[MOST_EDGES], backward_bytes[MOST_EDGES];
    MPI_Datatype types[MOST_EDGES];
    for (int i = 0; i < MOST_EDGES; i++) {
        counts[i] = length;
        types[i] = MPI_INT;
        forward[i] = i * length;
        backward[i] = (in_degree - 1 - i) * length;
        forward_bytes[i] = forward[i] * (MPI_Aint)sizeof(int);
        backward_bytes[i] = backward[i] * (MPI_Aint)sizeof(int);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    if (kind == ALLGATHER)
        CALL(allgather, out, length, MPI_INT, in, length, MPI_INT, comm);
    else if (kind == ALLGATHERV)
        CALL(allgatherv, out, length, MPI_INT, in, counts, backward, MPI_INT, comm);
    else if (kind == ALLTOALL)
        CALL(alltoall, out, length, MPI_INT, in, length, MPI_INT, comm);
    else if (kind == ALLTOALLV)
        CALL(alltoallv, out, counts, forward, MPI_INT, in, counts, backward, MPI_INT, comm);
    else
        CALL(alltoallw, out, counts, forward_bytes, types, in, counts, backward_bytes, types, comm);
    return request;
}

static void check_exchange(enum kind kind, enum form form, MPI_Comm comm, const struct expected *expected,
                           int length)
{
    int *out = expected->out_degree ? malloc(sizeof *out * expected->out_degree * length) : NULL;
    int *in = expected->in_degree ? malloc(sizeof *in * expected->in_degree * length) : NULL;
    for (int i = 0; i < expected->out_degree * length; i++)
        out[i] = i * size + rank_in(comm);
    for (int i = 0; i < expected->in_degree * length; i++)
        in[i] = UNTOUCHED;
    MPI_Request request = exchange(kind, form, comm, out, in, expected->in_degree, length);
    if (form == PERSISTENT)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&request);

    for (int block = 0; block < expected->in_degree; block++) {
        int place = kind == ALLGATHER || kind == ALLTOALL ? block : expected->in_degree - 1 - block;
        int first = kind <= ALLGATHERV ? 0 : expected->sent_as[block] * length;
        int source = expected->sources[block];
        for (int i = 0; i < length; i++)
            CHECK_EQUAL(in[place * length + i],
                        source == MPI_PROC_NULL ? UNTOUCHED : (first + i) * size + source);
    }
    free(out);
    free(in);
}

/* Works on a duplicate that outlives the original. */
static void check_and_free(MPI_Comm original, int kind_of_topology, const struct expected *expected,
                           int length)
{
    MPI_Comm comm;
    MPI_Comm_dup(original, &comm);
    MPI_Comm_free(&original);
    int status = 0;
    MPI_Topo_test(comm, &status);
    CHECK_EQUAL(status, kind_of_topology);
    for (enum kind kind = 0; kind < KINDS; kind++)
        for (enum form form = 0; form < FORMS; form++)
            check_exchange(kind, form, comm, expected, length);
    MPI_Comm_free(&comm);
}

static void check_slice(MPI_Comm grid, const int dims[3], const int coords[3])
{
    MPI_Comm slice;
    int kept[2], periods[2], place[2];
    MPI_Cart_sub(grid, (int[]){1, 0, 5}, &slice);
    MPI_Cart_get(slice, 2, kept, periods, place);
    CHECK(kept[0] == dims[0] && kept[1] == dims[2] && place[0] == coords[0] && place[1] == coords[2]);
    int sum = 0;
    MPI_Allreduce(&coords[1], &sum, 1, MPI_INT, MPI_SUM, slice);
    CHECK_EQUAL(sum, coords[1] * dims[0] * dims[2]);
    MPI_Comm_free(&slice);
}

static void check_grid(const int dims[3], const int periods[3])
{
    MPI_Comm grid;
    int mapped = 0;
    MPI_Cart_map(MPI_COMM_WORLD, 3, dims, periods, &mapped);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, true, &grid);
    CHECK_EQUAL(mapped, me < dims[0] * dims[1] * dims[2] ? me : MPI_UNDEFINED);
    CHECK_EQUAL(grid == MPI_COMM_NULL, mapped == MPI_UNDEFINED);
    if (grid == MPI_COMM_NULL)
        return;
    int coords[3];
    MPI_Cart_coords(grid, me, 3, coords);
    CHECK_EQUAL((coords[0] * dims[1] + coords[1]) * dims[2] + coords[2], me);
    struct expected expected = {.in_degree = 6, .out_degree = 6};
    for (int block = 0; block < 6; block++) {
        int direction = block / 2;
        int there[3] = {coords[0], coords[1], coords[2]};
        there[direction] += block % 2 ? 1 : -1;
        expected.sources[block] = MPI_PROC_NULL;
        if (periods[direction] || (there[direction] >= 0 && there[direction] < dims[direction]))
            MPI_Cart_rank(grid, there, &expected.sources[block]);
        expected.sent_as[block] = block % 2 ? block - 1 : block + 1;
        int ends[2];
        MPI_Cart_shift(grid, direction, 1, &ends[0], &ends[1]);
        CHECK_EQUAL(ends[block % 2], expected.sources[block]);
    }
    check_slice(grid, dims, coords);
    check_and_free(grid, MPI_CART, &expected, 3);
}

static void grids_of_every_shape(struct random *random)
{
    for (int points = 1; points <= size; points++) {
        int dims[3] = {0, points % 2 ? 0 : 2, 0};
        MPI_Dims_create(points, 3, dims);
        check_grid(dims, (int[]){1, 1, 1});
        check_grid(dims, (int[]){random_below(random, 2), 0, random_below(random, 2)});
    }
}

static void the_longest_shift_does_not_overflow(void)
{
    MPI_Comm ring, point;
    int source = 0, destination = 0;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){1}, false, &ring);
    MPI_Cart_shift(ring, 0, INT_MIN, &source, &destination);
    CHECK_EQUAL(source, (me - (long long)INT_MIN) % size);
    CHECK_EQUAL((destination - (long long)INT_MIN) % size, me);
    MPI_Cart_sub(ring, (int[]){0}, &point);
    CHECK_EQUAL(point != MPI_COMM_NULL, me == 0);
    if (me == 0)
        check_and_free(point, MPI_CART, &(struct expected){0}, 1);
    MPI_Comm_free(&ring);
}

static void a_ring_as_a_graph(void)
{
    int index[MOST_EDGES], edges[MOST_EDGES], got_index[MOST_EDGES], got_edges[MOST_EDGES];
    for (int node = 0, count = 0; node < size; node++) {
        edges[count++] = (node + size - 1) % size;
        edges[count++] = (node + 1) % size;
        index[node] = count;
    }
    MPI_Comm graph;
    int nodes = 0, edge_count = 0;
    MPI_Graph_create(MPI_COMM_WORLD, size, index, edges, false, &graph);
    MPI_Graphdims_get(graph, &nodes, &edge_count);
    CHECK(nodes == size && edge_count == 2 * size);
    MPI_Graph_get(graph, MOST_EDGES, MOST_EDGES, got_index, got_edges);
    CHECK(memcmp(got_index, index, nodes * sizeof(int)) == 0);
    CHECK(memcmp(got_edges, edges, edge_count * sizeof(int)) == 0);

    /* With up to two ranks both edges lead to one, and then pair up in order. */
    struct expected expected = {.out_degree = 2, .sent_as = {size > 2, size <= 2}};
    MPI_Graph_neighbors_count(graph, me, &expected.in_degree);
    MPI_Graph_neighbors(graph, me, 2, expected.sources);
    CHECK(expected.in_degree == 2 && expected.sources[1] == (me + 1) % size);
    check_and_free(graph, MPI_GRAPH, &expected, 2);
}

/* Edge i has weight i, and the ranks name consecutive shares of them. */
static void check_distributed_graph(struct random *random, int edge_count, int length)
{
    int from[MOST_EDGES], to[MOST_EDGES], weights[MOST_EDGES], ones[MOST_EDGES], sent_by[MOST_EDGES] = {0};
    int destinations[MOST_EDGES], in_weights[MOST_EDGES], out_weights[MOST_EDGES];
    struct expected expected = {0};
    for (int i = 0; i < edge_count; i++) {
        from[i] = random_below(random, size);
        to[i] = random_below(random, size);
        weights[i] = i;
        ones[i] = 1;
        if (to[i] == me) {
            in_weights[expected.in_degree] = i;
            expected.sources[expected.in_degree] = from[i];
            expected.sent_as[expected.in_degree++] = sent_by[from[i]];
        }
        if (from[i] == me) {
            out_weights[expected.out_degree] = i;
            destinations[expected.out_degree++] = to[i];
        }
        sent_by[from[i]]++;
    }
    MPI_Comm graphs[2];
    int first = edge_count * me / size;
    MPI_Dist_graph_create(MPI_COMM_WORLD, edge_count * (me + 1) / size - first, from + first, ones,
                          to + first, weights + first, MPI_INFO_NULL, false, &graphs[0]);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, expected.in_degree, expected.sources, in_weights,
                                   expected.out_degree, destinations, out_weights, MPI_INFO_NULL, false,
                                   &graphs[1]);
    for (int i = 0; i < 2; i++) {
        int in_degree = 0, out_degree = 0, is_weighted = 0, got[4][MOST_EDGES];
        MPI_Dist_graph_neighbors_count(graphs[i], &in_degree, &out_degree, &is_weighted);
        CHECK(in_degree == expected.in_degree && out_degree == expected.out_degree && is_weighted);
        MPI_Dist_graph_neighbors(graphs[i], MOST_EDGES, got[0], got[1], MOST_EDGES, got[2], got[3]);
        for (int j = 0; j < in_degree; j++)
            CHECK(got[0][j] == expected.sources[j] && got[1][j] == in_weights[j]);
        for (int j = 0; j < out_degree; j++)
            CHECK(got[2][j] == destinations[j] && got[3][j] == out_weights[j]);
        check_and_free(graphs[i], MPI_DIST_GRAPH, &expected, length);
    }
}

static void a_neighbour_may_be_null(void)
{
    MPI_Comm graph;
    struct expected expected = {2, 2, .sources = {MPI_PROC_NULL, me}};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, expected.sources, MPI_UNWEIGHTED, 2,
                                   (int[]){me, MPI_PROC_NULL}, MPI_UNWEIGHTED, MPI_INFO_NULL, false, &graph);
    int sources[2] = {0, UNTOUCHED};
    MPI_Dist_graph_neighbors(graph, 1, sources, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED);
    CHECK(sources[0] == MPI_PROC_NULL && sources[1] == UNTOUCHED);
    check_and_free(graph, MPI_DIST_GRAPH, &expected, 1);
}

static int least_spread_of_three(int points)
{
    int least = INT_MAX;
    for (int low = 1; low <= points / low; low++)
        for (int middle = low; low * middle * middle <= points; middle++)
            if (points % (low * middle) == 0 && points / (low * middle) - low < least)
                least = points / (low * middle) - low;
    return least;
}

static void dimensions_are_as_even_as_can_be(void)
{
    for (int points = 1; points < 2000; points++) {
        int dims[3] = {0};
        MPI_Dims_create(points, 3, dims);
        CHECK(dims[0] >= dims[1] && dims[1] >= dims[2] && dims[0] * dims[1] * dims[2] == points);
        CHECK_EQUAL(dims[0] - dims[2], least_spread_of_three(points));
    }
    int tied[3] = {0};
    MPI_Dims_create(5040, 3, tied);
    CHECK(tied[0] == 21 && tied[2] == 15); /* not 20 and 14 */
    int many[40] = {0};
    MPI_Dims_create(1 << 30, 40, many);
    CHECK(many[0] == 2 && many[29] == 2 && many[30] == 1 && many[39] == 1);
    int two[2] = {0};
    MPI_Dims_create(INT_MAX, 2, two);
    CHECK(two[0] == INT_MAX && two[1] == 1);
}

static void bad_arguments_are_refused(void)
{
    MPI_Comm world = MPI_COMM_WORLD, made;
    int result = 0, pair[2] = {0};
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    MPI_Topo_test(world, &result);
    CHECK_EQUAL(result, MPI_UNDEFINED);
    CHECK_CLASS(MPI_Dims_create(7, 2, (int[]){0, 3}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(12, 2, (int[]){2, 3}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Cartdim_get(world, &result), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Neighbor_allgather(&me, 1, MPI_INT, pair, 1, MPI_INT, world), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Cart_create(world, 2, (int[]){1 << 16, 1 << 16}, pair, false, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_create(world, 2, (int[]){1, 0}, pair, false, &made), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Graph_create(world, 1, (int[]){1}, (int[]){1}, false, &made), MPI_ERR_ARG);

    int target = me == 0 ? size : 0;
    int code = MPI_Dist_graph_create(world, 1, &me, (int[]){1}, &target, MPI_UNWEIGHTED, MPI_INFO_NULL, false,
                                     &made);
    CHECK_CLASS(code, me == 0 ? MPI_ERR_RANK : MPI_SUCCESS);
    if (made != MPI_COMM_NULL)
        MPI_Comm_free(&made);

    MPI_Cart_create(world, 1, &size, (int[]){0}, false, &made);
    CHECK_CLASS(MPI_Cart_rank(made, &size, &result), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_coords(made, size, 1, pair), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Cart_coords(made, 0, 0, pair), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_shift(made, 1, 1, &pair[0], &pair[1]), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Graph_neighbors_count(made, 0, &result), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Neighbor_alltoall(MPI_IN_PLACE, 1, MPI_INT, pair, 1, MPI_INT, made), MPI_ERR_BUFFER);
    MPI_Comm_free(&made);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    me = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    struct random random = {test_seed()};
    grids_of_every_shape(&random);
    the_longest_shift_does_not_overflow();
    a_ring_as_a_graph();
    check_distributed_graph(&random, 0, 1);
    check_distributed_graph(&random, size, 5);
    /* More transfers than a schedule has under way, of which few can leave before they are received. */
    check_distributed_graph(&random, MOST_EDGES, 2000);
    a_neighbour_may_be_null();
    if (me == 0)
        dimensions_are_as_even_as_can_be();
    bad_arguments_are_refused();
    MPI_Finalize();
}
