#include "mpi/topology/dist_graph.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "mpi/topology/edge_exchange.h"

static struct error *check_ranks(const struct comm *comm, const int *ranks, int count, bool may_be_null,
                                 const char *name)
{
    if (count > 0 && !ranks)
        return error_new(MPI_ERR_ARG, "%s is a null pointer, but should hold %d ranks", name, count);
    for (int i = 0; i < count; i++) {
        bool is_member = ranks[i] >= 0 && ranks[i] < comm_size(comm);
        if (!is_member && !(may_be_null && ranks[i] == MPI_PROC_NULL))
            return error_new(MPI_ERR_RANK, "%s[%d] is %d, but the communicator's ranks are 0 to %d", name, i,
                             ranks[i], comm_size(comm) - 1);
    }
    return NULL;
}

static struct error *check_weight_array(const int *weights, int64_t count, const char *name)
{
    if (count == 0 || (weights && weights != MPI_WEIGHTS_EMPTY))
        return NULL;
    struct error *error = error_new(MPI_ERR_ARG, "%s is %s, but there are %" PRId64 " edges", name,
                                    weights ? "MPI_WEIGHTS_EMPTY" : "a null pointer", count);
    return error_cure(error, "pass MPI_UNWEIGHTED to do without weights");
}

static struct error *check_weights(const int *weights, int count, const char *name)
{
    if (weights == MPI_UNWEIGHTED)
        return NULL;
    struct error *error = check_weight_array(weights, count, name);
    for (int i = 0; i < count && !error; i++)
        if (weights[i] < 0)
            error = error_new(MPI_ERR_ARG, "%s[%d] is %d, which is negative", name, i, weights[i]);
    return error;
}

/* Returns `refusal`, if there is one, after doing what the other ranks need. */
static struct error *take_all_ranks(struct comm *comm, struct error *refusal, struct comm **graph)
{
    struct error *error = error_first(refusal, topology_take_ranks(comm, comm_size(comm), graph));
    if (error && *graph) {
        object_release(&(*graph)->object);
        *graph = NULL;
    }
    return error;
}

struct error *dist_graph_create_adjacent(struct comm *comm, int in_degree, const int *sources,
                                         const int *source_weights, int out_degree, const int *destinations,
                                         const int *destination_weights, struct comm **graph)
{
    struct error *error = comm_check_intra(comm);
    if (error)
        return error;
    error = error_first(check_ranks(comm, sources, in_degree, true, "sources"),
                        check_ranks(comm, destinations, out_degree, true, "destinations"));
    error = error_first(error, check_weights(source_weights, in_degree, "sourceweights"));
    error = error_first(error, check_weights(destination_weights, out_degree, "destweights"));
    error = take_all_ranks(comm, error, graph);
    if (error)
        return error;

    struct topology topology = {
        .kind = MPI_DIST_GRAPH,
        .sources = numbers_copied(sources, in_degree),
        .destinations = numbers_copied(destinations, out_degree),
        .is_weighted = source_weights != MPI_UNWEIGHTED && destination_weights != MPI_UNWEIGHTED,
    };
    if (topology.is_weighted) {
        topology.source_weights = numbers_copied(source_weights, in_degree);
        topology.destination_weights = numbers_copied(destination_weights, out_degree);
    }
    topology_attach(*graph, &topology);
    return NULL;
}

static struct error *count_edges(int source_count, const int *degrees, int *count)
{
    for (int i = 0; i < source_count; i++) {
        if (degrees[i] < 0)
            return error_new(MPI_ERR_ARG, "degrees[%d] is %d, which is negative", i, degrees[i]);
        if (__builtin_add_overflow(*count, degrees[i], count))
            return error_new(MPI_ERR_ARG, "the degrees come to more than %d edges", INT_MAX);
    }
    return NULL;
}

