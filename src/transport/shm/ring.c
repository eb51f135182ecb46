#include "transport/shm/ring.h"

#include "base/numbers.h"

/* A header is | stamp: 42 bits | SKIP | MARK | length: 20 bits |, and the stamp is the number of its cache
 * line in the stream, plus one. A SKIP record fills the end of the ring, so that no record wraps. */
enum { HEADER_BYTES = 8, LENGTH_MASK = (1 << 20) - 1, MARK = 1 << 20, SKIP = 1 << 21, ONE_STAMP = 1 << 22 };

/* The reader holds back at most a quarter, and a record and its SKIP take at most a quarter each. So an
 * empty ring always has room. */
enum { PARTS = 4 };

enum { LONGEST_CLAIM = 2048 };

static _Atomic uint64_t *header_at(const struct ring_end *end, uint64_t position)
{
    return (_Atomic uint64_t *)(end->ring->records + (position & end->mask));
}

static void advance(struct ring_end *end, uint64_t span)
{
    end->position += span;
    end->stamp += span * (ONE_STAMP / CACHE_LINE);
    end->header = header_at(end, end->position);
}

static struct ring_end start_of(struct ring *ring, uint64_t capacity)
{
    struct ring_end end = {.stamp = ONE_STAMP, .mask = capacity - 1, .ring = ring};
    advance(&end, atomic_load_explicit(&ring->consumed, memory_order_relaxed));
    return end;
}

static uint64_t before_wrap(const struct ring_end *end)
{
    return end->mask + 1 - (end->position & end->mask);
}

static uint64_t span_of(uint32_t length)
{
    return round_up(HEADER_BYTES + length, CACHE_LINE);
}

void ring_tx_init(struct ring_tx *tx, struct ring *ring, uint64_t capacity)
{
    *tx = (struct ring_tx){.end = start_of(ring, capacity)};
}

void ring_rx_init(struct ring_rx *rx, struct ring *ring, uint64_t capacity)
{
    *rx = (struct ring_rx){.end = start_of(ring, capacity), .untold_room = (int64_t)capacity / PARTS};
}

uint32_t ring_longest(uint64_t capacity)
{
    return capacity / PARTS - HEADER_BYTES;
}

static void publish(struct ring_tx *tx, uint64_t bits, uint64_t span)
{
    struct ring_end *end = &tx->end;
    _Atomic uint64_t *header = end->header;
    uint64_t word = end->stamp | bits;
    advance(end, span);
    tx->room -= span;

    /* The reader will look next at a word left from an earlier lap, which may be the program's data, and by
     * chance the very header it expects. */
    if (unlikely(atomic_load_explicit(end->header, memory_order_relaxed) - end->stamp < ONE_STAMP))
        atomic_store_explicit(end->header, ~end->stamp, memory_order_relaxed);
    atomic_store_explicit(header, word, memory_order_release);
}

/* If there is too little, the reader is asked to wake the writer when it gets further. */
static NOINLINE bool make_room(struct ring_tx *tx, uint64_t span)
{
    struct ring_end *end = &tx->end;
    uint64_t skipped = span > before_wrap(end) ? before_wrap(end) : 0;
    uint64_t unread = end->position - atomic_load_explicit(&end->ring->consumed, memory_order_acquire);
    uint64_t room = end->mask + 1 - unread - CACHE_LINE; /* one line is for publish() to look at */
    bool is_stuck = skipped + span > room;
    if (is_stuck != atomic_load_explicit(&end->ring->writer_is_stuck, memory_order_relaxed))
        atomic_store_explicit(&end->ring->writer_is_stuck, is_stuck, memory_order_relaxed);
    if (is_stuck)
        return false;
    if (skipped)
        publish(tx, SKIP, skipped);
    tx->room = smaller((int64_t)(room - skipped), (int64_t)before_wrap(end));
    return true;
}

void *ring_reserve(struct ring_tx *tx, uint32_t length)
{
    uint64_t span = span_of(length);
    return likely(span <= tx->room) || make_room(tx, span) ? tx->end.header + 1 : NULL;
}

/* The next record's stores need not wait for their lines if these are taken from the reader now. */
static void claim(const struct ring_tx *tx, uint64_t ahead)
{
    uint64_t start = tx->end.position + ahead;
    for (uint64_t line = CACHE_LINE; unlikely(line < tx->likely_span); line += CACHE_LINE)
        cpu_prefetch_to_write(header_at(&tx->end, start + line));
    cpu_prefetch_to_write(header_at(&tx->end, start));
}

void ring_commit(struct ring_tx *tx, uint32_t length, bool is_marked)
{
    uint64_t span = span_of(length);
    publish(tx, length | (is_marked ? MARK : 0), span);
    tx->likely_span = span <= LONGEST_CLAIM ? span : 0;
    /* The nearest lines are left to the reader, which is polling there. */
    claim(tx, 3 * CACHE_LINE + tx->likely_span);
}

void ring_expect_writing(const struct ring_tx *tx)
{
    if (likely(tx->end.ring))
        claim(tx, 0);
}

bool ring_has_news(const struct ring_rx *rx)
{
    return atomic_load_explicit(rx->end.header, memory_order_relaxed) - rx->end.stamp < ONE_STAMP;
}

static void pass(struct ring_rx *rx, uint64_t span)
{
    advance(&rx->end, span);
    rx->untold_room -= (int64_t)span;
}

struct record ring_peek(struct ring_rx *rx)
{
    for (;;) {
        uint64_t bits = atomic_load_explicit(rx->end.header, memory_order_acquire) - rx->end.stamp;
        if (bits >= ONE_STAMP)
            return (struct record){0};
        if (likely(!(bits & SKIP)))
            return (struct record){rx->end.header + 1, bits & LENGTH_MASK, bits & MARK};
        pass(rx, before_wrap(&rx->end));
    }
}

bool ring_pop(struct ring_rx *rx, struct record record)
{
    struct ring_end *end = &rx->end;
    pass(rx, span_of(record.length));
    if (likely(rx->untold_room > 0))
        return false;
    rx->untold_room = (int64_t)(end->mask + 1) / PARTS;
    atomic_store_explicit(&end->ring->consumed, end->position, memory_order_release);
    return atomic_load_explicit(&end->ring->writer_is_stuck, memory_order_relaxed);
}
