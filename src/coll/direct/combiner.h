/* combiner.h - applying a predefined operation to the operands of several members, in the order of
 * coll/tree.h.
 *
 * Operands lie in the outboxes as they do in memory, and are combined from there. So sizes and offsets here
 * count the padding of elements too, which is never touched.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "coll/direct/strips.h"
#include "coll/reduction.h"
#include "datatype/kernels.h"

struct combiner {
    kernel *combine;
    int64_t strip_bytes; /* whole elements */
    const char **operands;
    int count;      /* of operands: two or more */
    int own;        /* the one that no other core has written, or -1 */
    char *partials; /* STRIP_BYTES for each level of the tree */
};

static inline int64_t combiner_strip_bytes(const struct datatype *type)
{
    return STRIP_BYTES - STRIP_BYTES % (int)type->extent;
}

NOINLINE void combiner_copy_padded(struct datatype *type, char *to, const char *from, int64_t bytes);

static inline void combiner_copy(struct datatype *type, char *to, const char *from, int64_t bytes)
{
    if (likely(type->is_dense))
        memcpy(to, from, bytes);
    else
        combiner_copy_padded(type, to, from, bytes);
}

NOINLINE void combiner_run_wide_strip(const struct combiner *combiner, int64_t bytes, int64_t at,
                                      int64_t length, char *out);

/* Combines the strip at `at` of operands that are `bytes` long, and returns its length. `out` is written
 * last, so it may be one of them. */
static ALWAYS_INLINE int64_t combiner_run_strip(const struct combiner *combiner, int64_t bytes, int64_t at,
                                                char *out)
{
    const char **operands = combiner->operands;
    int64_t length = smaller(combiner->strip_bytes, bytes - at);
    if (combiner->count == 2) {
        strip_fetch_ahead(operands[!combiner->own], bytes, at, length);
        combiner->combine(operands[0] + at, operands[1] + at, out, length);
    } else {
        combiner_run_wide_strip(combiner, bytes, at, length, out);
    }
    return length;
}

/* Combines whole operands. */
NOINLINE void combiner_run(const struct combiner *combiner, int64_t bytes, char *out);
