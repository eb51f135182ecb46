#include "transport/shm/segment.h"

#include <errno.h>
#include <sys/mman.h>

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
};

struct segment segment;

static int64_t ring_offset(int number)
{
    return (int64_t)sizeof(struct inbox) + number * ((int64_t)sizeof(struct ring) + segment.ring_capacity);
}

static void lay_out(int ranks)
{
    segment.ring_capacity =
        1L << log2_floor(clamp(RINGS_PER_RANK_BYTES / ranks, SMALLEST_RING, LARGEST_RING));
    segment.chunk_count = (int)clamp(CHUNKS_PER_NODE / ranks, FEWEST_CHUNKS, MOST_CHUNKS);
    segment.chunks_offset = round_up(ring_offset(ranks), LARGEST_PAGE);
    segment.commons_offset =
        round_up(segment.chunks_offset + segment.chunk_count * CHUNK_BYTES, LARGEST_PAGE);
    segment.region_bytes = segment.commons_offset + COMMONS_BYTES;
    segment.bytes = ranks * segment.region_bytes;
}

struct error *segment_map(void)
{
    int ranks = job.neighbours.size;
    lay_out(ranks);
    struct error *error = board_extend(job.memory_fd, board_bytes(ranks) + segment.bytes);
    if (error)
        return error;
    segment.start = mmap(NULL, segment.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, job.memory_fd,
                         (off_t)board_bytes(ranks));
    if (segment.start == MAP_FAILED) {
        error = error_os(MPI_ERR_NO_MEM, errno, "cannot reserve %s of addresses for the node's %d ranks",
                         text_size(segment.bytes).text, ranks);
        return error_cure(error_cause(error, "allocation-failed"),
                          "raise `ulimit -v`, or run fewer ranks per node");
    }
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

struct inbox *segment_inbox(int owner)
{
    return (struct inbox *)region_of(owner);
}

struct ring *segment_ring(int owner, int number)
{
    return (struct ring *)(region_of(owner) + ring_offset(number));
}

char *segment_chunk(int owner, int number)
{
    return region_of(owner) + segment.chunks_offset + number * CHUNK_BYTES;
}

char *segment_commons(int owner)
{
    return region_of(owner) + segment.commons_offset;
}
