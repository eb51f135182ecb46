#include "mpi/pt2pt/buffered.h"

#include "base/numbers.h"
#include "mpi/pt2pt/pt2pt.h"
#include "msg/progress.h"

/* A message in the attached buffer. With its alignment it takes less than any ABI's MPI_BSEND_OVERHEAD. */
struct block {
    struct list link;
    struct request *send;
    char *end;
    char packed[];
};

static struct {
    bool is_attached;
    char *start;
    int64_t size;
    struct list blocks;  /* by address */
    struct list *newest; /* the search for a gap begins after it, so a queue of messages needs no search */
} attached = {.blocks = {&attached.blocks, &attached.blocks}, .newest = &attached.blocks};

static struct block *block_at(struct list *link)
{
    return CONTAINER_OF(link, struct block, link);
}

static struct block *place_after(struct list *before, int64_t bytes)
{
    char *from = before == &attached.blocks ? attached.start : block_at(before)->end;
    char *to =
        before->next == &attached.blocks ? attached.start + attached.size : (char *)block_at(before->next);
    struct block *block = (struct block *)round_up((intptr_t)from, _Alignof(struct block));
    if (to - (char *)block < (int64_t)sizeof *block + bytes)
        return NULL;
    block->end = block->packed + bytes;
    list_append(before->next, &block->link);
    attached.newest = &block->link;
    return block;
}

static struct block *place(int64_t bytes)
{
    struct list *at = attached.newest;
    do {
        struct block *block = place_after(at, bytes);
        if (block)
            return block;
        at = at->next;
    } while (at != attached.newest);
    return NULL;
}

static void on_sent(struct request *send)
{
    struct block *block = send->listener;
    if (attached.newest == &block->link)
        attached.newest = block->link.prev;
    list_remove(&block->link);
    request_free_later(send);
}

static bool is_empty(struct condition *condition)
{
    (void)condition;
    return list_is_empty(&attached.blocks);
}

static void describe(struct condition *condition, struct wait *wait)
{
    (void)condition;
    for (struct list *at = attached.blocks.next; at != &attached.blocks; at = at->next)
        block_at(at)->send->type->describe(block_at(at)->send, wait);
}

static struct condition emptied = {.holds = is_empty, .describe = describe};

static struct error *no_room(int64_t bytes)
{
    struct error *error =
        error_new(MPI_ERR_BUFFER, "the attached buffer of %lld bytes has no room for %lld more",
                  (long long)attached.size, (long long)bytes);
    return error_cure(error, "attach one that holds all pending messages, plus MPI_BSEND_OVERHEAD for each");
}

struct error *buffered_send(const struct buffer *data, int dest, int tag, struct comm *comm)
{
    int64_t bytes = buffer_bytes(data);
    if (!attached.is_attached)
        return error_cure(error_new(MPI_ERR_BUFFER, "no buffer is attached"), "call MPI_Buffer_attach first");
    if (fate_has_ended(&comm->team, dest))
        return fate_check(&comm->team, dest);
    if (!is_empty(&emptied))
        progress_test(&emptied);
    struct block *block = place(bytes);
    if (!block)
        return no_room(bytes);
    buffer_pack(data, 0, block->packed, bytes);
    struct buffer packed = buffer_of_bytes(block->packed, bytes);
    block->send = msg_isend(&comm->team, dest, tag, &packed, SEND_STANDARD);
    request_listen(block->send, on_sent, block);
    return NULL;
}

struct error *pt2pt_buffer_attach(void *buffer, int64_t size)
{
    if (attached.is_attached)
        return error_new(MPI_ERR_BUFFER, "a buffer of %lld bytes is attached already",
                         (long long)attached.size);
    attached.is_attached = true;
    attached.start = buffer;
    attached.size = size;
    return NULL;
}

struct error *pt2pt_buffer_detach(void **buffer, int64_t *size)
{
    progress_wait(&emptied);
    *buffer = attached.start;
    *size = attached.size;
    attached.is_attached = false;
    attached.start = NULL;
    attached.size = 0;
    return NULL;
}

void pt2pt_finalize(void)
{
    progress_wait(&emptied);
    msg_begin_parting();
}
