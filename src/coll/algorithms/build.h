/* build.h - the algorithms, each a function that adds one member's steps to a schedule.
 *
 * A builder reads nothing but its arguments. It expects no transfer to be under way and leaves none, so
 * builders can follow one another, over the same view or different ones.
 */
#pragma once

#include "coll/algorithms/shares.h"
#include "coll/call.h"
#include "coll/schedule.h"
#include "coll/tree.h"

enum { NOBODY = -1 };

void build_barrier(const struct view *view);
void build_bcast(const struct view *view, struct buffer data, int root);

/* `all` counts at the root only, whose `own` may be its block of `all`. */
void build_gather(const struct view *view, struct buffer own, const struct blocks *all, int root);
void build_scatter(const struct view *view, const struct blocks *all, struct buffer own, int root);

/* The same for blocks of any sizes. */
void build_gatherv(const struct view *view, struct buffer own, const struct blocks *all, int root);
void build_scatterv(const struct view *view, const struct blocks *all, struct buffer own, int root);

/* Packed blocks of which only those from `first` to `end` - 1 have memory behind them. */
struct blocks build_stage(const struct view *view, int first, int end, int64_t block_bytes);

/* Hands each member the blocks of its branch, within the memory that every member has for them. */
void build_descent(const struct view *view, const struct family *family, const struct blocks *all);

/* The reverse. */
void build_ascent(const struct view *view, const struct family *family, const struct blocks *all);

/* Each member's block is in its place already. `informed` is the root of a descent that put them there, or
 * NOBODY. */
void build_allgather(const struct view *view, const struct blocks *all, int informed);

/* `send` may be in place. */
void build_alltoall(const struct view *view, const struct blocks *send, const struct blocks *recv);

/* The blocks are one for each edge, or with `sends_one_block`, all destinations get the first of `send`. */
void build_neighbour_exchange(const struct view *view, const struct neighbourhood *neighbourhood,
                              const struct blocks *send, bool sends_one_block, const struct blocks *recv);

/* These take scratch in proportion to the data, which the caller cuts into segments. */
void build_reduce(const struct view *view, const struct reduction *reduction, int root);
void build_allreduce(const struct view *view, const struct reduction *reduction);
void build_scan(const struct view *view, const struct reduction *reduction);
void build_exscan(const struct view *view, const struct reduction *reduction);

/* Receives a member's partial result and merges it, after which this member's own is in the output. */
void build_absorption(const struct view *view, struct reduction *partial, int member, struct buffer incoming);

/* Of `blocks`, only the counts matter. It recycles the schedule's scratch. */
void build_reduce_scatter(const struct view *view, const struct reduction *reduction,
                          const struct blocks *blocks);

/* One segment of a reduce-scatter among two members or more, which starts at the element `index`. What it has
 * of this member's share goes to `landing`, which may overlap the input. Its own output is not used. */
void build_scattering(const struct view *view, struct reduction segment, int64_t index,
                      const struct shares *shares, void *landing);

/* Reduces block i of every member's `input` into `output` at member i. `output` is this member's block of
 * `input`, or starts where `input` does, or lies apart from it. */
void build_block_reduction(const struct view *view, struct op *op, const struct blocks *input, void *output);

/* Scratch in the shape of the data. */
static inline struct buffer reduction_scratch(const struct view *view, const struct reduction *reduction)
{
    return schedule_scratch_for(view->schedule, reduction->count, reduction->type);
}

/* The member `distance` places on, round the end. The distance may be as low as -size. */
static inline int member_after(int member, int64_t distance, int size)
{
    int64_t place = member + distance;
    if (place < 0)
        return (int)(place + size);
    return (int)(place < size ? place : place - size);
}
