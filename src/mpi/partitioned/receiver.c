/* receiver.c - the receiving end of a partitioned transfer. Its tally has each partition's bytes so far. */
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "mpi/partitioned/partitioned.h"
#include "mpi/partitioned/stream.h"
#include "msg/msg.h"
#include "msg/progress.h"

struct receiver {
    struct stream stream;
    int program_tag;
    enum { UNPAIRED, PAIRING, PAIRED } state;
    struct suitor suitor;
    struct pairing pairing;
    int64_t awaited; /* labels and data */
};

static struct receiver *receiver_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct receiver, stream);
}

static void note_error(struct stream *stream, struct error *error)
{
    stream->request.error = error_first(stream->request.error, error);
}

static void await_pairing(struct receiver *receiver)
{
    struct stream *stream = &receiver->stream;
    struct comm *comm = CONTAINER_OF(stream->request.owner, struct comm, object);
    receiver->state = PAIRING;
    pairing_await(&receiver->suitor, comm, stream->rank, receiver->program_tag);
}

static void await_piece(struct receiver *receiver, struct piece *piece, struct buffer room)
{
    struct stream *stream = &receiver->stream;
    receiver->awaited++;
    stream_watch(piece, msg_irecv(&stream->messages, stream->rank, (int)receiver->pairing.tag, &room));
}

static void await_label(struct receiver *receiver)
{
    struct piece *piece = stream_new_piece(&receiver->stream, PIECE_LABEL);
    await_piece(receiver, piece, buffer_of_bytes(&piece->label, sizeof piece->label));
}

/* Data goes straight into place unless it cuts an element of a type that has gaps. */
static struct buffer room_for(struct stream *stream, struct piece *piece)
{
    int64_t offset = piece->label.offset;
    int64_t bytes = piece->label.bytes;
    int64_t element = stream->data.type->size;
    if (bytes == 0 || (offset % element == 0 && bytes % element == 0))
        return stream_slice(stream, offset, bytes);
    if (buffer_is_contiguous(&stream->data))
        return buffer_of_bytes(buffer_start(&stream->data) + offset, bytes);
    note_error(stream, memory_try(bytes, "a partition that ends inside an element", &piece->staging));
    return buffer_of_bytes(piece->staging, piece->staging ? bytes : 0);
}

static void await_data(struct receiver *receiver, struct run_label label)
{
    struct stream *stream = &receiver->stream;
    struct piece *piece = stream_new_piece(stream, PIECE_DATA);
    piece->label = label;
    piece->label.bytes = clamp(buffer_bytes(&stream->data) - label.offset, 0, label.bytes);
    await_piece(receiver, piece, room_for(stream, piece));
}

static void take_data(struct stream *stream, const struct piece *piece)
{
    int64_t *arrived = stream->tally;
    int64_t end = piece->label.offset + piece->label.bytes;
    if (piece->staging)
        buffer_unpack(&stream->data, piece->label.offset, piece->staging, piece->label.bytes);
    for (int64_t at = piece->label.offset; at < end;) {
        int64_t partition = at / stream->partition_bytes;
        int64_t next = smaller(end, (partition + 1) * stream->partition_bytes);
        arrived[partition] += next - at;
        at = next;
    }
}

static void begin_round(struct receiver *receiver)
{
    struct stream *stream = &receiver->stream;
    int64_t capacity = buffer_bytes(&stream->data);
    stream->request.status.bytes = smaller(receiver->pairing.bytes, capacity);
    if (receiver->pairing.bytes > capacity) {
        struct error *error = error_new(
            MPI_ERR_TRUNCATE,
            "rank %d sends partitions of %lld bytes in all with tag %d, and the receive has room for %lld",
            stream->rank, (long long)receiver->pairing.bytes, receiver->program_tag, (long long)capacity);
        note_error(stream, error_cause(error, "message-truncated"));
    }
    await_label(receiver);
}

