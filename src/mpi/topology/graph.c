#include "mpi/topology/graph.h"

static int edges_before(const int *index, int node)
{
    return node > 0 ? index[node - 1] : 0;
}

static struct error *check_graph(const struct comm *comm, int nodes, const int *index, const int *edges)
{
    if (nodes > comm_size(comm))
        return error_new(MPI_ERR_ARG, "the graph has %d nodes, but the communicator only %d ranks", nodes,
                         comm_size(comm));
    for (int node = 0; node < nodes; node++)
        if (index[node] < edges_before(index, node))
            return error_new(MPI_ERR_ARG,
                             "indx[%d] is %d, but it counts the edges so far, of which there are %d already",
                             node, index[node], edges_before(index, node));
    int edge_count = edges_before(index, nodes);
    if (edge_count > 0 && !edges)
        return error_new(MPI_ERR_ARG, "edges is a null pointer, but should hold %d entries", edge_count);
    for (int i = 0; i < edge_count; i++)
        if (edges[i] < 0 || edges[i] >= nodes)
            return error_new(MPI_ERR_ARG, "edges[%d] is %d, but the nodes are 0 to %d", i, edges[i],
                             nodes - 1);
    return comm_check_intra(comm);
}

/* A part of the graph's own edges. */
static struct numbers neighbours_of(const struct topology *graph, int node)
{
    int first = edges_before(graph->index.at, node);
    return (struct numbers){graph->edges.at + first, graph->index.at[node] - first};
}

struct error *graph_create(struct comm *comm, int nodes, const int *index, const int *edges,
                           struct comm **graph)
{
    struct error *error = check_graph(comm, nodes, index, edges);
    if (!error)
        error = topology_take_ranks(comm, nodes, graph);
    if (error || !*graph)
        return error;
    struct topology topology = {
        .kind = MPI_GRAPH,
        .index = numbers_copied(index, nodes),
        .edges = numbers_copied(edges, edges_before(index, nodes)),
    };
    struct numbers own = neighbours_of(&topology, comm->team.rank);
    topology.sources = numbers_copied(own.at, own.count);
    topology.destinations = numbers_copied(own.at, own.count);
    topology_attach(*graph, &topology);
    return NULL;
}

struct error *graph_map(struct comm *comm, int nodes, const int *index, const int *edges, int *rank)
{
    struct error *error = check_graph(comm, nodes, index, edges);
    if (!error)
        *rank = comm->team.rank < nodes ? comm->team.rank : MPI_UNDEFINED;
    return error;
}

struct error *graph_get_sizes(struct comm *comm, int *nodes, int *edges)
{
    struct error *error = topology_check(comm, MPI_GRAPH);
    if (error)
        return error;
    *nodes = topology_of(comm)->index.count;
    *edges = topology_of(comm)->edges.count;
    return NULL;
}

struct error *graph_get(struct comm *comm, int index_room, int edge_room, int *index, int *edges)
{
    struct error *error = topology_check(comm, MPI_GRAPH);
    if (error)
        return error;
    const struct topology *graph = topology_of(comm);
    numbers_store(graph->index, index, index_room);
    numbers_store(graph->edges, edges, edge_room);
    return error_first(topology_check_room(index_room, graph->index.count, "maxindex"),
                       topology_check_room(edge_room, graph->edges.count, "maxedges"));
}

struct error *graph_count_neighbours(struct comm *comm, int rank, int *count)
{
    struct error *error = error_first(topology_check(comm, MPI_GRAPH), group_check_rank(comm->group, rank));
    if (!error)
        *count = neighbours_of(topology_of(comm), rank).count;
    return error;
}

struct error *graph_get_neighbours(struct comm *comm, int rank, int room, int *neighbours)
{
    int count = 0;
    struct error *error = graph_count_neighbours(comm, rank, &count);
    if (error)
        return error;
    numbers_store(neighbours_of(topology_of(comm), rank), neighbours, room);
    return topology_check_room(room, count, "maxneighbors");
}
