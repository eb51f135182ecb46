#include "mpi/pt2pt/buffered.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "mpi/session/session.h"
#include "msg/msg.h"
#include "msg/progress.h"

struct attachment {
    struct list link; /* among all attachments */
    char *start;
    int64_t size;
    int64_t used;        /* by all its blocks, as if they lay end to end */
    struct list blocks;  /* oldest first */
    struct list places;  /* of those that are in the buffer, by address */
    struct list *newest; /* the search for a gap begins after it, so a queue of messages needs no search */
    int64_t placed, sent;
    struct list flushes;
};

/* A message in a buffer. With its alignment it takes less than any ABI's MPI_BSEND_OVERHEAD. */
struct block {
    struct list link;
    struct list place; /* in no list if the block is allocated */
    struct attachment *attachment;
    struct request *send;
    struct receipt *receipt; /* or NULL */
    int64_t serial;
    char *end;
    char packed[];
};

/* The program's request for a buffered send. It takes the engine's over when the block is done with that. */
struct receipt {
    struct request request;
    struct request *send;
    struct block *block; /* NULL from then on */
};

/* A wait for the blocks that came before a serial number. */
struct flush {
    struct request request;
    struct list link;
    struct attachment *attachment;
    int64_t limit, unsent;
};

struct attachment *buffered_process_attachment;

static struct list attachments = {&attachments, &attachments};

static bool is_automatic(const struct attachment *attachment)
{
    return attachment->start == MPI_BUFFER_AUTOMATIC;
}

static struct block *block_at(struct list *link)
{
    return CONTAINER_OF(link, struct block, link);
}

static struct block *block_in(struct list *place)
{
    return CONTAINER_OF(place, struct block, place);
}

static struct block *place_after(struct attachment *attachment, struct list *before, int64_t bytes)
{
    char *from = before == &attachment->places ? attachment->start : block_in(before)->end;
    char *to = before->next == &attachment->places ? attachment->start + attachment->size
                                                   : (char *)block_in(before->next);
    struct block *block = (struct block *)round_up((intptr_t)from, _Alignof(struct block));
    if (to - (char *)block < (int64_t)sizeof *block + bytes)
        return NULL;
    list_append(before->next, &block->place);
    attachment->newest = &block->place;
    return block;
}

/* NULL if no gap is large enough. */
static struct block *place(struct attachment *attachment, int64_t bytes)
{
    struct list *at = attachment->newest;
    do {
        struct block *block = place_after(attachment, at, bytes);
        if (block)
            return block;
        at = at->next;
    } while (at != attachment->newest);
    return NULL;
}

static bool has_room(const struct attachment *attachment, int64_t bytes)
{
    return is_automatic(attachment) ||
           bytes <= attachment->size - attachment->used - (int64_t)sizeof(struct block);
}

static struct error *explain_fullness(const struct attachment *attachment, int64_t bytes)
{
    struct error *error =
        error_new(MPI_ERR_BUFFER, "the attached buffer of %lld bytes has no room for %lld more",
                  (long long)attachment->size, (long long)bytes);
    return error_cure(error, "attach one that holds all pending messages, plus MPI_BSEND_OVERHEAD for each");
}

/* Room that is split into gaps is no fault of the program's, so then the block is allocated. */
static struct error *add_block(struct attachment *attachment, int64_t bytes, struct block **added)
{
    struct block *block = is_automatic(attachment) ? NULL : place(attachment, bytes);
    if (!block) {
        void *memory = NULL;
        struct error *error = memory_try(sizeof *block + bytes, "a buffered message", &memory);
        if (error)
            return error;
        block = memory;
        list_init(&block->place);
    }
    block->attachment = attachment;
    block->serial = attachment->placed++;
    block->end = block->packed + bytes;
    list_append(&attachment->blocks, &block->link);
    attachment->used += block->end - (char *)block;
    *added = block;
    return NULL;
}

static void remove_block(struct block *block)
{
    struct attachment *attachment = block->attachment;
    attachment->used -= block->end - (char *)block;
    attachment->sent++;
    list_remove(&block->link);
    if (attachment->newest == &block->place)
        attachment->newest = block->place.prev;
    if (list_is_empty(&block->place))
        free(block);
    else
        list_remove(&block->place);
}

