/* below.h - the branches of this process, as branches.c and the files that serve it share them. */
#pragma once

#include "launch/relay/branch.h"
#include "launch/relay/split.h"

struct below {
    struct plan *plan;
    void (*pass_up)(enum frame_kind kind, struct evbuffer *body);
    struct branch **all; /* in the order of their nodes. None is ever freed */
    int count;
};

extern struct below below;

/* Adds a copy of `model` for the range, which no other branch may cover. */
struct branch *below_add(const struct branch *model, struct node_range range);

/* NULL for a node that is not below. */
struct branch *below_find(int node);

/* To a branch, or upwards with NULL. */
void below_forward(struct branch *branch, enum frame_kind kind, const void *bytes, size_t length);
