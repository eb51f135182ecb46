/* copy.h - copying into and out of memory that another core reads or has written.
 *
 * Between cores that share a cache, ordinary stores are best. Between chiplets or sockets they must first
 * take each line away from its last reader, and stores that go past the caches are over twice as fast. Which
 * case holds is not known beforehand, and under a hypervisor it changes, so a writer races the two now and
 * then, unless it knows better.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum stores {
    STORES_UNDECIDED,
    STORES_CACHED,
    STORES_STREAMING,
    STORES_MEMCPY, /* at both ends. Its `rep movsb` is the best way on some processors, and the worst on
                      others */
};

/* What a writer has learnt about one reader. Starts zeroed. */
struct store_race {
    uint8_t copies;
    int8_t lead; /* of streaming stores over cached ones, in recent races */
    /* Either of these spares the next copy a race. */
    bool is_warm;       /* the lines to be written are in this core's cache */
    enum stores advice; /* of a reader that has timed whole messages */
};

/* Below this, call memcpy(). */
enum { COPY_SHARED_FROM = 2048 };

/* A release store afterwards publishes the data, as it would after memcpy(). */
void copy_to_shared(struct store_race *race, void *shared, const void *from, int64_t bytes);

/* `offset` is how far into its buffer `to` is. What lies deep in a long one does not stay in any cache. */
void copy_from_shared(void *to, const void *shared, int64_t bytes, int64_t offset);
