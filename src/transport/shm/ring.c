#include "transport/shm/ring.h"

#include "base/numbers.h"

/* A header is | number of the cache line in the stream, plus one: 42 bits | SKIP | MARK | length: 20 bits |.
 * A SKIP record fills the end of the ring, so that no record wraps. */
enum { HEADER_BYTES = 8, LENGTH_MASK = (1 << 20) - 1, MARK = 1 << 20, SKIP = 1 << 21, STAMP_SHIFT = 22 };

/* The reader holds back at most a quarter, and a record and its SKIP take at most a quarter each. So an
 * empty ring always has room. */
enum { PARTS = 4 };

enum { LONGEST_CLAIM = 2048 };

static uint64_t stamp_of(uint64_t position)
{
    return (position / CACHE_LINE + 1) << STAMP_SHIFT;
}

static bool is_header_for(uint64_t word, uint64_t position)
{
    return (word ^ stamp_of(position)) >> STAMP_SHIFT == 0;
}

static _Atomic uint64_t *header_at(struct ring *ring, uint64_t capacity, uint64_t position)
{
    return (_Atomic uint64_t *)(ring->records + (position & (capacity - 1)));
}

static uint64_t span_of(uint32_t length)
{
    return round_up(HEADER_BYTES + length, CACHE_LINE);
}

void ring_tx_init(struct ring_tx *tx, struct ring *ring, uint64_t capacity)
{
    *tx = (struct ring_tx){.ring = ring, .capacity = capacity};
}

void ring_rx_init(struct ring_rx *rx, struct ring *ring, uint64_t capacity)
{
    *rx = (struct ring_rx){.ring = ring, .capacity = capacity};
}

uint32_t ring_longest(uint64_t capacity)
{
    return capacity / PARTS - HEADER_BYTES;
}

static NOINLINE bool look_at_reader(struct ring_tx *tx, uint64_t position)
{
    tx->consumed = atomic_load_explicit(&tx->ring->consumed, memory_order_acquire);
    bool is_stuck = (int64_t)(tx->consumed - position) < 0;
    if (is_stuck != atomic_load_explicit(&tx->ring->writer_is_stuck, memory_order_relaxed))
        atomic_store_explicit(&tx->ring->writer_is_stuck, is_stuck, memory_order_relaxed);
    return !is_stuck;
}

bool ring_is_consumed(struct ring_tx *tx, uint64_t position)
{
    return likely((int64_t)(tx->consumed - position) >= 0) || look_at_reader(tx, position);
}

static void publish(struct ring_tx *tx, uint64_t bits, uint64_t span)
{
    /* The reader will look next at a word left from an earlier lap, which may be the program's data, and by
     * chance the very header it expects. */
    uint64_t next = tx->position + span;
    _Atomic uint64_t *leftover = header_at(tx->ring, tx->capacity, next);
    if (unlikely(is_header_for(atomic_load_explicit(leftover, memory_order_relaxed), next)))
        atomic_store_explicit(leftover, ~stamp_of(next), memory_order_relaxed);

    _Atomic uint64_t *header = header_at(tx->ring, tx->capacity, tx->position);
    atomic_store_explicit(header, stamp_of(tx->position) | bits, memory_order_release);
    tx->position = next;
}

void *ring_reserve(struct ring_tx *tx, uint32_t length)
{
    uint64_t span = span_of(length);
    uint64_t before_end = tx->capacity - (tx->position & (tx->capacity - 1));
    uint64_t skipped = unlikely(span > before_end) ? before_end : 0;
    /* One line more, for publish() to look at. */
    if (!ring_is_consumed(tx, tx->position + skipped + span + CACHE_LINE - tx->capacity))
        return NULL;
    if (unlikely(skipped))
        publish(tx, SKIP, skipped);
    return header_at(tx->ring, tx->capacity, tx->position) + 1;
}

void ring_commit(struct ring_tx *tx, uint32_t length, bool is_marked)
{
    uint64_t span = span_of(length);
    publish(tx, length | (is_marked ? MARK : 0), span);
    /* The next record is likely to be as long, and its stores need not wait for the lines if these are
     * claimed now. The nearest two are left to the reader, which is polling there. */
    for (uint64_t ahead = 0; ahead < span && span <= LONGEST_CLAIM; ahead += CACHE_LINE)
        cpu_prefetch_to_write(header_at(tx->ring, tx->capacity, tx->position + 2 * CACHE_LINE + ahead));
}

struct record ring_peek(struct ring_rx *rx)
{
    for (;;) {
        _Atomic uint64_t *header = header_at(rx->ring, rx->capacity, rx->position);
        uint64_t word = atomic_load_explicit(header, memory_order_acquire);
        if (!is_header_for(word, rx->position))
            return (struct record){0};
        if (likely(!(word & SKIP)))
            return (struct record){header + 1, word & LENGTH_MASK, word & MARK};
        rx->position = (rx->position | (rx->capacity - 1)) + 1;
    }
}

bool ring_pop(struct ring_rx *rx, struct record record)
{
    rx->position += span_of(record.length);
    if (likely(!record.is_marked && rx->position - rx->consumed < rx->capacity / PARTS))
        return false;
    rx->consumed = rx->position;
    atomic_store_explicit(&rx->ring->consumed, rx->position, memory_order_release);
    return atomic_load_explicit(&rx->ring->writer_is_stuck, memory_order_relaxed);
}
