/* member_set.h - a set of small numbers, kept sorted. A zeroed one is empty. */
#pragma once

#include <stdbool.h>

struct member_set {
    int count, capacity;
    int *members;
};

bool member_set_has(const struct member_set *set, int member);
bool member_set_covers(const struct member_set *whole, const struct member_set *part);

void member_set_add(struct member_set *set, int member);
void member_set_unite(struct member_set *set, const struct member_set *other);
void member_set_intersect(struct member_set *set, const struct member_set *other);

/* Frees what the set holds, and leaves it empty. */
void member_set_clear(struct member_set *set);
