/* simulation.h - carries out the schedules of a whole team in one process, and counts what crosses nodes.
 *
 * No send completes before its receive has begun, so a schedule that relies on buffering gets stuck.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "coll/schedule.h"
#include "support/random.h"
#include "support/unit.h"

struct simulated_member {
    struct schedule schedule;
    int node;
    int64_t first_open, next; /* the steps since the last wait */
    bool *is_matched;         /* for each step */
    int rounds;               /* the longest chain of messages between nodes that it has waited for */
    int rounds_after_wait;
    int64_t messages_in, bytes_in, bytes_out; /* from and to other nodes */
};

/* The operation in a simulation. It is neither commutative nor associative, so a result shows its order. */
static inline uint64_t fingerprint(uint64_t left, uint64_t right)
{
    return random_next(&(struct random){3 * left + right});
}

static inline void simulate_delivery(struct simulated_member *sender, const struct buffer *from,
                                     struct simulated_member *receiver, const struct buffer *to)
{
    int64_t bytes = buffer_bytes(from);
    bool crosses = sender->node != receiver->node;
    assert_int_equal(bytes, buffer_bytes(to));
    buffer_copy(to, from, bytes);
    receiver->rounds_after_wait = (int)larger(receiver->rounds_after_wait, sender->rounds + crosses);
    if (!crosses)
        return;
    receiver->messages_in++;
    receiver->bytes_in += bytes;
    sender->bytes_out += bytes;
}

static inline void simulate_transfer(struct simulated_member *team, int rank, const struct step *step)
{
    struct simulated_member *own = &team[rank];
    struct simulated_member *peer = &team[step->peer];
    enum step_kind wanted = step->kind == STEP_SEND ? STEP_RECEIVE : STEP_SEND;
    for (int64_t i = peer->first_open; i < peer->next; i++) {
        const struct step *other = &peer->schedule.steps[i];
        if (other->kind != wanted || other->peer != rank || peer->is_matched[i])
            continue;
        peer->is_matched[i] = true;
        own->is_matched[own->next] = true;
        if (step->kind == STEP_SEND)
            simulate_delivery(own, &step->data, peer, &other->data);
        else
            simulate_delivery(peer, &other->data, own, &step->data);
        return;
    }
}

static inline bool simulate_wait(struct simulated_member *member)
{
    for (; member->first_open < member->next; member->first_open++) {
        enum step_kind kind = member->schedule.steps[member->first_open].kind;
        if ((kind == STEP_SEND || kind == STEP_RECEIVE) && !member->is_matched[member->first_open])
            return false;
    }
    member->rounds = member->rounds_after_wait;
    return true;
}

static inline void simulate_combination(const struct step *step)
{
    const uint64_t *left = step->operands.left;
    const uint64_t *right = step->operands.right;
    uint64_t *out = step->data.base;
    for (int64_t i = 0; i < step->data.count; i++)
        out[i] = fingerprint(left[i], right[i]);
}

static inline void simulate_strides(const struct step *step)
{
    const struct strides *strides = &step->strides;
    for (int64_t i = 0; i < strides->count; i++)
        memcpy((char *)step->data.base + i * strides->to_stride, strides->from + i * strides->from_stride,
               step->data.count);
}

/* Returns whether the member got past its next step. */
static inline bool simulate_step(struct simulated_member *team, int rank)
{
    struct simulated_member *member = &team[rank];
    if (member->next == member->schedule.count)
        return false;
    const struct step *step = &member->schedule.steps[member->next];
    if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
        simulate_transfer(team, rank, step);
    else if (step->kind == STEP_COPY)
        buffer_copy(&step->data, &step->from, buffer_bytes(&step->data));
    else if (step->kind == STEP_PACK)
        buffer_pack(&step->data, step->piece.offset, step->piece.packed, step->piece.bytes);
    else if (step->kind == STEP_UNPACK)
        buffer_unpack(&step->data, step->piece.offset, step->piece.packed, step->piece.bytes);
    else if (step->kind == STEP_STRIDE)
        simulate_strides(step);
    else if (step->kind == STEP_COMBINE)
        simulate_combination(step);
    else if (step->kind != STEP_WAIT)
        fail_msg("steps of kind %d are not simulated", step->kind);
    else if (!simulate_wait(member))
        return false;
    member->next++;
    return true;
}

/* Runs all members but `absent`, which may be -1, as far as they get. Returns how many have finished. */
static inline int simulate(struct simulated_member *team, int size, int absent)
{
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (int rank = 0; rank < size; rank++)
            while (rank != absent && simulate_step(team, rank))
                has_moved = true;
    }
    int finished = 0;
    for (int rank = 0; rank < size; rank++)
        finished += team[rank].next == team[rank].schedule.count && simulate_wait(&team[rank]);
    return finished;
}