static void advance_flushes(struct attachment *attachment, int64_t serial)
{
    for (struct list *at = attachment->flushes.next, *next = NULL; at != &attachment->flushes; at = next) {
        struct flush *flush = CONTAINER_OF(at, struct flush, link);
        next = at->next;
        if (serial < flush->limit && --flush->unsent == 0) {
            list_remove(at);
            request_complete(&flush->request);
        }
    }
}

static void settle(struct receipt *receipt)
{
    receipt->block = NULL;
    receipt->request.status.is_cancelled = receipt->send->status.is_cancelled;
    if (!receipt->request.is_complete)
        request_complete(&receipt->request);
}

static void on_sent(struct request *send)
{
    struct block *block = send->listener;
    struct receipt *receipt = block->receipt;
    advance_flushes(block->attachment, block->serial);
    remove_block(block);
    if (receipt)
        settle(receipt);
    else
        request_free_later(send);
}

static struct attachment *attachment_for(const struct comm *comm)
{
    if (comm->attachment)
        return comm->attachment;
    struct object *session = comm->group->session;
    if (session && CONTAINER_OF(session, struct session, object)->attachment)
        return CONTAINER_OF(session, struct session, object)->attachment;
    return buffered_process_attachment;
}

/* The news that a message has been received may be behind any number of packets. */
static struct attachment *make_room(const struct comm *comm, int64_t bytes)
{
    struct attachment *attachment = attachment_for(comm);
    while (attachment && !list_is_empty(&attachment->blocks)) {
        bool has_moved = progress_poll();
        attachment = attachment_for(comm); /* other threads have had a turn */
        if (!has_moved || !attachment || has_room(attachment, bytes))
            break;
    }
    return attachment;
}

static struct error *send_copy(const struct buffer *data, int dest, int tag, struct comm *comm,
                               struct receipt *receipt)
{
    int64_t bytes = buffer_bytes(data);
    struct attachment *attachment = make_room(comm, bytes);
    if (!attachment)
        return error_cure(error_new(MPI_ERR_BUFFER, "no buffer is attached"), "call MPI_Buffer_attach first");
    if (fate_has_ended(&comm->team, dest))
        return fate_check(&comm->team, dest);
    if (!has_room(attachment, bytes))
        return explain_fullness(attachment, bytes);

    struct block *block = NULL;
    struct error *error = add_block(attachment, bytes, &block);
    if (error)
        return error;
    buffer_pack(data, 0, block->packed, bytes);
    struct buffer packed = buffer_of_bytes(block->packed, bytes);
    block->send = msg_isend(&comm->team, dest, tag, &packed, SEND_STANDARD);
    block->receipt = receipt;
    receipt->send = block->send;
    receipt->block = block;
    request_listen(block->send, on_sent, block);
    return NULL;
}

static struct receipt *receipt_of(struct request *request)
{
    return CONTAINER_OF(request, struct receipt, request);
}

static void describe_receipt(struct request *request, struct wait *wait)
{
    receipt_of(request)->send->type->describe(receipt_of(request)->send, wait);
}

static void on_recalled(struct request *send)
{
    settle(send->listener);
}

/* A receipt that is pending is being recalled already. */
static void recall_receipt(struct request *request)
{
    struct receipt *receipt = receipt_of(request);
    if (!request->is_complete)
        return;
    request->is_complete = false;
    if (receipt->block) {
        receipt->send->type->cancel(receipt->send);
    } else {
        receipt->send->type->recall(receipt->send);
        request_listen(receipt->send, on_recalled, receipt);
    }
}

static void destroy_receipt(struct request *request)
{
    struct receipt *receipt = receipt_of(request);
    if (receipt->block)
        receipt->block->receipt = NULL;
    else if (receipt->send)
        request_free(receipt->send);
    free(receipt);
}

static const struct request_type receipt_type = {.describe = describe_receipt,
                                                 .cancel = recall_receipt,
                                                 .recall = recall_receipt,
                                                 .destroy = destroy_receipt};

