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

struct ring_tx {
    struct ring *ring;
    uint64_t capacity;
    uint64_t position;
    uint64_t consumed; /* as last seen */
};

struct ring_rx {
    struct ring *ring;
    uint64_t capacity;
    uint64_t position;
    uint64_t consumed; /* as last told */
};

/* `capacity` is a power of two, and at most 1 MiB. The ring takes sizeof(struct ring) + capacity bytes. */
void ring_tx_init(struct ring_tx *tx, struct ring *ring, uint64_t capacity);
void ring_rx_init(struct ring_rx *rx, struct ring *ring, uint64_t capacity);

/* The longest record that a ring takes. */
uint32_t ring_longest(uint64_t capacity);

/* Where to write a record, or NULL when there is no room yet. */
void *ring_reserve(struct ring_tx *tx, uint32_t length);

/* Publishes the reserved record. `is_marked` is one bit for the caller's use. */
void ring_commit(struct ring_tx *tx, uint32_t length, bool is_marked);

/* Whether the reader is known to be done with everything before a position. If not, it is asked to wake
 * the writer when it gets further. */
bool ring_is_consumed(struct ring_tx *tx, uint64_t position);

struct record {
    const void *start; /* NULL when the ring is empty */
    uint32_t length;
    bool is_marked;
};

/* The oldest record. It stays valid until ring_pop(). */
struct record ring_peek(struct ring_rx *rx);

/* Returns true if the writer waits for room and should be woken. Room is given back at once after a marked
 * record, and otherwise in batches. */
bool ring_pop(struct ring_rx *rx, struct record record);
