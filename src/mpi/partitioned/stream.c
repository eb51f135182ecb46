#include "mpi/partitioned/stream.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mpi/comm/context.h"

static struct piece *piece_at(struct list *link)
{
    return CONTAINER_OF(link, struct piece, link);
}

static void hear_of_pieces(struct task *task)
{
    struct stream *stream = CONTAINER_OF(task, struct stream, task);
    int heard = 0;
    for (; !list_is_empty(&stream->landed); heard++) {
        struct piece *piece = piece_at(stream->landed.next);
        list_remove(&piece->link);
        struct error *error = request_take_outcome(piece->transfer, NULL);
        request_free(piece->transfer);
        stream->on_piece(stream, piece, error);
        free(piece->staging);
        free(piece);
    }
    list_remove(&task->link); /* pieces that landed meanwhile have asked for it again */
    while (heard-- > 0)
        object_release(&stream->request.object);
}

struct error *stream_new(const struct stream_plan *plan, const struct buffer *first, int partitions, int rank,
                         struct comm *comm, struct stream **stream)
{
    struct buffer data = *first;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(first->count, partitions, &data.count) ||
        __builtin_mul_overflow(data.count, data.type->size, &bytes))
        return error_new(MPI_ERR_COUNT, "%d partitions of %lld elements are more bytes than can be counted",
                         partitions, (long long)first->count);
    void *tally = NULL;
    struct error *error = memory_try(partitions * plan->tally_size + 1, "a record of partitions", &tally);
    if (error)
        return error;

    struct stream *fresh = memory_zeroed(1, plan->bytes);
    request_init(&fresh->request, plan->type, &comm->object);
    fresh->request.is_active = false;
    fresh->data = data;
    object_retain(&data.type->object);
    fresh->partitions = partitions;
    fresh->partition_bytes = buffer_bytes(first);
    fresh->rank = rank;
    fresh->messages = context_side_channel(comm, CHANNEL_PARTITIONS);
    fresh->tally = tally;
    list_init(&fresh->moving);
    list_init(&fresh->landed);
    list_init(&fresh->task.link);
    fresh->task.run = hear_of_pieces;
    fresh->on_piece = plan->on_piece;
    *stream = fresh;
    return NULL;
}

void stream_describe(struct request *request, struct wait *wait)
{
    const struct list *moving = &stream_of(request)->moving;
    for (struct list *at = moving->next; at != moving; at = at->next)
        piece_at(at)->transfer->type->describe(piece_at(at)->transfer, wait);
}

void stream_destroy(struct request *request)
{
    struct stream *stream = stream_of(request);
    object_release(&stream->data.type->object);
    free(stream->tally);
    free(stream);
}

struct piece *stream_new_piece(struct stream *stream, enum piece_kind kind)
{
    struct piece *piece = memory_zeroed(1, sizeof *piece);
    piece->stream = stream;
    piece->kind = kind;
    object_retain(&stream->request.object);
    return piece;
}

static void on_landed(struct request *transfer)
{
    struct piece *piece = transfer->listener;
    list_remove(&piece->link);
    list_append(&piece->stream->landed, &piece->link);
    progress_defer(&piece->stream->task);
}

void stream_watch(struct piece *piece, struct request *transfer)
{
    piece->transfer = transfer;
    list_append(&piece->stream->moving, &piece->link);
    request_listen(transfer, on_landed, piece);
}

struct buffer stream_slice(const struct stream *stream, int64_t offset, int64_t bytes)
{
    struct datatype *type = stream->data.type;
    if (bytes == 0)
        return buffer_of_bytes(NULL, 0);
    uintptr_t base = (uintptr_t)stream->data.base + offset / type->size * type->extent;
    return (struct buffer){(void *)base, bytes / type->size, type};
}

struct error *stream_check_partition(const struct stream *stream, int partition)
{
    if (partition >= 0 && partition < stream->partitions)
        return NULL;
    return error_new(MPI_ERR_ARG, "partition %d is not one of the request's %d", partition,
                     stream->partitions);
}
