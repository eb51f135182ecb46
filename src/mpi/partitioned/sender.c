/* sender.c - the sending end of a partitioned transfer. Its tally says which partitions are ready. */
#include <search.h>
#include <string.h>

#include "base/memory.h"
#include "base/wrap.h"
#include "mpi/comm/context.h"
#include "mpi/partitioned/partitioned.h"
#include "mpi/partitioned/stream.h"
#include "msg/msg.h"
#include "msg/progress.h"

enum { SENTRY_TAG = INT32_MAX }; /* which no stream has */

struct sender {
    struct stream stream;
    int tag;                /* the stream's own */
    int unready;            /* partitions that this round still waits for */
    int64_t unfinished;     /* labels, data and the sentry */
    struct request *sentry; /* or NULL */
};

static struct sender *sender_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct sender, stream);
}

static void *senders_by_tag; /* a search tree */

static int compare_tags(const void *left, const void *right)
{
    return ((const struct sender *)left)->tag - ((const struct sender *)right)->tag;
}

/* A stream may still be in use when its tag comes round again. */
static void take_tag(struct sender *sender)
{
    static int next_tag = WRAP_START & INT32_MAX;
    struct sender **holder = NULL;
    do {
        sender->tag = next_tag;
        next_tag = (next_tag + 1) % SENTRY_TAG;
        holder = (struct sender **)tsearch(sender, &senders_by_tag, compare_tags);
        memory_required((void *)holder);
    } while (*holder != sender);
}

static void on_piece(struct stream *stream, struct piece *piece, struct error *error)
{
    struct sender *sender = sender_of(stream);
    if (piece->kind == PIECE_PAIRING) {
        error_free(error); /* whatever it met, the data will meet too */
        return;
    }
    if (piece->kind == PIECE_SENTRY) {
        sender->sentry = NULL;
        sender->unready = 0;
    }
    stream->request.error = error_first(stream->request.error, error);
    if (--sender->unfinished == 0 && sender->unready == 0)
        request_complete(&stream->request);
}

/* A program that has met a failure may never mark the other partitions, and its wait must end all the same.
 * So until all are marked, a receive that nothing matches hears of a revocation or of the receiver's death.
 */
static void post_sentry(struct sender *sender)
{
    struct stream *stream = &sender->stream;
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    sender->unfinished++;
    sender->sentry = msg_irecv(&stream->messages, stream->rank, SENTRY_TAG, &nothing);
    stream_watch(stream_new_piece(stream, PIECE_SENTRY), sender->sentry);
}

static void dismiss_sentry(struct request *sentry)
{
    if (sentry && !sentry->is_complete)
        sentry->type->cancel(sentry);
}

static void send_piece(struct sender *sender, struct piece *piece, struct buffer data)
{
    struct stream *stream = &sender->stream;
    sender->unfinished++;
    stream_watch(piece, msg_isend(&stream->messages, stream->rank, sender->tag, &data, SEND_STANDARD));
}

static void send_run(struct sender *sender, int first, int count)
{
    struct stream *stream = &sender->stream;
    sender->unready -= count;
    if (stream->rank == MPI_PROC_NULL) {
        if (sender->unready == 0)
            request_complete(&stream->request);
        return;
    }
    struct run_label label = {.offset = first * stream->partition_bytes,
                              .bytes = count * stream->partition_bytes,
                              .is_last = sender->unready == 0};
    if (label.is_last)
        dismiss_sentry(sender->sentry);
    struct piece *labelling = stream_new_piece(stream, PIECE_LABEL);
    labelling->label = label;
    send_piece(sender, labelling, buffer_of_bytes(&labelling->label, sizeof label));
    send_piece(sender, stream_new_piece(stream, PIECE_DATA), stream_slice(stream, label.offset, label.bytes));
}

static struct error *start(struct request *request)
{
    struct stream *stream = stream_of(request);
    memset(stream->tally, 0, stream->partitions * sizeof(bool));
    sender_of(stream)->unready = stream->partitions;
    request->is_active = true;
    request->is_complete = false;
    if (stream->partitions == 0)
        send_run(sender_of(stream), 0, 0);
    else if (stream->rank != MPI_PROC_NULL)
        post_sentry(sender_of(stream));
    return NULL;
}

