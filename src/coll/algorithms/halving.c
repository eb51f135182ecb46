/* A reduce-scatter in few rounds. The seats halve the data, nearest first as the order of combination wants
 * it. That leaves them with parts that are not their own, which a last round delivers. */
#include "coll/algorithms/build.h"

struct scattering {
    const struct view *view;
    const struct shares *shares;
    struct seats seats;
    struct datatype *type;
    struct stretch segment, wanted; /* the latter is this member's share of the former */
    void *reduced, *landing;        /* the memory for each */
};

static struct stretch half_of(struct stretch stretch, bool is_upper)
{
    int64_t middle = stretch.first + stretch_count(stretch) / 2;
    return is_upper ? (struct stretch){middle, stretch.end} : (struct stretch){stretch.first, middle};
}

static struct buffer in_segment(const struct scattering *scattering, const void *memory, struct stretch part)
{
    return stretch_in(part, memory, scattering->segment.first, scattering->type);
}

/* For the first member of a seat. Returns the part that it has finished. */
static struct stretch reduce_by_halves(const struct scattering *scattering, struct reduction partial)
{
    const struct view *view = scattering->view;
    int seat = seat_of(scattering->seats, view->rank);
    int mate = seat_mate(scattering->seats, view->rank);
    struct buffer incoming = reduction_scratch(view, &partial);
    if (mate != NOBODY)
        build_absorption(view, &partial, mate, incoming);
    struct stretch kept = scattering->segment;
    for (int distance = 1; distance < scattering->seats.count; distance *= 2) {
        int partner = seat_first_member(scattering->seats, seat ^ distance);
        bool is_upper = seat & distance;
        step_send(view, partner, in_segment(scattering, partial.input, half_of(kept, !is_upper)));
        kept = half_of(kept, is_upper);
        incoming.count = stretch_count(kept);
        struct reduction half =
            reduction_part(&partial, kept.first - scattering->segment.first, incoming.count);
        build_absorption(view, &half, partner, incoming);
        partial.input = partial.output;
    }
    return kept;
}

static void hand_out(const struct scattering *scattering, struct stretch finished)
{
    const struct view *view = scattering->view;
    while (finished.first < finished.end) {
        int owner = shares_owner(scattering->shares, view->size, finished.first);
        struct stretch piece = stretch_overlap(finished, shares_at(scattering->shares, owner));
        if (owner != view->rank)
            step_send(view, owner, in_segment(scattering, scattering->reduced, piece));
        finished.first = piece.end;
    }
}

/* Gets what this member wants of `part`, which `seat` held before it halved at `distance`. */
static void collect(const struct scattering *scattering, struct stretch part, int seat, int distance)
{
    struct stretch piece = stretch_overlap(part, scattering->wanted);
    if (stretch_count(piece) == 0)
        return;
    if (distance < scattering->seats.count) {
        collect(scattering, half_of(part, false), seat, 2 * distance);
        collect(scattering, half_of(part, true), seat + distance, 2 * distance);
        return;
    }
    const struct view *view = scattering->view;
    int holder = seat_first_member(scattering->seats, seat);
    struct buffer place = stretch_in(piece, scattering->landing, scattering->wanted.first, scattering->type);
    if (holder == view->rank)
        step_copy(view, place, in_segment(scattering, scattering->reduced, piece));
    else
        step_receive(view, holder, place);
}

/* Any members have fewer than two pieces each to pass among them, so they cannot all fill their windows. */
void build_scattering(const struct view *view, struct reduction segment, int64_t index,
                      const struct shares *shares, void *landing)
{
    struct scattering scattering = {view, shares, seats_for(view->size), segment.type, .landing = landing};
    scattering.segment = (struct stretch){index, index + segment.count};
    scattering.wanted = stretch_overlap(scattering.segment, shares_at(shares, view->rank));
    int mate = seat_mate(scattering.seats, view->rank);
    if (mate != NOBODY && mate < view->rank) {
        step_send(view, mate, reduction_input(&segment));
        step_wait(view);
    } else {
        segment.output = reduction_scratch(view, &segment).base;
        scattering.reduced = segment.output;
        hand_out(&scattering, reduce_by_halves(&scattering, segment));
    }
    collect(&scattering, scattering.segment, 0, 1);
    step_wait(view);
}
