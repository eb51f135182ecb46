/* kept_tags.h - tags for persistent collectives, which may still be in use when the sequence comes round.
 *
 * Members free their requests at different times. So from a whole lap after a team's first persistent
 * request, they ask each other whether a tag is free. The standard lets the making of such a request wait.
 */
#pragma once

#include "base/list.h"
#include "coll/call.h"

struct kept_tags {
    struct list executions; /* that exist here */
    uint64_t first_repeat;  /* in the sequence; 0 before the first request */
};

static inline void kept_tags_init(struct kept_tags *kept)
{
    list_init(&kept->executions);
    kept->first_repeat = 0;
}

/* Counts `sequence` on, to a tag that no member's request has. */
struct error *kept_tags_choose(struct kept_tags *kept, struct coll *coll, enum call_kind kind,
                               uint64_t *sequence, int *tag);
