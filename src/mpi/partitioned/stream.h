/* stream.h - what the two ends of a partitioned transfer have in common.
 *
 * At initialisation the sender sends a pairing under the program's tag, and the receiver queues up for one
 * (pairing.h). The pairing names a tag of the stream's own.
 * Under that, each run of ready partitions travels as two ordinary messages: a label, then the data. Labels
 * count in bytes, so the ends need not agree on partitions.
 *
 * Lifetime: each piece holds a reference to the stream's request, so a stream outlives its messages.
 */
#pragma once

#include "datatype/buffer.h"
#include "mpi/comm/comm.h"
#include "mpi/partitioned/pairing.h"
#include "msg/progress.h"
#include "msg/request.h"

struct run_label {
    int64_t offset, bytes;
    int64_t is_last; /* of this round */
};

enum piece_kind { PIECE_PAIRING, PIECE_LABEL, PIECE_DATA, PIECE_SENTRY };

/* One message on its way. */
struct piece {
    struct list link;
    struct stream *stream;
    struct request *transfer;
    enum piece_kind kind;
    union {
        struct pairing pairing;
        struct run_label label;
    };
    void *staging; /* for data that starts or ends inside an element of the receiver's type */
};

struct stream {
    struct request request;
    struct buffer data; /* all partitions */
    int partitions;
    int64_t partition_bytes;
    int rank;
    struct team messages;
    void *tally; /* an item for each partition */

    struct list moving, landed; /* pieces */
    struct task task;

    /* Hears of each finished piece, at a time when it may send and receive. Takes over the error. */
    void (*on_piece)(struct stream *stream, struct piece *piece, struct error *error);
};

/* Makes an inactive stream at the start of `bytes` zeroed ones, with `tally_size` for each partition. */
struct stream_plan {
    const struct request_type *type;
    size_t bytes, tally_size;
    void (*on_piece)(struct stream *stream, struct piece *piece, struct error *error);
};

struct error *stream_new(const struct stream_plan *plan, const struct buffer *first, int partitions, int rank,
                         struct comm *comm, struct stream **stream);

/* For a struct request_type. */
void stream_describe(struct request *request, struct wait *wait);
void stream_destroy(struct request *request);

static inline struct stream *stream_of(struct request *request)
{
    return CONTAINER_OF(request, struct stream, request);
}

/* A piece is made first, since its message may live in it, and is then given the transfer. */
struct piece *stream_new_piece(struct stream *stream, enum piece_kind kind);
void stream_watch(struct piece *piece, struct request *transfer);

/* Some bytes of the data, which are whole elements. */
struct buffer stream_slice(const struct stream *stream, int64_t offset, int64_t bytes);

struct error *stream_check_partition(const struct stream *stream, int partition);
