#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"

/* Nothing is sent to the informed member: it may be the root of a broadcast, whose data is only read. */
struct gathering {
    const struct view *view;
    const struct blocks *all;
    int informed;
};

/* A broadcast's scatter has left each member the blocks of its branch. Between leaders, they are not sent
 * again. */
static bool needs(const struct gathering *gathering, int member, int first, int end)
{
    if (member == gathering->informed || first >= end)
        return false;
    if (gathering->informed == NOBODY || !gathering->view->is_of_leaders)
        return true;
    struct family family;
    tree_find_family(gathering->view->size, member, gathering->informed, &family);
    return first < family.own.first || end > family.own.end;
}

static void give(const struct gathering *gathering, int member, int first, int end)
{
    if (needs(gathering, member, first, end))
        step_send(gathering->view, member, blocks_range(gathering->all, first, end));
}

static void take(const struct gathering *gathering, int member, int first, int end)
{
    if (needs(gathering, gathering->view->rank, first, end))
        step_receive(gathering->view, member, blocks_range(gathering->all, first, end));
}

static void allgather_by_ring(const struct gathering *gathering)
{
    const struct view *view = gathering->view;
    int next = member_after(view->rank, 1, view->size);
    int previous = member_after(view->rank, -1, view->size);
    for (int round = 0; round < view->size - 1; round++) {
        int outgoing = member_after(view->rank, -round, view->size);
        int incoming = member_after(outgoing, -1, view->size);
        give(gathering, next, outgoing, outgoing + 1);
        take(gathering, previous, incoming, incoming + 1);
        step_wait(view);
    }
}

/* For the first member of a seat. */
static void double_between_seats(const struct gathering *gathering, struct seats seats)
{
    int seat = seat_of(seats, gathering->view->rank);
    for (int distance = 1; distance < seats.count; distance *= 2) {
        int partner = seat_first_member(seats, seat ^ distance);
        int ours = seat & -distance;
        int theirs = ours ^ distance;
        give(gathering, partner, seat_first_member(seats, ours), seat_first_member(seats, ours + distance));
        take(gathering, partner, seat_first_member(seats, theirs),
             seat_first_member(seats, theirs + distance));
        step_wait(gathering->view);
    }
}

/* The blocks must follow one another in memory. */
static void allgather_by_doubling(const struct gathering *gathering)
{
    const struct view *view = gathering->view;
    struct seats seats = seats_for(view->size);
    int mate = seat_mate(seats, view->rank);
    if (mate == NOBODY) {
        double_between_seats(gathering, seats);
    } else if (mate < view->rank) {
        give(gathering, mate, view->rank, view->rank + 1);
        take(gathering, mate, 0, view->rank);
        take(gathering, mate, view->rank + 1, view->size);
    } else {
        take(gathering, mate, mate, mate + 1);
        step_wait(view);
        double_between_seats(gathering, seats);
        give(gathering, mate, 0, mate);
        give(gathering, mate, mate + 1, view->size);
    }
    step_wait(view);
}

/* Irregular blocks may lie anywhere, so they double in a packed copy. */
static void allgather_staged(const struct view *view, const struct blocks *all, int informed, int64_t bytes)
{
    int64_t *sizes = schedule_scratch(view->schedule, 2 * (int64_t)sizeof *sizes * view->size);
    if (!sizes)
        return;
    int64_t *offsets = sizes + view->size;
    for (int member = 0; member < view->size; member++) {
        sizes[member] = blocks_bytes_at(all, member);
        offsets[member] = member == 0 ? 0 : offsets[member - 1] + sizes[member - 1];
    }
    struct buffer stage = buffer_of_bytes(schedule_scratch(view->schedule, bytes), 0);
    struct blocks packed = {.first = stage, .counts = sizes, .displacements = offsets};
    for (int member = 0; member < view->size; member++)
        if (member == view->rank || view->rank == informed)
            step_copy(view, blocks_at(&packed, member), blocks_at(all, member));
    allgather_by_doubling(&(struct gathering){view, &packed, informed});
    for (int member = 0; member < view->size; member++)
        if (member != view->rank && view->rank != informed)
            step_copy(view, blocks_at(all, member), blocks_at(&packed, member));
}

void build_allgather(const struct view *view, const struct blocks *all, int informed)
{
    struct gathering gathering = {view, all, informed};
    int64_t bytes = blocks_total_bytes(all, view->size);
    if (choose_allgather(view->size, bytes) == ALGORITHM_RING)
        allgather_by_ring(&gathering);
    else if (blocks_are_adjacent(all))
        allgather_by_doubling(&gathering);
    else
        allgather_staged(view, all, informed, bytes);
}
