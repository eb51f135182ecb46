/* shm.c - the transport between the ranks of a node.
 *
 * A rank that first writes to another takes the next free ring in that rank's region, so a rank polls as
 * many rings as it has had senders. A packet too long for the ring goes into one of the sender's bulk
 * chunks, and the ring carries a marked record that names the chunk. When slow readers hold every chunk,
 * packets just get shorter.
 */
#include "transport/shm/shm.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/sparse.h"
#include "boot/boot.h"
#include "transport/shm/kernel_copy.h"
#include "transport/shm/segment.h"

enum {
    LONGEST_IN_RING = 8 * KIB + CACHE_LINE,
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
};

struct inbound {
    struct ring_rx rx;
    struct shm_link *link; /* NULL until the first packet */
};

struct chunk_record {
    int32_t number, bytes;
};

/* A chunk is free again when the ring that named it has been read up to `position`. */
struct loan {
    struct ring_tx *tx;
    uint64_t position;
};

static struct {
    packet_handler *handler;
    struct inbox *inbox;
    struct inbound *inbound;
    int inbound_count;
    int64_t longest_in_ring;
    uint32_t reserved_length;
    bool reserved_chunk;
    int chunk; /* the one lent last */
    struct loan loans[MOST_CHUNKS];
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

static bool find_free_chunk(void)
{
    for (int tried = 0; tried < segment.chunk_count; tried++) {
        shm.chunk = (shm.chunk + 1) % segment.chunk_count;
        const struct loan *loan = &shm.loans[shm.chunk];
        if (!loan->tx || ring_is_consumed(loan->tx, loan->position))
            return true;
    }
    return false;
}

static struct room reserve_in_ring(struct shm_link *link, int64_t bytes)
{
    shm.reserved_length = bytes;
    shm.reserved_chunk = false;
    return (struct room){ring_reserve(&link->tx, bytes), bytes};
}

static NOINLINE struct room reserve_long(struct shm_link *link, int64_t least, int64_t most)
{
    struct chunk_record *record = ring_reserve(&link->tx, sizeof *record);
    if (!record)
        return (struct room){0};
    if (least > CHUNK_BYTES - CHUNK_PACKET_OFFSET || !find_free_chunk())
        return least <= shm.longest_in_ring ? reserve_in_ring(link, shm.longest_in_ring) : (struct room){0};
    *record = (struct chunk_record){shm.chunk, (int32_t)smaller(most, CHUNK_BYTES - CHUNK_PACKET_OFFSET)};
    shm.reserved_length = sizeof *record;
    shm.reserved_chunk = true;
    return (struct room){segment_chunk(job.local_rank, shm.chunk) + CHUNK_PACKET_OFFSET, record->bytes};
}

struct room shm_reserve(struct link *base, int64_t least, int64_t most)
{
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    if (unlikely(!link->tx.ring))
        take_ring(link);
    return likely(most <= shm.longest_in_ring) ? reserve_in_ring(link, most)
                                               : reserve_long(link, least, most);
}

bool shm_commit(struct link *base)
{
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    ring_commit(&link->tx, shm.reserved_length, shm.reserved_chunk);
    if (unlikely(shm.reserved_chunk))
        shm.loans[shm.chunk] = (struct loan){&link->tx, link->tx.position};
    board_wake(link->slot);
    return true;
}

static COLD void adopt_rings(int count)
{
    for (; shm.inbound_count < count; shm.inbound_count++) {
        struct ring *ring = segment_ring(job.local_rank, shm.inbound_count);
        ring_rx_init(&shm.inbound[shm.inbound_count].rx, ring, segment.ring_capacity);
    }
}

static bool hand_up(struct shm_link *link, struct record record)
{
    if (likely(!record.is_marked))
        return shm.handler(&link->link, record.start, record.length);
    const struct chunk_record *chunk = record.start;
    return shm.handler(&link->link, segment_chunk(link->neighbour, chunk->number) + CHUNK_PACKET_OFFSET,
                       chunk->bytes);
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
    inbound->link = link_to_neighbour(atomic_load(&inbound->rx.ring->writer));
    if (inbound->link->is_forgotten)
        stop_listening(inbound);
    return !inbound->link->is_forgotten;
}

static NOINLINE FLATTEN void drain(struct inbound *inbound, struct record record)
{
    if (unlikely(!inbound->link) && !meet_writer(inbound))
        return;
    for (int taken = 1; record.start; taken++) {
        bool wants_more = hand_up(inbound->link, record);
        if (ring_pop(&inbound->rx, record))
            board_wake(inbound->link->slot);
        if (!wants_more || taken == BURST)
            break;
        record = ring_peek(&inbound->rx);
    }
}

bool shm_poll(void)
{
    int count = atomic_load_explicit(&shm.inbox->ring_count, memory_order_relaxed);
    if (unlikely(count != shm.inbound_count))
        adopt_rings(count);
    bool has_found = false;
    for (struct inbound *inbound = shm.inbound; inbound < shm.inbound + count; inbound++) {
        struct record record = ring_peek(&inbound->rx);
        if (record.start) {
            drain(inbound, record);
            has_found = true;
        }
    }
    return has_found;
}

static void shm_forget(struct link *base)
{
    struct shm_link *link = CONTAINER_OF(base, struct shm_link, link);
    link->is_forgotten = true;
    link->pid = -1; /* it may soon be another process's */
    for (int chunk = 0; chunk < segment.chunk_count; chunk++)
        if (shm.loans[chunk].tx == &link->tx)
            shm.loans[chunk].tx = NULL;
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
    shm.longest_in_ring = smaller(ring_longest(segment.ring_capacity), LONGEST_IN_RING);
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
