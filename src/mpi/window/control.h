/* control.h - the block in which a member of a window and its neighbours coordinate. All zeroes is its first
 * state. Where a word names a member, it holds the rank plus one. */
#pragma once

#include <stdatomic.h>

#include "mpi/window/state.h"

/* Sets of members, with a bit for each. Only a window within one node has them. */
enum member_role {
    ROLE_READER,      /* holds the lock shared */
    ROLE_WAITER,      /* wants to be woken when the lock is released */
    ROLE_NEXT_WRITER, /* waits to hold it exclusively */
    ROLE_ATOMIC_USER, /* has changed this member's memory by processor atomics */
    ROLE_COUNT,
};

struct control {
    /* regions.c */
    _Atomic uint64_t regions_version; /* odd during a change */
    _Atomic int64_t regions_place, region_count;

    /* near/atomics.c */
    _Alignas(2 *
             CACHE_LINE) _Atomic int guard; /* who accumulates into this member's memory by plain stores */
    _Alignas(2 *
             CACHE_LINE) _Atomic int touching; /* whose memory this member is about to change atomically */

    /* near/lock.c */
    _Alignas(2 * CACHE_LINE) _Atomic int writer;
    _Atomic uint64_t roles[][ROLE_COUNT];
};

static inline int64_t control_bytes(int members)
{
    return (int64_t)sizeof(struct control) + (members + 63) / 64 * (int64_t)sizeof(uint64_t[ROLE_COUNT]);
}

static inline void control_join(struct control *control, enum member_role role, int rank)
{
    atomic_fetch_or(&control->roles[rank / 64][role], UINT64_C(1) << rank % 64);
}

static inline void control_leave(struct control *control, enum member_role role, int rank)
{
    atomic_fetch_and(&control->roles[rank / 64][role], ~(UINT64_C(1) << rank % 64));
}

/* The first member from `rank` on that has the role, or -1. */
static inline int control_next(const struct win *win, struct control *control, enum member_role role,
                               int rank)
{
    for (; rank < win->size; rank += 64 - rank % 64) {
        uint64_t bits = atomic_load(&control->roles[rank / 64][role]) >> rank % 64;
        if (bits)
            return rank + __builtin_ctzll(bits);
    }
    return -1;
}