/* A pairing that fails between rounds is tried again at the next start, which then hears why. */
static void on_pairing(struct suitor *suitor, struct pairing pairing, struct error *error)
{
    struct receiver *receiver = CONTAINER_OF(suitor, struct receiver, suitor);
    struct request *request = &receiver->stream.request;
    receiver->state = error ? UNPAIRED : PAIRED;
    receiver->pairing = pairing;
    if (!request->is_active) {
        error_free(error);
    } else if (error) {
        request->error = error;
        request_complete(request);
    } else {
        begin_round(receiver);
    }
}

static void on_piece(struct stream *stream, struct piece *piece, struct error *error)
{
    struct receiver *receiver = receiver_of(stream);
    if (piece->kind == PIECE_DATA && (!error || error->code == MPI_ERR_TRUNCATE))
        take_data(stream, piece);
    if (error) {
        note_error(stream, error);
    } else if (piece->kind != PIECE_DATA) {
        await_data(receiver, piece->label);
        if (!piece->label.is_last)
            await_label(receiver);
    }
    if (--receiver->awaited == 0)
        request_complete(&stream->request);
}

static struct error *start(struct request *request)
{
    struct stream *stream = stream_of(request);
    struct receiver *receiver = receiver_of(stream);
    bool has_sender = stream->rank != MPI_PROC_NULL;
    memset(stream->tally, 0, stream->partitions * sizeof(int64_t));
    request->status =
        (struct status){.source = stream->rank, .tag = has_sender ? receiver->program_tag : MPI_ANY_TAG};
    request->is_active = true;
    request->is_complete = !has_sender;
    if (receiver->state == PAIRED)
        begin_round(receiver);
    else if (receiver->state == UNPAIRED && has_sender)
        await_pairing(receiver);
    return NULL;
}

static void describe(struct request *request, struct wait *wait)
{
    pairing_describe(&receiver_of(stream_of(request))->suitor, wait);
    stream_describe(request, wait);
}

static void destroy(struct request *request)
{
    pairing_give_up(&receiver_of(stream_of(request))->suitor);
    stream_destroy(request);
}

static const struct request_type receiver_type = {.describe = describe, .start = start, .destroy = destroy};

struct error *partitioned_recv_init(const struct buffer *first, int partitions, int source, int tag,
                                    struct comm *comm, struct request **request)
{
    static const struct stream_plan plan = {&receiver_type, sizeof(struct receiver), sizeof(int64_t),
                                            on_piece};
    struct stream *stream = NULL;
    struct error *error = stream_new(&plan, first, partitions, source, comm, &stream);
    if (error)
        return error;
    receiver_of(stream)->program_tag = tag;
    receiver_of(stream)->suitor.on_pairing = on_pairing;
    if (source != MPI_PROC_NULL)
        await_pairing(receiver_of(stream));
    *request = &stream->request;
    progress_poll(); /* or the pairings of requests that are freed unstarted would pile up */
    return NULL;
}

/* An empty partition has no bytes to tell by, and arrives with the last of the others. */
static bool is_there(const struct stream *stream, int partition)
{
    const int64_t *arrived = stream->tally;
    if (!stream->request.is_active || stream->request.is_complete)
        return true;
    return stream->partition_bytes > 0 && arrived[partition] == stream->partition_bytes;
}

struct error *partitioned_arrived(struct request *request, int partition, bool *has_arrived)
{
    *has_arrived = !request;
    if (!request)
        return NULL;
    if (request->type != &receiver_type)
        return error_new(MPI_ERR_REQUEST, "the request is not a partitioned receive");
    struct stream *stream = stream_of(request);
    struct error *error = stream_check_partition(stream, partition);
    if (error)
        return error;
    if (!is_there(stream, partition))
        progress_poll();
    *has_arrived = is_there(stream, partition);
    /* The request keeps its error for the call that completes it. */
    return *has_arrived && request->error ? error_copy(request->error) : NULL;
}
