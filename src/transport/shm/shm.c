/* shm.c - the transport between the ranks of a node.
 *
 * A rank that first writes to another takes the next free ring in that rank's region, so a rank polls as
 * many rings as it has had senders. A packet too long for the ring goes into a chunk, and the ring carries a
 * marked record that names it. When slow readers hold every chunk, packets just get shorter.
 */
#include "transport/shm/shm.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/sparse.h"
#include "boot/boot.h"
#include "transport/shm/chunks.h"
#include "transport/shm/kernel_copy.h"
#include "transport/shm/segment.h"

enum {
    LONGEST_IN_RING = 8 * KIB + CACHE_LINE,
    /* Between these two lengths a chunk is quicker than the ring only if it is warm. */
    LONGEST_BEST_IN_RING = 512 + CACHE_LINE,
    SHORTEST_BEST_IN_CHUNK = 2 * KIB,
    BYTES_FETCHED_AT_ONCE = KIB,
    BURST = 64, /* packets from one link in one poll */
    /* Chosen so that the data behind the engine's shortest header starts a cache line. */
    CHUNK_PACKET_OFFSET = CACHE_LINE - 8,
};

struct shm_link {
    struct link link;
    struct ring_tx tx; /* no ring until the first packet */
    struct board_slot *slot;
    int neighbour;
    int pid; /* for kernel copies: 0 before the first, -1 if they are refused */
    bool is_forgotten;
    bool had_last_word; /* so packets go both ways, and chunks that go round will be warm */
};

struct inbound {
    struct ring_rx rx;
    struct shm_link *link; /* NULL until the first packet */
};

static struct {
    packet_handler *handler;
    struct inbox *inbox;
    struct inbound *inbound, *inbound_end;
    int inbound_count;
    int64_t longest_in_ring;
    uint32_t reserved_length;
    bool reserved_chunk;
    struct loan chosen;
    struct shm_link **links; /* by neighbour */
} shm;

static NOINLINE struct shm_link *link_to_neighbour(int neighbour)
{
    if (!shm.links[neighbour]) {
        struct shm_link *link = memory_zeroed(1, sizeof *link);
        link->link =
            (struct link){.transport = &shm_transport, .process = ranks_at(&job.neighbours, neighbour)};
        link->slot = &job.board->slots[neighbour];
        link->neighbour = neighbour;
        shm.links[neighbour] = link;
    }
    return shm.links[neighbour];
}

static struct link *shm_link_to(int process)
{
    int neighbour = ranks_find(&job.neighbours, process);
    return neighbour < 0 ? NULL : &link_to_neighbour(neighbour)->link;
}

static COLD void take_ring(struct shm_link *link)
{
    int number = atomic_fetch_add(&segment_inbox(link->neighbour)->ring_count, 1);
    struct ring *ring = segment_ring(link->neighbour, number);
    atomic_store(&ring->writer, job.local_rank);
    ring_tx_init(&link->tx, ring, segment.ring_capacity);
}

static char *packet_in(const struct loan *loan)
{
    return segment_chunk(loan->chunk) + CHUNK_PACKET_OFFSET;
}

static struct room reserve_in_ring(struct shm_link *link, int64_t bytes)
{
    shm.reserved_length = bytes;
    shm.reserved_chunk = false;
    return (struct room){ring_reserve(&link->tx, bytes), bytes};
}

static NOINLINE struct room reserve_long(struct shm_link *link, int64_t least, int64_t most)
{
    if (!ring_reserve(&link->tx, sizeof shm.chosen))
        return (struct room){0};
    bool *is_warm = &link->link.store_race.is_warm;
    int64_t bytes = smaller(most, CHUNK_BYTES - CHUNK_PACKET_OFFSET);
    bool has_chunk = least <= bytes && chunks_choose(bytes, &shm.chosen, is_warm);
    bool suits_ring = most < smaller(SHORTEST_BEST_IN_CHUNK, shm.longest_in_ring) && !link->had_last_word;
    if (!has_chunk || (suits_ring && !*is_warm)) {
        *is_warm = false;
        bytes = smaller(most, shm.longest_in_ring);
        return least <= bytes ? reserve_in_ring(link, bytes) : (struct room){0};
    }
    shm.reserved_chunk = true;
    return (struct room){packet_in(&shm.chosen), bytes};
}

struct room shm_reserve(struct link *base, int64_t least, int64_t most)
{
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    if (unlikely(!link->tx.end.ring))
        take_ring(link);
    return likely(most <= LONGEST_BEST_IN_RING) ? reserve_in_ring(link, most)
                                                : reserve_long(link, least, most);
}

static NOINLINE void commit_chunk(struct shm_link *link)
{
    *(struct loan *)ring_reserve(&link->tx, sizeof shm.chosen) = shm.chosen;
    ring_commit(&link->tx, sizeof shm.chosen, true);
    chunks_lend(link->neighbour);
    link->had_last_word = false;
}

bool shm_commit(struct link *base)
{
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    if (likely(!shm.reserved_chunk))
        ring_commit(&link->tx, shm.reserved_length, false);
    else
        commit_chunk(link);
    board_wake(link->slot);
    return true;
}

static COLD void adopt_rings(int count)
{
    for (; shm.inbound_count < count; shm.inbound_count++) {
        struct ring *ring = segment_ring(job.local_rank, shm.inbound_count);
        ring_rx_init(&shm.inbound[shm.inbound_count].rx, ring, segment.ring_capacity);
    }
    shm.inbound_end = shm.inbound + count;
}

