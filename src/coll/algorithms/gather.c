/* Gather and scatter. Only the root knows the sizes of irregular blocks, so those always go straight. */
#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"

static struct buffer branch_blocks(const struct blocks *all, const struct branch *branch)
{
    return blocks_range(all, branch->first, branch->end);
}

void build_descent(const struct view *view, const struct family *family, const struct blocks *all)
{
    if (family->parent != NOBODY) {
        step_receive(view, family->parent, branch_blocks(all, &family->own));
        step_wait(view);
    }
    for (int i = 0; i < family->child_count; i++)
        step_send(view, family->children[i].speaker, branch_blocks(all, &family->children[i]));
    step_wait(view);
}

void build_ascent(const struct view *view, const struct family *family, const struct blocks *all)
{
    for (int i = 0; i < family->child_count; i++)
        step_receive(view, family->children[i].speaker, branch_blocks(all, &family->children[i]));
    step_wait(view);
    if (family->parent != NOBODY) {
        step_send(view, family->parent, branch_blocks(all, &family->own));
        step_wait(view);
    }
}

struct blocks build_stage(const struct view *view, int first, int end, int64_t block_bytes)
{
    void *memory = schedule_scratch(view->schedule, (end - first) * block_bytes);
    return (struct blocks){.first = elements_at(memory, -first * block_bytes, block_bytes, datatype_byte)};
}

void build_gatherv(const struct view *view, struct buffer own, const struct blocks *all, int root)
{
    if (view->rank == root) {
        for (int distance = 1; distance < view->size; distance++) {
            int member = member_after(root, distance, view->size);
            step_receive(view, member, blocks_at(all, member));
        }
        step_copy(view, blocks_at(all, root), own);
    } else {
        step_send(view, root, own);
    }
    step_wait(view);
}

void build_scatterv(const struct view *view, const struct blocks *all, struct buffer own, int root)
{
    if (view->rank == root) {
        for (int distance = 1; distance < view->size; distance++) {
            int member = member_after(root, distance, view->size);
            step_send(view, member, blocks_at(all, member));
        }
        step_copy(view, own, blocks_at(all, root));
    } else {
        step_receive(view, root, own);
    }
    step_wait(view);
}

void build_gather(const struct view *view, struct buffer own, const struct blocks *all, int root)
{
    if (choose_gather(view, buffer_bytes(&own)) == ALGORITHM_PAIRWISE) {
        build_gatherv(view, own, all, root);
        return;
    }
    struct family family;
    tree_find_family(view->size, view->rank, root, &family);
    struct blocks blocks =
        view->rank == root ? *all : build_stage(view, family.own.first, family.own.end, buffer_bytes(&own));
    step_copy(view, blocks_at(&blocks, view->rank), own);
    build_ascent(view, &family, &blocks);
}

void build_scatter(const struct view *view, const struct blocks *all, struct buffer own, int root)
{
    if (choose_gather(view, buffer_bytes(&own)) == ALGORITHM_PAIRWISE) {
        build_scatterv(view, all, own, root);
        return;
    }
    struct family family;
    tree_find_family(view->size, view->rank, root, &family);
    struct blocks blocks =
        view->rank == root ? *all : build_stage(view, family.own.first, family.own.end, buffer_bytes(&own));
    build_descent(view, &family, &blocks);
    step_copy(view, own, blocks_at(&blocks, view->rank));
}
