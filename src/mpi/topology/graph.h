/* graph.h - graph topologies, of which every rank holds the whole.
 *
 * The neighbours of node i are edges[index[i - 1]] to edges[index[i] - 1].
 */
#pragma once

#include "mpi/topology/topology.h"

struct error *graph_create(struct comm *comm, int nodes, const int *index, const int *edges,
                           struct comm **graph);
struct error *graph_map(struct comm *comm, int nodes, const int *index, const int *edges, int *rank);

struct error *graph_get_sizes(struct comm *comm, int *nodes, int *edges);
struct error *graph_get(struct comm *comm, int index_room, int edge_room, int *index, int *edges);
struct error *graph_count_neighbours(struct comm *comm, int rank, int *count);
struct error *graph_get_neighbours(struct comm *comm, int rank, int room, int *neighbours);