struct error *buffered_isend(const struct buffer *data, int dest, int tag, struct comm *comm,
                             struct request **request)
{
    struct receipt *receipt = memory_zeroed(1, sizeof *receipt);
    request_init(&receipt->request, &receipt_type, &comm->object);
    receipt->request.is_complete = true;
    struct error *error = send_copy(data, dest, tag, comm, receipt);
    if (error)
        request_free(&receipt->request);
    else
        *request = &receipt->request;
    return error;
}

/* A receipt frees a finished send at once. request_free_later() needs progress, which this rank may never
 * make. */
struct error *buffered_send(const struct buffer *data, int dest, int tag, struct comm *comm)
{
    struct request *receipt = NULL;
    struct error *error = buffered_isend(data, dest, tag, comm, &receipt);
    if (!error)
        request_free(receipt);
    return error;
}

static void describe_flush(struct request *request, struct wait *wait)
{
    const struct flush *flush = CONTAINER_OF(request, struct flush, request);
    const struct list *blocks = &flush->attachment->blocks;
    for (struct list *at = blocks->next; at != blocks; at = at->next)
        if (block_at(at)->serial < flush->limit)
            block_at(at)->send->type->describe(block_at(at)->send, wait);
}

static void destroy_flush(struct request *request)
{
    free(CONTAINER_OF(request, struct flush, request));
}

static const struct request_type flush_type = {.describe = describe_flush, .destroy = destroy_flush};

void buffered_iflush(struct attachment **attachment, struct request **request)
{
    struct flush *flush = memory_zeroed(1, sizeof *flush);
    request_init(&flush->request, &flush_type, &comm_self.object);
    *request = &flush->request;
    if (!*attachment || list_is_empty(&(*attachment)->blocks)) {
        request_complete(*request);
        return;
    }
    flush->attachment = *attachment;
    flush->limit = (*attachment)->placed;
    flush->unsent = (*attachment)->placed - (*attachment)->sent;
    list_append(&(*attachment)->flushes, &flush->link);
}

void buffered_flush(struct attachment **attachment)
{
    struct request *flush = NULL;
    buffered_iflush(attachment, &flush);
    request_wait(flush);
    request_free(flush);
}

static struct attachment *find_occupied(void)
{
    for (struct list *at = attachments.next; at != &attachments; at = at->next)
        if (!list_is_empty(&CONTAINER_OF(at, struct attachment, link)->blocks))
            return CONTAINER_OF(at, struct attachment, link);
    return NULL;
}

void buffered_flush_all(void)
{
    for (struct attachment *occupied = find_occupied(); occupied; occupied = find_occupied())
        buffered_flush(&occupied);
}

struct error *buffered_attach(struct attachment **attachment, void *start, int64_t size)
{
    if (*attachment && is_automatic(*attachment))
        return error_new(MPI_ERR_BUFFER, "MPI_BUFFER_AUTOMATIC is attached already");
    if (*attachment)
        return error_new(MPI_ERR_BUFFER, "a buffer of %lld bytes is attached already",
                         (long long)(*attachment)->size);
    if (size < 0 && start != MPI_BUFFER_AUTOMATIC)
        return error_new(MPI_ERR_ARG, "size is %lld, which is negative", (long long)size);
    if (size > 0 && !start)
        return error_new(MPI_ERR_BUFFER, "the buffer of %lld bytes is a null pointer", (long long)size);

    struct attachment *fresh = memory_zeroed(1, sizeof *fresh);
    fresh->start = start;
    fresh->size = is_automatic(fresh) ? 0 : size;
    fresh->newest = &fresh->places;
    list_init(&fresh->places);
    list_init(&fresh->blocks);
    list_init(&fresh->flushes);
    list_append(&attachments, &fresh->link);
    *attachment = fresh;
    return NULL;
}

void buffered_detach(struct attachment **attachment, void **start, int64_t *size)
{
    *start = *attachment ? (*attachment)->start : NULL;
    *size = *attachment ? (*attachment)->size : 0;
    buffered_drop(attachment);
}

void buffered_drop(struct attachment **attachment)
{
    struct attachment *dropped = *attachment;
    if (!dropped)
        return;
    *attachment = NULL;
    buffered_flush(&dropped);
    list_remove(&dropped->link);
    free(dropped);
}
