/* dist_graph.h - distributed graph topologies, of which a rank holds only its own edges.
 *
 * Weights come unchecked, and may be MPI_UNWEIGHTED or MPI_WEIGHTS_EMPTY. A rank whose edges are refused
 * takes part all the same, so that the others do not wait for it.
 */
#pragma once

#include "mpi/topology/topology.h"

/* A neighbour may be MPI_PROC_NULL, as those of a grid are. */
struct error *dist_graph_create_adjacent(struct comm *comm, int in_degree, const int *sources,
                                         const int *source_weights, int out_degree, const int *destinations,
                                         const int *destination_weights, struct comm **graph);

/* A rank lists its edges by the rank that named them, and then in the order named. */
struct error *dist_graph_create(struct comm *comm, int source_count, const int *sources, const int *degrees,
                                const int *destinations, const int *weights, struct comm **graph);

struct error *dist_graph_count_neighbours(struct comm *comm, int *in_degree, int *out_degree,
                                          bool *is_weighted);

/* Stores as many as there is room for. */
struct error *dist_graph_get_neighbours(struct comm *comm, int source_room, int *sources, int *source_weights,
                                        int destination_room, int *destinations, int *destination_weights);
