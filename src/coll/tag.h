/* tag.h - the mark that everything sent for a collective carries, so that it matches no other.
 *
 * It holds the kind of call and its number in the team's sequence. The number wraps after 8 million calls.
 *
 * Blocking calls have one sequence and deferred ones another. The standard wants a single order, but MPICH
 * lets one rank start a nonblocking call before a blocking one and another after it, and programs do.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/wait.h"
#include "base/wrap.h"
#include "coll/call.h"

enum {
    TAG_KIND_MASK = 31,
    TAG_SETUP = TAG_KIND_MASK, /* for a kind: the exchange that sets up a direct path, ahead of a call */
    TAG_NONBLOCKING = 1 << 5,
    TAG_INTER = 1 << 6, /* an intercommunicator shares a context with its local group, which counts apart */
    TAG_PERSISTENT = 1 << 7, /* all runs have one tag, and are kept apart by the order of messages */
    TAG_SEQUENCE_SHIFT = 8,
    TAG_SEQUENCES = 1 << (31 - TAG_SEQUENCE_SHIFT),
};

static inline int tag_make(int kind, uint32_t sequence)
{
    return (int)(((WRAP_START + sequence) << TAG_SEQUENCE_SHIFT | kind) & INT32_MAX);
}

static inline int tag_sequence(int tag)
{
    return (int)(((tag >> TAG_SEQUENCE_SHIFT) - WRAP_START) % TAG_SEQUENCES);
}

/* Whether the call goes on behind a request. */
static inline bool tag_is_deferred(int tag)
{
    return tag & (TAG_NONBLOCKING | TAG_PERSISTENT);
}

/* Such as "allreduce". */
const char *tag_call_name(int tag);

struct function_name {
    char text[WAIT_NAME_BYTES];
};

/* Such as "MPI_Allreduce", "MPI_Iallreduce" or "MPI_Allreduce_init". */
struct function_name tag_function_name(int tag);

/* Whether all members of the call name the same root, as those of an intercommunicator do not. */
bool tag_has_common_root(int tag);

/* Says that a wait is for this call. `root` counts only if the call has one. */
void tag_describe(int tag, int root, struct wait *wait);