static void destroy(struct request *request)
{
    if (stream_of(request)->rank != MPI_PROC_NULL)
        tdelete(sender_of(stream_of(request)), &senders_by_tag, compare_tags);
    stream_destroy(request);
}

static const struct request_type sender_type = {
    .describe = stream_describe, .start = start, .destroy = destroy};

struct error *partitioned_send_init(const struct buffer *first, int partitions, int dest, int tag,
                                    struct comm *comm, struct request **request)
{
    static const struct stream_plan plan = {&sender_type, sizeof(struct sender), sizeof(bool), on_piece};
    struct stream *stream = NULL;
    struct error *error = stream_new(&plan, first, partitions, dest, comm, &stream);
    if (error)
        return error;
    *request = &stream->request;
    if (dest == MPI_PROC_NULL)
        return NULL;
    take_tag(sender_of(stream));
    struct piece *piece = stream_new_piece(stream, PIECE_PAIRING);
    piece->pairing = (struct pairing){sender_of(stream)->tag, buffer_bytes(&stream->data)};
    struct buffer pairing = buffer_of_bytes(&piece->pairing, sizeof piece->pairing);
    struct team pairings = context_side_channel(comm, CHANNEL_PAIRING);
    stream_watch(piece, msg_isend(&pairings, dest, tag, &pairing, SEND_STANDARD));
    progress_poll(); /* a request that is freed unstarted goes only once its pairing has */
    return NULL;
}

static struct error *check_started(const struct request *request)
{
    if (request->type != &sender_type)
        return error_new(MPI_ERR_REQUEST, "the request is not a partitioned send");
    if (!request->is_active)
        return error_new(MPI_ERR_REQUEST, "the partitioned send has not been started");
    return NULL;
}

/* The partitions that a call names: a list, or without one a range. */
struct selection {
    const int *list;
    int first;
    int64_t count;
};

static int partition_at(struct selection selection, int64_t position)
{
    return selection.list ? selection.list[position] : (int)(selection.first + position);
}

static struct error *mark_ready(struct stream *stream, struct selection selection)
{
    bool *is_ready = stream->tally;
    for (int64_t i = 0; i < selection.count; i++) {
        int partition = partition_at(selection, i);
        struct error *error = stream_check_partition(stream, partition);
        if (!error && is_ready[partition])
            error = error_new(MPI_ERR_ARG, "partition %d has been marked ready already", partition);
        if (error) {
            while (i-- > 0)
                is_ready[partition_at(selection, i)] = false;
            return error;
        }
        is_ready[partition] = true;
    }
    return NULL;
}

/* Neighbours travel together. */
static struct error *send_selection(struct request *request, struct selection selection)
{
    struct error *error = check_started(request);
    if (!error)
        error = mark_ready(stream_of(request), selection);
    if (error)
        return error;
    struct sender *sender = sender_of(stream_of(request));
    if (sender->unready == 0)
        return NULL; /* a failure has ended the round, and the wait will tell */
    for (int64_t from = 0, to = 1; from < selection.count; to++) {
        if (to < selection.count && partition_at(selection, to) == partition_at(selection, to - 1) + 1)
            continue;
        send_run(sender, partition_at(selection, from), (int)(to - from));
        from = to;
    }
    /* The point of partitions is that data moves while the rest is being computed. */
    progress_poll();
    return NULL;
}

struct error *partitioned_ready(int partition, struct request *request)
{
    return send_selection(request, (struct selection){.first = partition, .count = 1});
}

struct error *partitioned_ready_range(int low, int high, struct request *request)
{
    int64_t count = (int64_t)high - low + 1;
    if (count < 0)
        return error_new(MPI_ERR_ARG, "the range of partitions from %d to %d runs backwards", low, high);
    return send_selection(request, (struct selection){.first = low, .count = count});
}

struct error *partitioned_ready_list(int length, const int *partitions, struct request *request)
{
    return send_selection(request, (struct selection){.list = partitions, .count = length});
}
