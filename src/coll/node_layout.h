/* node_layout.h - how the members of a team lie on the nodes, as one member sees it.
 *
 * The team's nodes are numbered in the order of their first members. "Node order" lists the members node by
 * node, and by rank within each. Working a layout out needs no communication, and one step for each
 * stretch of consecutive processes on a node. What is kept is runs, of which a regular job has a handful at
 * any size.
 *
 * Owns:    a layout borrows its map and its processes.
 * Threads: under the library's lock.
 */
#pragma once

#include <stdbool.h>

#include "base/node_map.h"
#include "base/ranks.h"

struct node_layout {
    const struct ranks *processes; /* the team's */
    const struct node_map *map;
    struct ranks nodes;      /* each node's number in the map */
    struct ranks leaders;    /* each node's first member */
    struct ranks starts;     /* where each node begins in node order, and then the team's size */
    struct ranks neighbours; /* the members on this member's node */
    int node;                /* this member's */
    int local_rank;          /* its position among the neighbours */
    bool is_consecutive;     /* node order is rank order */
    int users;
};

/* Teams with the very same `processes`, as duplicates have, share one layout. */
struct node_layout *node_layout_share(const struct node_map *map, const struct ranks *processes, int rank);
void node_layout_release(struct node_layout *layout);

/* Whether there is one node, or one member on each. */
static inline bool node_layout_is_flat(const struct node_layout *layout)
{
    return layout->nodes.size == 1 || layout->nodes.size == layout->processes->size;
}

/* For a view of the whole team. Of uneven nodes, it is the mean. */
static inline int node_layout_members_per_link(const struct node_layout *layout)
{
    return layout->nodes.size == 1 ? 0 : layout->processes->size / layout->nodes.size;
}

int node_layout_node_of(struct node_layout *layout, int member);

/* The members in node order, for the caller to free. */
int *node_layout_list_members(struct node_layout *layout);
