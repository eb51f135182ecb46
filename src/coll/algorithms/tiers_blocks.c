/* Gather, scatter and allgather across nodes. The blocks are put in node order, so that those of a node, and
 * those of a branch of nodes, make one message. */
#include <stdlib.h>

#include "base/memory.h"
#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"
#include "coll/algorithms/tiers.h"

/* Of blocks in node order, those of this node's members. */
static struct blocks blocks_of_neighbours(const struct tiers *tiers, struct blocks ordered)
{
    int start = ranks_at(&tiers->layout->starts, tiers->layout->node);
    if (blocks_are_regular(&ordered))
        return (struct blocks){.first = blocks_at(&ordered, start)};
    ordered.counts += start;
    ordered.displacements += start;
    return ordered;
}

/* Of blocks in node order, one bundle for each node. */
static struct blocks blocks_of_nodes(const struct tiers *tiers, struct blocks ordered)
{
    ordered.bundles = &tiers->layout->starts;
    return ordered;
}

/* A leader's part in a gather or a scatter. */
struct relay {
    struct family family;
    struct blocks ordered; /* only those of the leader's branch have memory behind them */
    struct blocks neighbours, nodes;
    bool must_reorder; /* this is the root, and `ordered` is not its own memory */
};

static void prepare_relay(const struct tiers *tiers, const struct blocks *all, int64_t block_bytes,
                          struct relay *relay)
{
    const struct node_layout *layout = tiers->layout;
    bool is_root = layout->node == tiers->root_node;
    tree_find_family(layout->nodes.size, layout->node, tiers->root_node, &relay->family);
    if (is_root && layout->is_consecutive) {
        relay->ordered = *all;
    } else {
        int first = ranks_at(&layout->starts, relay->family.own.first);
        int end = ranks_at(&layout->starts, relay->family.own.end);
        relay->ordered = build_stage(tiers->team, first, end, block_bytes);
    }
    relay->neighbours = blocks_of_neighbours(tiers, relay->ordered);
    relay->nodes = blocks_of_nodes(tiers, relay->ordered);
    relay->must_reorder = is_root && !layout->is_consecutive;
}

void tiers_gather(const struct tiers *tiers, struct buffer own, const struct blocks *all)
{
    if (!tiers->is_leader) {
        build_gather(&tiers->node, own, NULL, tiers->leader);
        return;
    }
    struct relay relay;
    prepare_relay(tiers, all, buffer_bytes(&own), &relay);
    build_gather(&tiers->node, own, &relay.neighbours, tiers->leader);
    build_ascent(&tiers->leaders, &relay.family, &relay.nodes);
    if (!relay.must_reorder)
        return;
    int *members = node_layout_list_members(tiers->layout);
    for (int place = 0; place < tiers->team->size; place++)
        step_copy(tiers->team, blocks_at(all, members[place]), blocks_at(&relay.ordered, place));
    free(members);
}

void tiers_scatter(const struct tiers *tiers, const struct blocks *all, struct buffer own)
{
    if (!tiers->is_leader) {
        build_scatter(&tiers->node, NULL, own, tiers->leader);
        return;
    }
    struct relay relay;
    prepare_relay(tiers, all, buffer_bytes(&own), &relay);
    if (relay.must_reorder) {
        int *members = node_layout_list_members(tiers->layout);
        for (int place = 0; place < tiers->team->size; place++)
            step_copy(tiers->team, blocks_at(&relay.ordered, place), blocks_at(all, members[place]));
        free(members);
        /* In place, the root's block must not come back from the copy: the send buffer may be read-only. */
        struct buffer given = blocks_at(all, tiers->team->rank);
        if (own.base == given.base && own.type == given.type)
            own = blocks_at(&relay.neighbours, tiers->node.rank);
    }
    build_descent(&tiers->leaders, &relay.family, &relay.nodes);
    build_scatter(&tiers->node, &relay.neighbours, own, tiers->leader);
}

/* The blocks follow one another in node order, and each member's is in its place. */
static void allgather_in_order(const struct tiers *tiers, struct blocks ordered)
{
    struct blocks neighbours = blocks_of_neighbours(tiers, ordered);
    struct blocks nodes = blocks_of_nodes(tiers, ordered);
    struct buffer own = blocks_at(&neighbours, tiers->node.rank);
    if (blocks_are_regular(&ordered))
        build_gather(&tiers->node, own, &neighbours, tiers->leader);
    else
        build_gatherv(&tiers->node, own, &neighbours, tiers->leader);
    if (tiers->is_leader)
        build_allgather(&tiers->leaders, &nodes, NOBODY);
    tiers_bcast_within_node(tiers, blocks_range(&ordered, 0, tiers->team->size));
}

/* An allgather through a packed copy. Each pass takes the same fraction of every block, so that the copy
 * stays small and all nodes have something to send. */
struct staging {
    const struct blocks *all;
    int64_t passes;
    int *members;             /* in node order */
    int64_t *sizes, *offsets; /* of their pieces in the present pass */
};

/* Where the piece for a pass starts in the block at a place. */
static int64_t piece_start(const struct staging *staging, int place, int64_t pass)
{
    int64_t bytes = blocks_bytes_at(staging->all, staging->members[place]);
    return smaller(bytes, pass * ((bytes + staging->passes - 1) / staging->passes));
}

static void allgather_pieces(const struct tiers *tiers, const struct staging *staging, int64_t pass)
{
    const struct view *team = tiers->team;
    int64_t bytes = 0;
    for (int place = 0; place < team->size; place++) {
        staging->offsets[place] = bytes;
        staging->sizes[place] = piece_start(staging, place, pass + 1) - piece_start(staging, place, pass);
        bytes += staging->sizes[place];
    }
    schedule_recycle_scratch(team->schedule);
    struct buffer stage = buffer_of_bytes(schedule_scratch(team->schedule, bytes), 0);
    struct blocks pieces = {.first = stage, .counts = staging->sizes, .displacements = staging->offsets};

    int own_place = ranks_at(&tiers->layout->starts, tiers->layout->node) + tiers->node.rank;
    if (staging->sizes[own_place] > 0)
        step_pack(team, blocks_at(staging->all, team->rank), piece_start(staging, own_place, pass),
                  blocks_at(&pieces, own_place));
    allgather_in_order(tiers, pieces);
    for (int place = 0; place < team->size; place++)
        if (place != own_place && staging->sizes[place] > 0)
            step_unpack(team, blocks_at(staging->all, staging->members[place]),
                        piece_start(staging, place, pass), blocks_at(&pieces, place));
}

void tiers_allgather(const struct tiers *tiers, const struct blocks *all)
{
    if (blocks_are_regular(all) && tiers->layout->is_consecutive) {
        allgather_in_order(tiers, *all);
        return;
    }
    int size = tiers->team->size;
    struct staging staging = {
        .all = all,
        .passes = parts_for(blocks_total_bytes(all, size), scratch_limit(size)),
        .members = node_layout_list_members(tiers->layout),
        .sizes = memory_zeroed(size, sizeof(int64_t)),
        .offsets = memory_zeroed(size, sizeof(int64_t)),
    };
    for (int64_t pass = 0; pass < staging.passes; pass++)
        allgather_pieces(tiers, &staging, pass);
    free(staging.members);
    free(staging.sizes);
    free(staging.offsets);
}
