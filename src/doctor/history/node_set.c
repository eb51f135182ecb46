#include "doctor/history/node_set.h"

#include <stdlib.h>

#include "base/memory.h"
#include "doctor/history/folder.h"
#include "doctor/history/node_name.h"

uint64_t node_digest(const char *name)
{
    return folder_digest(node_name_key(name).text);
}

static int compare_digests(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left;
    uint64_t other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

struct node_set node_set_make(const char *const names[], int count)
{
    struct node_set set = {count, memory_zeroed(count, sizeof *set.digests)};
    for (int i = 0; i < count; i++)
        set.digests[i] = node_digest(names[i]);
    qsort(set.digests, count, sizeof *set.digests, compare_digests);
    return set;
}

void node_set_clear(struct node_set *set)
{
    free(set->digests);
    *set = (struct node_set){0};
}

int node_set_position(const struct node_set *set, uint64_t digest)
{
    const uint64_t *found = bsearch(&digest, set->digests, set->count, sizeof digest, compare_digests);
    return found ? (int)(found - set->digests) : -1;
}

bool node_set_has(const struct node_set *set, const char *name)
{
    return node_set_position(set, node_digest(name)) >= 0;
}
