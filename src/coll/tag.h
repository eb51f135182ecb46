/* tag.h - the mark that everything sent for a collective carries, so that it matches no other.
 *
 * It holds the kind of call and its number in the team's sequence. The number wraps after 16 million calls.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/call.h"

enum {
    TAG_KIND_MASK = 31,
    TAG_NONBLOCKING = 1 << 5,
    TAG_INTER = 1 << 6, /* an intercommunicator shares a context with its local group, which counts apart */
    TAG_SEQUENCE_SHIFT = 7,
};

static inline int tag_make(enum call_kind kind, uint32_t sequence)
{
    return (int)((sequence << TAG_SEQUENCE_SHIFT | kind) & INT32_MAX);
}

static inline int tag_sequence(int tag)
{
    return tag >> TAG_SEQUENCE_SHIFT;
}

/* Such as "allreduce". */
const char *tag_call_name(int tag);
