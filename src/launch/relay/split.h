/* split.h - the shape of the tree. Every branch is a range of nodes, and the first of them heads the rest. */
#pragma once

struct node_range {
    int first, count;
};

/* Cuts `whole` into ranges of about equal size, in order, and returns how many. If `own_node` lies within, it
 * is a range by itself. `parts` has room for `fan_out` + 2. */
int split_nodes(struct node_range whole, int own_node, int fan_out, struct node_range *parts);
