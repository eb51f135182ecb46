#include <stdlib.h>

#include "base/memory.h"
#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"

/* Nothing is sent to the informed member: it may be the root of a broadcast, whose data is only read. */
struct gathering {
    const struct view *view;
    const struct blocks *all;
    int informed;
};

/* Where a member's need of the blocks from `first` to `end` - 1 begins. A broadcast's scatter has left it
 * those of its branch, which start with its own. Over a network, they are not sent again. */
static int first_needed(const struct gathering *gathering, int member, int first, int end)
{
    if (member == gathering->informed)
        return end;
    if (gathering->informed == NOBODY || gathering->view->members_per_link == 0 || first < member)
        return first;
    struct family family;
    tree_find_family(gathering->view->size, member, gathering->informed, &family);
    return (int)larger(first, family.own.end);
}

static void give(const struct gathering *gathering, int member, int first, int end)
{
    first = first_needed(gathering, member, first, end);
    if (first < end)
        step_send(gathering->view, member, blocks_range(gathering->all, first, end));
}

static void take(const struct gathering *gathering, int member, int first, int end)
{
    first = first_needed(gathering, gathering->view->rank, first, end);
    if (first < end)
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

/* The number of members is a power of two. */
static void double_in_pairs(const struct gathering *gathering)
{
    const struct view *view = gathering->view;
    for (int distance = 1; distance < view->size; distance *= 2) {
        int ours = view->rank & -distance;
        int theirs = ours ^ distance;
        give(gathering, view->rank ^ distance, ours, ours + distance);
        take(gathering, view->rank ^ distance, theirs, theirs + distance);
        step_wait(view);
    }
}

/* After Bruck: a member has the `distance` blocks from its own on, and gets as many again from the member
 * after those. Blocks that run round the end make a second message. */
static void double_round_the_end(const struct gathering *gathering)
{
    const struct view *view = gathering->view;
    int size = view->size;
    for (int64_t distance = 1; distance < size; distance *= 2) {
        int64_t count = smaller(distance, size - distance);
        int dest = member_after(view->rank, -distance, size);
        int source = member_after(view->rank, distance, size);
        give(gathering, dest, view->rank, (int)smaller(view->rank + count, size));
        give(gathering, dest, 0, (int)(view->rank + count - size));
        take(gathering, source, source, (int)smaller(source + count, size));
        take(gathering, source, 0, (int)(source + count - size));
        step_wait(view);
    }
}

/* The blocks must follow one another in memory. */
static void allgather_by_doubling(const struct gathering *gathering)
{
    if (seats_for(gathering->view->size).pairs == 0)
        double_in_pairs(gathering);
    else
        double_round_the_end(gathering);
}

/* Irregular blocks may lie anywhere, so they double in a packed copy. */
static void allgather_staged(const struct view *view, const struct blocks *all, int informed, int64_t bytes)
{
    int64_t *sizes = memory_resize(NULL, view->size, 2 * sizeof *sizes);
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
    free(sizes);
}

void build_allgather(const struct view *view, const struct blocks *all, int informed)
{
    struct gathering gathering = {view, all, informed};
    int64_t bytes = blocks_total_bytes(all, view->size);
    if (choose_allgather(view, bytes, blocks_are_adjacent(all)) == ALGORITHM_RING)
        allgather_by_ring(&gathering);
    else if (blocks_are_adjacent(all))
        allgather_by_doubling(&gathering);
    else
        allgather_staged(view, all, informed, bytes);
}
