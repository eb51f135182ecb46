/* Reduce and allreduce. Every algorithm combines in the order of coll/tree.h. An allreduce is written as a
 * reduction whose root is NOBODY. */
#include "coll/algorithms/build.h"
#include "coll/algorithms/choice.h"

/* Combines what this member has with what `member` sent, the lower rank on the left. */
static void merge(const struct view *view, struct op *op, const void *own, int member, const void *theirs,
                  struct buffer out)
{
    if (member < view->rank)
        step_combine(view, op, theirs, own, out);
    else
        step_combine(view, op, own, theirs, out);
}

void build_absorption(const struct view *view, struct reduction *partial, int member, struct buffer incoming)
{
    step_receive(view, member, incoming);
    step_wait(view);
    merge(view, partial->op, partial->input, member, incoming.base, reduction_output(partial));
    partial->input = partial->output;
}

static bool gets_result(const struct view *view, int root)
{
    return root == NOBODY || root == view->rank;
}

/* The reduction with an output that this member may write to. */
static struct reduction with_workspace(const struct view *view, const struct reduction *reduction, int root)
{
    struct reduction partial = *reduction;
    if (!gets_result(view, root))
        partial.output = reduction_scratch(view, reduction).base;
    return partial;
}

static void reduce_by_tree(const struct view *view, const struct reduction *reduction, int root)
{
    struct family family;
    tree_find_family(view->size, view->rank, root, &family);
    struct reduction partial = *reduction;
    if (family.child_count > 0) {
        partial = with_workspace(view, reduction, root);
        struct buffer incoming = reduction_scratch(view, reduction);
        for (int i = family.child_count - 1; i >= 0; i--)
            build_absorption(view, &partial, family.children[i].speaker, incoming);
    }
    if (family.parent == NOBODY)
        step_copy(view, reduction_output(&partial), reduction_input(&partial));
    else
        step_send(view, family.parent, reduction_input(&partial));
    step_wait(view);
}

/* The work of the members who speak for their seats, whose number is a power of two. */
struct circle {
    const struct view *view;
    struct seats seats;
    int seat, root;
    struct reduction partial;
    struct buffer incoming;
};

static int speaker_of(struct seats seats, int seat, int root)
{
    return root != NOBODY && seat_of(seats, root) == seat ? root : seat_first_member(seats, seat);
}

static int partner_at(const struct circle *circle, int distance)
{
    return speaker_of(circle->seats, circle->seat ^ distance, circle->root);
}

static void exchange_all(struct circle *circle)
{
    for (int distance = 1; distance < circle->seats.count; distance *= 2) {
        int partner = partner_at(circle, distance);
        step_send(circle->view, partner, reduction_input(&circle->partial));
        build_absorption(circle->view, &circle->partial, partner, circle->incoming);
    }
    step_copy(circle->view, reduction_output(&circle->partial), reduction_input(&circle->partial));
}

/* Rabenseifner's algorithm: partners split the elements of `part` and each reduces one half, which the
 * farther seats then split again. On the way back they collect the finished halves. */
static void exchange_halves(const struct circle *circle, struct reduction part, int distance)
{
    if (distance == circle->seats.count)
        return;
    const struct view *view = circle->view;
    int partner = partner_at(circle, distance);
    int64_t lower_count = part.count / 2;
    struct reduction lower = reduction_part(&part, 0, lower_count);
    struct reduction upper = reduction_part(&part, lower_count, part.count - lower_count);
    struct reduction kept = circle->seat & distance ? upper : lower;
    struct reduction given = circle->seat & distance ? lower : upper;

    step_send(view, partner, reduction_input(&given));
    build_absorption(view, &kept, partner, (struct buffer){circle->incoming.base, kept.count, kept.type});
    exchange_halves(circle, kept, 2 * distance);

    /* With a root, a seat passes its part on at the farthest distance that separates the two. */
    bool is_for_all = circle->root == NOBODY;
    int separation = is_for_all ? 0 : circle->seat ^ seat_of(circle->seats, circle->root);
    if (is_for_all || separation / distance == 1)
        step_send(view, partner, reduction_output(&kept));
    if (separation < distance)
        step_receive(view, partner, reduction_output(&given));
    step_wait(view);
}

static void reduce_by_seats(const struct view *view, const struct reduction *reduction, int root,
                            enum algorithm algorithm)
{
    struct seats seats = seats_for(view->size);
    int seat = seat_of(seats, view->rank);
    int mate = seat_mate(seats, view->rank);
    if (speaker_of(seats, seat, root) != view->rank) {
        step_send(view, mate, reduction_input(reduction));
        step_wait(view);
        if (root == NOBODY)
            step_receive(view, mate, reduction_output(reduction));
        step_wait(view);
        return;
    }
    struct circle circle = {view, seats, seat, root, .partial = with_workspace(view, reduction, root)};
    circle.incoming = reduction_scratch(view, reduction);
    if (mate != NOBODY)
        build_absorption(view, &circle.partial, mate, circle.incoming);
    if (algorithm == ALGORITHM_DOUBLING)
        exchange_all(&circle);
    else
        exchange_halves(&circle, circle.partial, 1);
    if (mate != NOBODY && root == NOBODY)
        step_send(view, mate, reduction_output(reduction));
    step_wait(view);
}

static void reduce_split(const struct view *view, const struct reduction *reduction, int root)
{
    struct blocks input = blocks_cut(reduction_input(reduction), view->size);
    struct blocks output = blocks_cut(reduction_output(reduction), view->size);
    struct buffer own = blocks_at(&output, view->rank);
    if (!gets_result(view, root))
        own = schedule_scratch_for(view->schedule, own.count, own.type);
    build_block_reduction(view, reduction->op, &input, own.base);
    if (root == NOBODY)
        build_allgather(view, &output, NOBODY);
    else
        build_gatherv(view, own, &output, root);
}

static void reduce_by(enum algorithm algorithm, const struct view *view, const struct reduction *reduction,
                      int root)
{
    if (algorithm == ALGORITHM_TREE)
        reduce_by_tree(view, reduction, root);
    else if (algorithm == ALGORITHM_SPLIT)
        reduce_split(view, reduction, root);
    else
        reduce_by_seats(view, reduction, root, algorithm);
}

void build_reduce(const struct view *view, const struct reduction *reduction, int root)
{
    reduce_by(choose_reduce(view, reduction_bytes(reduction), reduction->count), view, reduction, root);
}

void build_allreduce(const struct view *view, const struct reduction *reduction)
{
    reduce_by(choose_allreduce(view, reduction_bytes(reduction), reduction->count), view, reduction, NOBODY);
}
