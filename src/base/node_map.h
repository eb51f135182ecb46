/* node_map.h - which node each rank of a job is on, in a size that does not grow with a regular job.
 *
 * Nodes are numbered from 0. A block deals so many consecutive ranks to each of some consecutive nodes, and
 * the blocks repeat until all ranks are placed: the form of PMI_process_mapping. A zeroed map has no blocks.
 */
#pragma once

#include "base/ranks.h"

struct node_block {
    int first_node, node_count, ranks_per_node;
    int64_t first_rank;
};

struct node_map {
    int node_count;
    int64_t period; /* how many ranks the blocks place before they repeat */
    int block_count, block_capacity;
    struct node_block *blocks;
};

/* The counts are positive. */
void node_map_append(struct node_map *map, int first_node, int node_count, int ranks_per_node);
void node_map_clear(struct node_map *map);

int node_map_find(const struct node_map *map, int rank);

/* How many ranks from this one on are dealt to its node in one go. */
int node_map_stretch(const struct node_map *map, int rank);

/* Appends those of a job's `size` ranks that are on a node, in order. */
void node_map_list_ranks(const struct node_map *map, int node, int size, struct ranks *ranks);
