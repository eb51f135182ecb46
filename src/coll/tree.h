/* tree.h - the one binary tree over a team's members, which fixes the order of every reduction.
 *
 * With p the largest power of two in the team's size, the members sit in p seats: the first seats hold two
 * neighbours each, the others one. The tree joins the two of a seat, then neighbouring seats, then
 * neighbouring pairs of seats, and so on. Each of its subtrees is the tree of a team of that size.
 */
#pragma once

#include "base/numbers.h"

enum { TREE_DEPTH_LIMIT = 31 };

/* How many joins lie between the top and the deepest member. */
static inline int tree_depth(int size)
{
    return size == 1 ? 0 : log2_floor(size - 1) + 1;
}

/* How many of `size` members, at least two, are in the left subtree. */
static inline int tree_left_size(int size)
{
    int seats = 1 << log2_floor(size);
    return (int)smaller(size - seats / 2, seats);
}

struct seats {
    int count;
    int pairs; /* how many of them hold two members */
};

static inline struct seats seats_for(int size)
{
    int count = 1 << log2_floor(size);
    return (struct seats){count, size - count};
}

static inline int seat_of(struct seats seats, int member)
{
    return member < 2 * seats.pairs ? member / 2 : member - seats.pairs;
}

/* For the seat after the last, this is the team's size. */
static inline int seat_first_member(struct seats seats, int seat)
{
    return seat + (int)smaller(seat, seats.pairs);
}

/* The other member of the same seat, or -1. */
static inline int seat_mate(struct seats seats, int member)
{
    return member < 2 * seats.pairs ? member ^ 1 : -1;
}

/* Members `first` to `end` - 1, and the one who speaks for them: the root if it is among them, otherwise
 * the first. */
struct branch {
    int speaker, first, end;
};

/* A member's place in the tree. */
struct family {
    int parent;        /* -1 at the root */
    struct branch own; /* the largest branch that the member speaks for */
    int child_count;
    struct branch children[TREE_DEPTH_LIMIT]; /* largest first; with the member, they make up `own` */
};

void tree_find_family(int size, int member, int root, struct family *family);
