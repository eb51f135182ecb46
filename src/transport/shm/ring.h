/* ring.h - one-way ring of records between two processes on a node.
 *
 * A record starts on a cache line, with an 8-byte header that names its position in the endless stream. The
 * reader watches the place where the next header must appear, so a small record costs one cache line and no
 * shared index. The reader tells how far it has come only now and then.
 *
 * Owns:    nothing. The caller maps zeroed memory and keeps it mapped while an end is in use.
 * Threads: one writer and one reader. Callers that share an end bring their own lock.
 * Order:   a record's header is stored last (release) and loaded first (acquire).
 * Death:   a writer killed at any instruction leaves only whole records. No call waits.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

struct ring {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t consumed; /* the position before which the writer may reuse */
    _Alignas(2 * CACHE_LINE) atomic_bool writer_is_stuck;
    _Atomic int writer; /* for the caller's use */
    _Alignas(2 * CACHE_LINE) char records[];
};

/* Where the next record goes, or is expected. */
struct ring_end {
    _Atomic uint64_t *header;
    uint64_t stamp;    /* that its header has */
    uint64_t position; /* in the stream */
    uint64_t mask;     /* from there to a place in the ring */
    struct ring *ring;
};

struct ring_tx {
    struct ring_end end;
    uint64_t room;        /* known to be free, and before the ring wraps */
    uint64_t likely_span; /* of the next record: that of the last */
};

struct ring_rx {
    struct ring_end end;
    int64_t untold_room; /* how much more may be read before the writer is told */
};

/* `capacity` is a power of two, and at most 1 MiB. The ring takes sizeof(struct ring) + capacity bytes.
 * The stream starts at the ring's `consumed`. */
void ring_tx_init(struct ring_tx *tx, struct ring *ring, uint64_t capacity);
void ring_rx_init(struct ring_rx *rx, struct ring *ring, uint64_t capacity);

/* The longest record that a ring takes. */
uint32_t ring_longest(uint64_t capacity);

/* Where to write a record, or NULL when there is no room yet. */
void *ring_reserve(struct ring_tx *tx, uint32_t length);

/* Publishes the reserved record. `is_marked` is one bit for the caller's use. */
void ring_commit(struct ring_tx *tx, uint32_t length, bool is_marked);

/* Starts to take the next record's lines from the reader, which takes longer than to make a record. */
void ring_expect_writing(const struct ring_tx *tx);

/* Whether ring_peek() is worth a call. It orders no other load. */
bool ring_has_news(const struct ring_rx *rx);

struct record {
    const void *start; /* NULL when the ring is empty */
    uint32_t length;
    bool is_marked;
};

/* The oldest record. It stays valid until ring_pop(). */
struct record ring_peek(struct ring_rx *rx);

/* Returns true if the writer waits for room and should be woken. Room is given back in batches. */
bool ring_pop(struct ring_rx *rx, struct record record);