/* The lines then come side by side, and while the packet's header is being looked at. */
static void fetch(const char *packet, int64_t bytes)
{
    for (int64_t at = -((intptr_t)packet % CACHE_LINE); at < smaller(bytes, BYTES_FETCHED_AT_ONCE);
         at += CACHE_LINE)
        cpu_prefetch(packet + at);
}

static NOINLINE bool hand_up_long(struct shm_link *link, struct record record)
{
    link->had_last_word = true;
    if (!record.is_marked) {
        fetch(record.start, record.length);
        return shm.handler(&link->link, record.start, record.length);
    }
    struct loan loan = *(const struct loan *)record.start;
    fetch(packet_in(&loan), loan.bytes);
    bool wants_more = shm.handler(&link->link, packet_in(&loan), loan.bytes);
    chunks_give_back(link->neighbour, loan);
    return wants_more;
}

static bool hand_up(struct shm_link *link, struct record record)
{
    bool is_one_line = !record.is_marked && record.length <= CACHE_LINE - sizeof(uint64_t);
    return likely(is_one_line) ? shm.handler(&link->link, record.start, record.length)
                               : hand_up_long(link, record);
}

/* Polls then look at a ring that nobody writes, which spares them a test. */
static COLD void stop_listening(struct inbound *inbound)
{
    static union {
        struct ring ring;
        char room[sizeof(struct ring) + CACHE_LINE];
    } silence;
    ring_rx_init(&inbound->rx, &silence.ring, CACHE_LINE);
}

/* A ring's writer is known only from its first packet. False if it has been forgotten by then. */
static COLD bool meet_writer(struct inbound *inbound)
{
    /* Without this acquire, AArch64 may load `writer` before the header, and find the zero that was there. */
    if (!ring_peek(&inbound->rx).start)
        return false;
    inbound->link = link_to_neighbour(atomic_load(&inbound->rx.end.ring->writer));
    if (inbound->link->is_forgotten)
        stop_listening(inbound);
    return !inbound->link->is_forgotten;
}

static void drain(struct inbound *inbound)
{
    if (unlikely(!inbound->link) && !meet_writer(inbound))
        return;
    struct shm_link *link = inbound->link;
    ring_expect_writing(&link->tx); /* an answer often follows */
    for (int taken = 0; taken < BURST; taken++) {
        struct record record = ring_peek(&inbound->rx);
        if (!record.start)
            return;
        bool wants_more = hand_up(link, record);
        if (ring_pop(&inbound->rx, record))
            board_wake(link->slot);
        if (!wants_more)
            return;
    }
}

static NOINLINE FLATTEN bool drain_from(struct inbound *first)
{
    for (struct inbound *inbound = first; inbound < shm.inbound_end; inbound++)
        if (ring_has_news(&inbound->rx))
            drain(inbound);
    return true;
}

bool shm_poll(void)
{
    int count = atomic_load_explicit(&shm.inbox->ring_count, memory_order_relaxed);
    if (unlikely(count != shm.inbound_count))
        adopt_rings(count);
    for (struct inbound *inbound = shm.inbound; inbound < shm.inbound_end; inbound++)
        if (ring_has_news(&inbound->rx))
            return drain_from(inbound);
    return false;
}

static void shm_forget(struct link *base)
{
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    link->is_forgotten = true;
    link->pid = -1; /* it may soon be another process's */
    chunks_forget(link->neighbour);
    for (int number = 0; number < shm.inbound_count; number++)
        if (shm.inbound[number].link == link)
            stop_listening(&shm.inbound[number]);
}

static enum attempt shm_expose(struct link *link, const void *start, int64_t bytes, bool reader_is_ready,
                               struct ticket **ticket)
{
    (void)link;
    (void)reader_is_ready;
    *ticket = memory_alloc(sizeof **ticket);
    **ticket = (struct ticket){.address = (uintptr_t)start, .bytes = bytes};
    return ATTEMPT_DONE;
}

static void shm_conceal(struct ticket *ticket)
{
    free(ticket);
}

static enum attempt shm_read(struct link *base, void *to, const struct ticket *ticket, int64_t bytes,
                             read_handler *on_end, void *context)
{
    (void)on_end;
    (void)context;
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    if (link->pid == 0)
        link->pid = kernel_copy_find(link->neighbour);
    return link->pid > 0 && kernel_copy_read(link->pid, to, ticket->address, bytes) ? ATTEMPT_DONE
                                                                                    : ATTEMPT_REFUSED;
}

static struct error *shm_open_transport(packet_handler *handler)
{
    struct error *error = segment_map();
    if (error)
        return error;
    shm.handler = handler;
    shm.inbox = segment_inbox(job.local_rank);
    shm.inbound = sparse_table(job.neighbours.size, sizeof *shm.inbound);
    shm.links = sparse_table(job.neighbours.size, sizeof *shm.links);
    shm.inbound_end = shm.inbound;
    shm.longest_in_ring = smaller(ring_longest(segment.ring_capacity), LONGEST_IN_RING);
    chunks_setup();
    kernel_copy_allow();
    return NULL;
}

static void shm_close(void)
{
    for (int neighbour = 0; neighbour < job.neighbours.size; neighbour++)
        free(shm.links[neighbour]);
    free(shm.links);
    free(shm.inbound);
    segment_unmap();
}

const struct transport shm_transport = {
    .longest_whole = 8 * KIB,
    .shortest_piece = 4 * KIB,
    .longest_piece = 32 * KIB,
    .shortest_read = 16 * KIB,
    .open = shm_open_transport,
    .close = shm_close,
    .link_to = shm_link_to,
    .forget = shm_forget,
    .reserve = shm_reserve,
    .commit = shm_commit,
    .poll = shm_poll,
    .expose = shm_expose,
    .conceal = shm_conceal,
    .read = shm_read,
};
