/* boxes.h - how every member of a direct path passes different data to every other.
 *
 * Each pair of members has two boxes, one in each outbox. Each of the two holds one box, and at a swap they
 * change hands. So a member writes where it has just read: a cache line crosses between cores once for each
 * filling, where a buffer with a fixed writer must also be taken back from its reader.
 *
 * Writers: only a box's holder touches it.
 * Death:   a swap is a meeting (round.h), so nobody takes a box that its last holder has not finished.
 */
#pragma once

#include <stdbool.h>

#include "coll/direct/round.h"

/* The box that this member holds of its pair with another. */
static inline char *box_with(const struct direct *direct, int member)
{
    int owner = direct->holds_own_boxes ? direct->rank : member;
    int guest = direct->holds_own_boxes ? member : direct->rank;
    return direct->members[owner].outbox->boxes + (guest - (guest > owner)) * direct->box_bytes;
}

/* Between these two a member holds no boxes. */
static inline void boxes_give(struct direct *direct)
{
    round_open(direct, 0, direct->parent);
    round_arrive(direct);
}

/* Follows a meeting. Returns false after a dispute, which leaves everyone with the boxes they had. */
static inline bool boxes_change_hands(struct direct *direct)
{
    if (unlikely(direct->is_disputed))
        return false;
    direct->holds_own_boxes = !direct->holds_own_boxes;
    return true;
}

static inline bool boxes_take(struct direct *direct)
{
    round_meet(direct);
    round_close_panels(direct);
    return boxes_change_hands(direct);
}

static inline bool boxes_swap(struct direct *direct)
{
    boxes_give(direct);
    return boxes_take(direct);
}
