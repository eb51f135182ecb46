/* node_set.h - some nodes, known by the digests that their files' names begin with. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct node_set {
    int count;
    uint64_t *digests; /* sorted */
};

struct node_set node_set_make(const char *const names[], int count);
void node_set_clear(struct node_set *set);

/* A number below `count` that is this member's alone, or -1 for a stranger. */
int node_set_position(const struct node_set *set, uint64_t digest);

bool node_set_has(const struct node_set *set, const char *name);

/* Equal for all spellings of a node. */
uint64_t node_digest(const char *name);
