#include "transport/shm/segment.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/addresses.h"
#include "base/numbers.h"
#include "base/text.h"
#include "boot/boot.h"

enum {
    LARGEST_PAGE = 64 * KIB,
    RINGS_PER_RANK_BYTES = 2 * MIB, /* what a rank's rings should come to if all neighbours write to it */
    SMALLEST_RING = 4 * KIB,
    LARGEST_RING = 64 * KIB,
    CHUNKS_PER_NODE = 8192,
    FEWEST_CHUNKS = 4,
    PAGE_TABLE_SPAN = 2 * MIB,
    NEAR_RINGS = 192, /* with the smallest rings and the fewest chunks, two regions fill such a span */
};

struct segment segment;

static int64_t bytes_of_rings(int64_t count)
{
    return count * ((int64_t)sizeof(struct ring) + segment.ring_capacity);
}

static void lay_out(int ranks)
{
    segment.ring_capacity =
        1L << log2_floor(clamp(RINGS_PER_RANK_BYTES / ranks, SMALLEST_RING, LARGEST_RING));
    segment.chunk_count = (int)clamp(CHUNKS_PER_NODE / ranks, FEWEST_CHUNKS, MOST_CHUNKS);
    int64_t near_rings = smaller(ranks, NEAR_RINGS);
    segment.chunks_offset = round_up(sizeof(struct inbox) + bytes_of_rings(near_rings), LARGEST_PAGE);
    segment.region_bytes = round_up(segment.chunks_offset + segment.chunk_count * CHUNK_BYTES, LARGEST_PAGE);
    segment.annex_bytes = round_up(COMMONS_BYTES + bytes_of_rings(ranks - near_rings), LARGEST_PAGE);
    segment.annexes_offset = ranks * segment.region_bytes;
    segment.bytes = segment.annexes_offset + ranks * segment.annex_bytes;
}

struct error *segment_map(void)
{
    int ranks = job.neighbours.size;
    lay_out(ranks);
    struct error *error = board_extend(job.memory_fd, board_bytes(ranks) + segment.bytes);
    if (error)
        return error;
    segment.start = addresses_reserve(segment.bytes, PAGE_TABLE_SPAN, PROT_NONE);
    if (!segment.start || mmap(segment.start, segment.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                               job.memory_fd, (off_t)board_bytes(ranks)) == MAP_FAILED)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot reserve %s of addresses for the node's %d ranks",
                        text_size(segment.bytes).text, ranks);
    /* A core dump would touch, and so allocate, every page. */
    madvise(segment.start, segment.bytes, MADV_DONTDUMP);
    return NULL;
}

void segment_unmap(void)
{
    munmap(segment.start, segment.bytes);
    segment.start = NULL;
}

static char *region_of(int owner)
{
    return segment.start + owner * segment.region_bytes;
}

static char *annex_of(int owner)
{
    return segment.start + segment.annexes_offset + owner * segment.annex_bytes;
}

struct inbox *segment_inbox(int owner)
{
    return (struct inbox *)region_of(owner);
}

struct ring *segment_ring(int owner, int number)
{
    if (number >= NEAR_RINGS)
        return (struct ring *)(annex_of(owner) + COMMONS_BYTES + bytes_of_rings(number - NEAR_RINGS));
    return (struct ring *)(region_of(owner) + sizeof(struct inbox) + bytes_of_rings(number));
}

char *segment_chunk(int chunk)
{
    return region_of(chunk / MOST_CHUNKS) + segment.chunks_offset + chunk % MOST_CHUNKS * CHUNK_BYTES;
}

char *segment_commons(int owner)
{
    return annex_of(owner);
}
