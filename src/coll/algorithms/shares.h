/* shares.h - which elements of a reduce-scatter's result each member gets. */
#pragma once

#include <stdint.h>

#include "base/numbers.h"
#include "base/ranks.h"
#include "coll/blocks.h"

/* The elements from `first` to `end` - 1, counted from the start of the whole data. */
struct stretch {
    int64_t first, end;
};

static inline int64_t stretch_count(struct stretch stretch)
{
    return larger(0, stretch.end - stretch.first);
}

static inline struct stretch stretch_overlap(struct stretch a, struct stretch b)
{
    return (struct stretch){larger(a.first, b.first), smaller(a.end, b.end)};
}

/* The elements of `part`, in memory that starts with the element numbered `origin`. */
static inline struct buffer stretch_in(struct stretch part, const void *memory, int64_t origin,
                                       struct datatype *type)
{
    return elements_at(memory, part.first - origin, stretch_count(part), type);
}

/* Shares follow one another in rank order. */
struct shares {
    int64_t each;                /* if they are alike */
    int64_t *starts;             /* otherwise each member's, and then the end; for the caller to free */
    const struct ranks *bundles; /* as in `struct blocks` */
};

/* Of `blocks`, only the counts matter. */
struct shares shares_from(const struct blocks *blocks, int members);

static inline int64_t shares_start(const struct shares *shares, int member)
{
    if (shares->bundles)
        member = ranks_at(shares->bundles, member);
    return shares->starts ? shares->starts[member] : member * shares->each;
}

static inline struct stretch shares_at(const struct shares *shares, int member)
{
    return (struct stretch){shares_start(shares, member), shares_start(shares, member + 1)};
}

/* The member who gets an element. */
int shares_owner(const struct shares *shares, int members, int64_t element);
