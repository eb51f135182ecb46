#include "coll/node_layout.h"

#include <search.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

/* Those in use, as a tree of tsearch(). */
static void *layouts;

static int by_processes(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct node_layout *)left)->processes;
    uintptr_t b = (uintptr_t)((const struct node_layout *)right)->processes;
    return (a > b) - (a < b);
}

static int number_in_map(const struct node_layout *layout, int member)
{
    return node_map_find(layout->map, ranks_at(layout->processes, member));
}

/* How many members from this one on are sure to be on its node. */
static int stretch_from(const struct node_layout *layout, int member)
{
    const struct rank_run *run = ranks_run_at(layout->processes, member);
    if (run->stride != 1)
        return 1;
    int in_run = run->position + run->count - member;
    return (int)smaller(in_run, node_map_stretch(layout->map, ranks_at(layout->processes, member)));
}

/* Fills in everything but `starts`, and counts the members on each node of the map. */
static void survey(struct node_layout *layout, int rank, int *counts)
{
    int own_number = number_in_map(layout, rank);
    int previous = -1;
    layout->is_consecutive = true;
    for (int member = 0, stretch = 0; member < layout->processes->size; member += stretch) {
        int number = number_in_map(layout, member);
        stretch = stretch_from(layout, member);
        if (counts[number] == 0) {
            ranks_append(&layout->nodes, number);
            ranks_append(&layout->leaders, member);
        } else if (number != previous) {
            layout->is_consecutive = false;
        }
        counts[number] += stretch;
        if (number == own_number)
            ranks_append_run(&layout->neighbours, member, 1, stretch);
        previous = number;
    }
    layout->node = ranks_find(&layout->leaders, ranks_at(&layout->neighbours, 0));
    layout->local_rank = ranks_find(&layout->neighbours, rank);
}

static void work_out(struct node_layout *layout, int rank)
{
    int *counts = memory_zeroed(layout->map->node_count, sizeof *counts);
    survey(layout, rank, counts);
    int start = 0;
    for (int node = 0; node < layout->nodes.size; node++) {
        ranks_append(&layout->starts, start);
        start += counts[ranks_at(&layout->nodes, node)];
    }
    ranks_append(&layout->starts, start);
    free(counts);
}

struct node_layout *node_layout_share(const struct node_map *map, const struct ranks *processes, int rank)
{
    struct node_layout wanted = {.processes = processes, .map = map, .users = 1};
    struct node_layout **known = tfind(&wanted, &layouts, by_processes);
    if (known) {
        (*known)->users++;
        return *known;
    }
    struct node_layout *layout = memory_alloc(sizeof *layout);
    *layout = wanted;
    work_out(layout, rank);
    memory_required(tsearch(layout, &layouts, by_processes));
    return layout;
}

void node_layout_release(struct node_layout *layout)
{
    if (--layout->users > 0)
        return;
    tdelete(layout, &layouts, by_processes);
    ranks_clear(&layout->nodes);
    ranks_clear(&layout->leaders);
    ranks_clear(&layout->starts);
    ranks_clear(&layout->neighbours);
    free(layout);
}

int node_layout_node_of(struct node_layout *layout, int member)
{
    return ranks_find(&layout->nodes, number_in_map(layout, member));
}

int *node_layout_list_members(struct node_layout *layout)
{
    int *members = memory_zeroed(layout->processes->size, sizeof *members);
    int *listed = memory_zeroed(layout->nodes.size, sizeof *listed);
    for (int member = 0; member < layout->processes->size; member++) {
        int node = node_layout_node_of(layout, member);
        members[ranks_at(&layout->starts, node) + listed[node]++] = member;
    }
    free(listed);
    return members;
}