/* Leaves `named` empty if they are refused. */
static struct error *list_edges(const struct comm *comm, int source_count, const int *sources,
                                const int *degrees, const int *destinations, const int *weights,
                                struct edges *named)
{
    int count = 0;
    struct error *error = count_edges(source_count, degrees, &count);
    if (error)
        return error;
    error = error_first(check_ranks(comm, sources, source_count, false, "sources"),
                        check_ranks(comm, destinations, count, false, "destinations"));
    error = error_first(error, check_weights(weights, count, "weights"));
    if (error)
        return error;
    named->at = memory_zeroed(count, sizeof *named->at);
    for (int i = 0; i < source_count; i++) {
        for (int64_t end = named->count + degrees[i]; named->count < end; named->count++) {
            int weight = weights == MPI_UNWEIGHTED ? 0 : weights[named->count];
            named->at[named->count] = (struct edge){sources[i], destinations[named->count], weight};
        }
    }
    return NULL;
}

static void attach_edges(struct comm *comm, struct edges own, bool is_weighted)
{
    int rank = comm->team.rank;
    int in_degree = 0;
    int out_degree = 0;
    for (int64_t i = 0; i < own.count; i++) {
        in_degree += own.at[i].destination == rank;
        out_degree += own.at[i].source == rank;
    }
    struct topology topology = {
        .kind = MPI_DIST_GRAPH,
        .sources = numbers_zeroed(in_degree),
        .source_weights = numbers_zeroed(in_degree),
        .destinations = numbers_zeroed(out_degree),
        .destination_weights = numbers_zeroed(out_degree),
        .is_weighted = is_weighted,
    };
    for (int64_t i = 0, in = 0, out = 0; i < own.count; i++) {
        struct edge edge = own.at[i];
        if (edge.destination == rank) {
            topology.sources.at[in] = edge.source;
            topology.source_weights.at[in++] = edge.weight;
        }
        if (edge.source == rank) {
            topology.destinations.at[out] = edge.destination;
            topology.destination_weights.at[out++] = edge.weight;
        }
    }
    topology_attach(comm, &topology);
}

struct error *dist_graph_create(struct comm *comm, int source_count, const int *sources, const int *degrees,
                                const int *destinations, const int *weights, struct comm **graph)
{
    struct error *error = comm_check_intra(comm);
    if (error)
        return error;
    struct edges named = {0};
    struct edges own = {0};
    error = list_edges(comm, source_count, sources, degrees, destinations, weights, &named);
    error = error_first(error, edge_exchange(comm, named, &own));
    error = take_all_ranks(comm, error, graph);
    if (!error)
        attach_edges(*graph, own, weights != MPI_UNWEIGHTED);
    free(named.at);
    free(own.at);
    return error;
}

struct error *dist_graph_count_neighbours(struct comm *comm, int *in_degree, int *out_degree,
                                          bool *is_weighted)
{
    struct error *error = topology_check(comm, MPI_DIST_GRAPH);
    if (error)
        return error;
    *in_degree = topology_in_degree(comm);
    *out_degree = topology_out_degree(comm);
    *is_weighted = topology_of(comm)->is_weighted;
    return NULL;
}

static struct error *store_weights(struct numbers weights, int *to, int room, const char *name)
{
    if (to == MPI_UNWEIGHTED)
        return NULL;
    struct error *error = check_weight_array(to, smaller(weights.count, room), name);
    if (!error)
        numbers_store(weights, to, room);
    return error;
}

struct error *dist_graph_get_neighbours(struct comm *comm, int source_room, int *sources, int *source_weights,
                                        int destination_room, int *destinations, int *destination_weights)
{
    struct error *error = topology_check(comm, MPI_DIST_GRAPH);
    if (error)
        return error;
    const struct topology *graph = topology_of(comm);
    numbers_store(graph->sources, sources, source_room);
    numbers_store(graph->destinations, destinations, destination_room);
    if (!graph->is_weighted)
        return NULL;
    return error_first(
        store_weights(graph->source_weights, source_weights, source_room, "sourceweights"),
        store_weights(graph->destination_weights, destination_weights, destination_room, "destweights"));
}
