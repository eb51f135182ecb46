#include "launch/relay/below.h"

#include <stdlib.h>

#include "base/memory.h"

struct below below;

struct branch *below_add(const struct branch *model, struct node_range range)
{
    struct branch *branch = memory_alloc(sizeof *branch);
    *branch = *model;
    branch->first_node = range.first;
    branch->node_count = range.count;
    below.all = memory_resize(below.all, below.count + 1, sizeof(struct branch *));
    int place = below.count++;
    for (; place > 0 && below.all[place - 1]->first_node > range.first; place--)
        below.all[place] = below.all[place - 1];
    below.all[place] = branch;
    return branch;
}

static int compare_to_branch(const void *node, const void *item)
{
    const struct branch *branch = *(struct branch *const *)item;
    int offset = *(const int *)node - branch->first_node;
    return (offset >= branch->node_count) - (offset < 0);
}

struct branch *below_find(int node)
{
    struct branch **found =
        bsearch(&node, below.all, below.count, sizeof(struct branch *), compare_to_branch);
    return found ? *found : NULL;
}

void below_forward(struct branch *branch, enum frame_kind kind, const void *bytes, size_t length)
{
    if (branch) {
        branch_send(branch, kind, bytes, length);
        return;
    }
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, bytes, length);
    below.pass_up(kind, body);
    evbuffer_free(body);
}
