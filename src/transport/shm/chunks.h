/* chunks.h - the buffers that carry packets too long for a ring.
 *
 * A rank has a few places, each with a chunk. It fills a chunk and lends it to a reader, who gives one back
 * to that place. The reader keeps the chunk that it has just read if it has another to give: those lines are
 * now in its cache, so what it sends next is written at the speed of a local copy.
 *
 * Order: a chunk goes back with one store (release) to the lender's inbox, after the reader's last use of it.
 * Death: a reader that is killed has either given a chunk back or not, and if not, the lent one is free.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the ring carries instead of the packet. */
struct loan {
    int32_t chunk, place, bytes;
};

void chunks_setup(void);

/* Chooses a chunk for so many bytes, and says whether it is likely to be in this core's cache. False if
 * readers hold them all. The choice lapses at the next call, unless that is chunks_lend(). */
bool chunks_choose(int64_t bytes, struct loan *loan, bool *is_warm);
void chunks_lend(int reader);

/* The reader is done with a packet. Ranks are named by their positions on the node. */
void chunks_give_back(int lender, struct loan loan);

/* Takes back what a dead reader had. */
void chunks_forget(int reader);
