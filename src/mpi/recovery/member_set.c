#include "mpi/recovery/member_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 4 };

static int count_below(const struct member_set *set, int member)
{
    int low = 0;
    int high = set->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (set->members[middle] < member)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool member_set_has(const struct member_set *set, int member)
{
    int place = count_below(set, member);
    return place < set->count && set->members[place] == member;
}

bool member_set_covers(const struct member_set *whole, const struct member_set *part)
{
    for (int i = 0; i < part->count; i++) {
        if (!member_set_has(whole, part->members[i]))
            return false;
    }
    return true;
}

void member_set_add(struct member_set *set, int member)
{
    if (member_set_has(set, member))
        return;
    if (set->count == set->capacity) {
        set->capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
        set->members = memory_resize(set->members, set->capacity, sizeof(int));
    }
    int place = count_below(set, member);
    memmove(&set->members[place + 1], &set->members[place], (set->count - place) * sizeof(int));
    set->members[place] = member;
    set->count++;
}

void member_set_unite(struct member_set *set, const struct member_set *other)
{
    for (int i = 0; i < other->count; i++)
        member_set_add(set, other->members[i]);
}

void member_set_intersect(struct member_set *set, const struct member_set *other)
{
    int kept = 0;
    for (int i = 0; i < set->count; i++) {
        if (member_set_has(other, set->members[i]))
            set->members[kept++] = set->members[i];
    }
    set->count = kept;
}

void member_set_clear(struct member_set *set)
{
    free(set->members);
    *set = (struct member_set){0};
}
