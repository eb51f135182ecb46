/* schedule.h - one member's part in a collective, as a list of steps.
 *
 * Steps begin in order. Local ones finish at once; sends and receives run on until the next wait. Adding a
 * step touches neither the data nor the engine, so a schedule can be built for any team and only looked at.
 *
 * Owns: its scratch memory, and a reference to every datatype and operation that a step names. It points
 *       into itself, so it is not moved. A small one allocates nothing.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "coll/call.h"
#include "datatype/buffer.h"
#include "datatype/op.h"
#include "msg/team.h"

enum step_kind {
    STEP_SEND,
    STEP_RECEIVE,
    STEP_WAIT,
    STEP_COPY,
    STEP_PACK,
    STEP_UNPACK,
    STEP_STRIDE,
    STEP_COMBINE,
    STEP_DIRECT,
};

/* Runs of bytes, equally spaced where they come from and where they go. */
struct strides {
    const char *from;
    int64_t count, from_stride, to_stride;
};

struct step {
    enum step_kind kind;
    int peer;           /* of a send or a receive: a rank in `team` */
    struct buffer data; /* what is written; in a send or a pack, what is read */
    union {
        const struct team *team;
        struct buffer from;
        struct strides strides;
        struct {
            int64_t offset, bytes;
            void *packed;
        } piece;
        struct {
            const void *left, *right;
            struct op *op;
        } operands;
        struct {
            enum call_kind kind;
            int root;
            const void *input;
            struct op *op; /* predefined; NULL except in a reduce */
        } call;
    };
};

enum { SCHEDULE_INLINE_STEPS = 48, SCHEDULE_INLINE_SCRATCH = 1024 };

struct schedule {
    struct step *steps;
    int64_t count, capacity;
    struct error *error; /* met while building; the steps are then no more than an outline */
    struct scratch_chunk *scratch;
    struct scratch_chunk **unused_scratch;
    int64_t inline_scratch_used;
    struct step inline_steps[SCHEDULE_INLINE_STEPS];
    _Alignas(max_align_t) char inline_scratch[SCHEDULE_INLINE_SCRATCH];
};

/* The members that a builder works with, numbered from 0: a whole team, or some of it. */
struct view {
    struct schedule *schedule;
    const struct team *team;
    int rank, size;
    const struct ranks *members; /* their ranks in the team; NULL for all of it */
    struct {
        int member, distance; /* this one of `members` has its place taken by the rank so much further on */
    } stand_in;
    int members_per_link; /* how many share a node's link to the network; 0 if all share memory instead */
};

/* `rank` is a position in `members`, which are taken to share memory. */
static inline struct view view_of_some(const struct view *whole, const struct ranks *members, int rank)
{
    return (struct view){whole->schedule, whole->team, rank, members->size, .members = members};
}

static inline int view_rank_in_team(const struct view *view, int member)
{
    if (likely(!view->members))
        return member;
    return ranks_at(view->members, member) + (member == view->stand_in.member ? view->stand_in.distance : 0);
}

void schedule_init(struct schedule *schedule);
void schedule_clear(struct schedule *schedule);

/* Memory that lives as long as the schedule. If there is none, this is NULL and the schedule has an error. */
void *schedule_scratch(struct schedule *schedule, int64_t bytes);

/* Scratch in the shape of `count` elements. */
struct buffer schedule_scratch_for(struct schedule *schedule, int64_t count, struct datatype *type);

/* Several of those, `spacing` bytes apart. One longer array would not do: the elements of a type may
 * interleave, as a matrix's columns do, and then overlap beyond the program's count. */
struct scratch_row {
    struct buffer first;
    int64_t spacing;
};

struct scratch_row schedule_scratch_row(struct schedule *schedule, int64_t count, struct datatype *type,
                                        int copies);

/* Lets the steps that follow reuse all scratch so far. Only for the outermost builder, after a wait. */
void schedule_recycle_scratch(struct schedule *schedule);

/* A receive must get exactly as many bytes as it has room for. */
void step_send(const struct view *view, int member, struct buffer data);
void step_receive(const struct view *view, int member, struct buffer data);
void step_wait(const struct view *view);

/* The two must hold equally many bytes. Copying a buffer onto itself is free. */
void step_copy(const struct view *view, struct buffer to, struct buffer from);

/* Between the bytes of `packed` and those of a buffer's stream from `offset` on. */
void step_pack(const struct view *view, struct buffer data, int64_t offset, struct buffer packed);
void step_unpack(const struct view *view, struct buffer data, int64_t offset, struct buffer packed);

/* `first` is the bytes that the first run goes to. */
void step_stride(const struct view *view, struct buffer first, struct strides strides);

/* out = left op right. `out` may be either operand; if it is `left`, then `right` may be overwritten. */
void step_combine(const struct view *view, struct op *op, const void *left, const void *right,
                  struct buffer out);

/* A whole barrier, bcast or reduce on the direct path of the view's members. It blocks, so only a blocking
 * call may have one, and no transfer may be under way. */
void step_direct(const struct view *view, const struct call *call);
