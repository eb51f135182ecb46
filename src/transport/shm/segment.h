/* segment.h - the node's shared memory, after the board: a region for each rank, then an annex for each.
 *
 *     region: | inbox: how many rings are taken | the first rings, written by other ranks | bulk chunks |
 *     annex:  | commons | the other rings |
 *
 * Every process pays a page of page tables for each 2 MiB of addresses in which it touches anything, and one
 * more for each GiB. So what most pairs of ranks use lies close together, in regions that stay small.
 *
 * The layout follows from the number of ranks alone and all zeroes is a valid state, so a rank can write to
 * one that has not started yet. The space is sparse: a page costs memory once it is touched.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"
#include "transport/shm/ring.h"

enum { CHUNK_BYTES = 33 << 10, MOST_CHUNKS = 32, COMMONS_BYTES = 8 << 20 };

struct inbox {
    _Atomic int ring_count;
    _Alignas(2 * CACHE_LINE) _Atomic int32_t returns[MOST_CHUNKS]; /* by place: a chunk plus one, or 0 */
    /* Lets a reader make sure that a process id means this rank to it too: `identity` is also at
     * `identity_address` in the rank's private memory. */
    _Alignas(2 * CACHE_LINE) uint64_t identity;
    uint64_t identity_address;
};

struct segment {
    char *start;
    int64_t bytes;
    int64_t ring_capacity;
    int chunk_count;
    int64_t region_bytes, chunks_offset;
    int64_t annex_bytes, annexes_offset;
};

extern struct segment segment;

struct error *segment_map(void);
void segment_unmap(void);

/* `owner` is a position among the node's ranks. */
struct inbox *segment_inbox(int owner);
struct ring *segment_ring(int owner, int number);
char *segment_commons(int owner);

/* Chunks change hands. One that starts with `owner` is numbered from `owner * MOST_CHUNKS`. */
char *segment_chunk(int chunk);
