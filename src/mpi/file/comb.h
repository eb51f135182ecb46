/* comb.h - evenly spaced runs of bytes in a file, such as a column of an array.
 *
 * A view is never flattened into a list of all its runs. It is read off as combs, a bounded number at a time,
 * and a regular pattern takes one comb however many runs it has.
 */
#pragma once

#include <stdint.h>

#include "datatype/layout.h"

/* `teeth` runs of `length` bytes, `stride` apart. The stride is at least the length. */
struct comb {
    int64_t offset, length, stride, teeth;
};

static inline int64_t comb_bytes(struct comb comb)
{
    return comb.length * comb.teeth;
}

static inline int64_t comb_end(struct comb comb)
{
    return comb.offset + (comb.teeth - 1) * comb.stride + comb.length;
}

static inline void comb_drop_teeth(struct comb *comb, int64_t teeth)
{
    comb->offset += teeth * comb->stride;
    comb->teeth -= teeth;
}

struct comb_list {
    struct comb *combs;
    int64_t capacity, count;
    int64_t bytes; /* of all together */
};

/* Appends the combs for bytes `from` to `to` - 1 of a layout's stream. Returns false if it stopped early
 * because the list was full. */
bool comb_list_add(struct comb_list *list, struct layout layout, int64_t from, int64_t to);

/* A copy of the file's bytes from `first` to `end` - 1. */
struct excerpt {
    char *data;
    int64_t first, end;
};

/* The comb does not begin before the excerpt. Packs its bytes as far as the excerpt goes, and says how many.
 */
int64_t comb_gather(struct comb comb, const struct excerpt *excerpt, char *packed);

/* The comb lies within the excerpt. */
void comb_scatter(struct comb comb, const struct excerpt *excerpt, const char *packed);
