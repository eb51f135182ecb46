/* Barrier and broadcast. */
#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"

/* Dissemination: after round k, a member has heard, at some remove, from the 2^k members before it. */
void build_barrier(const struct view *view)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    for (int64_t distance = 1; distance < view->size; distance *= 2) {
        step_send(view, member_after(view->rank, distance, view->size), nothing);
        step_receive(view, member_after(view->rank, -distance, view->size), nothing);
        step_wait(view);
    }
}

static void bcast_by_tree(const struct view *view, const struct family *family, struct buffer data)
{
    if (family->parent != NOBODY) {
        step_receive(view, family->parent, data);
        step_wait(view);
    }
    for (int i = 0; i < family->child_count; i++)
        step_send(view, family->children[i].speaker, data);
    step_wait(view);
}

/* Scatters each segment and gathers it everywhere. Members may lay the data out differently, so it is cut
 * by bytes, and staged where it is not contiguous. */
static void bcast_split(const struct view *view, const struct family *family, struct buffer data, int root)
{
    int64_t bytes = buffer_bytes(&data);
    bool is_staged = !buffer_is_contiguous(&data);
    void *stage = is_staged ? schedule_scratch(view->schedule, smaller(bytes, SEGMENT_BYTES)) : NULL;
    for (int64_t offset = 0; offset < bytes; offset += SEGMENT_BYTES) {
        void *start = is_staged ? stage : buffer_start(&data) + offset;
        struct buffer segment = buffer_of_bytes(start, smaller(bytes - offset, SEGMENT_BYTES));
        struct blocks blocks = blocks_cut(segment, view->size);
        if (is_staged && view->rank == root)
            step_pack(view, data, offset, segment);
        build_descent(view, family, &blocks);
        build_allgather(view, &blocks, root);
        if (is_staged && view->rank != root)
            step_unpack(view, data, offset, segment);
    }
}

void build_bcast(const struct view *view, struct buffer data, int root)
{
    struct family family;
    tree_find_family(view->size, view->rank, root, &family);
    if (choose_bcast(view, buffer_bytes(&data)) == ALGORITHM_TREE)
        bcast_by_tree(view, &family, data);
    else
        bcast_split(view, &family, data, root);
}
