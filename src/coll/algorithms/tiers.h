/* tiers.h - collectives of a team on several nodes, each made of one within the nodes and one between them.
 *
 * Only a node's leader uses the network. That is its first member, or the call's root if that is on the node.
 */
#pragma once

#include <stdbool.h>

#include "coll/node_layout.h"
#include "coll/schedule.h"

struct tiers {
    const struct view *team;
    struct node_layout *layout;
    struct view node, leaders;
    int leader;    /* as a member of `node` */
    int root_node; /* as a member of `leaders` */
    bool is_leader;
    bool may_go_direct;
};

/* From the leader. */
void tiers_bcast_within_node(const struct tiers *tiers, struct buffer data);

/* Any reduction or scan. A scan needs each node's members to be consecutive. */
void tiers_reduce(const struct tiers *tiers, const struct call *call);

/* As their namesakes in build.h. A gather and a scatter stage their blocks, so those should be small. */
void tiers_gather(const struct tiers *tiers, struct buffer own, const struct blocks *all);
void tiers_scatter(const struct tiers *tiers, const struct blocks *all, struct buffer own);
void tiers_allgather(const struct tiers *tiers, const struct blocks *all);
