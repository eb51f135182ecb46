/* nonblocking.c - sends and receives that return a request.
 *
 * A plain send or receive is the engine's own request. Anything else is an exchange: a request that stands
 * for at most one of each, and may be persistent.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "mpi/pt2pt/buffered.h"
#include "mpi/pt2pt/pt2pt.h"

enum direction { INCOMING, OUTGOING, DIRECTIONS };

struct half {
    struct buffer data; /* no type if the exchange has no such half */
    int rank, tag;
    struct request *running;
};

struct exchange {
    struct request request;
    struct half halves[DIRECTIONS];
    enum pt2pt_mode mode;
    struct request *sent; /* the outgoing half once it is complete, which may yet be recalled */
    void *copy;           /* of the outgoing data, when the incoming replaces it */
};

static struct exchange *exchange_of(struct request *request)
{
    return CONTAINER_OF(request, struct exchange, request);
}

static struct request *start_send(const struct buffer *data, int dest, int tag, struct comm *comm,
                                  enum pt2pt_mode mode)
{
    return msg_isend(&comm->team, dest, tag, data,
                     mode == MODE_SYNCHRONOUS ? SEND_SYNCHRONOUS : SEND_STANDARD);
}

static void on_half_complete(struct request *part)
{
    struct exchange *exchange = part->listener;
    struct request *whole = &exchange->request;
    enum direction direction = part == exchange->halves[INCOMING].running ? INCOMING : OUTGOING;
    bool gives_status = direction == INCOMING || !exchange->halves[INCOMING].data.type;
    whole->error =
        error_first(whole->error, request_take_outcome(part, gives_status ? &whole->status : NULL));
    if (direction == OUTGOING)
        exchange->sent = part;
    else
        request_free(part);
    exchange->halves[direction].running = NULL;
    if (!exchange->halves[!direction].running)
        request_complete(whole);
}

static bool has_peer(const struct half *half)
{
    return half->data.type && half->rank != MPI_PROC_NULL;
}

static void forget_sent(struct exchange *exchange)
{
    if (exchange->sent)
        request_free(exchange->sent);
    exchange->sent = NULL;
}

static struct error *start(struct request *request)
{
    struct exchange *exchange = exchange_of(request);
    struct comm *comm = CONTAINER_OF(request->owner, struct comm, object);
    struct half *in = &exchange->halves[INCOMING];
    struct half *out = &exchange->halves[OUTGOING];
    forget_sent(exchange);
    if (has_peer(out) && exchange->mode == MODE_BUFFERED) {
        struct error *error = buffered_isend(&out->data, out->rank, out->tag, comm, &out->running);
        if (error)
            return error;
    } else if (has_peer(out)) {
        out->running = start_send(&out->data, out->rank, out->tag, comm, exchange->mode);
    }
    if (has_peer(in))
        in->running = msg_irecv(&comm->team, in->rank, in->tag, &in->data);

    request->status = in->data.type ? STATUS_OF_PROC_NULL : STATUS_EMPTY;
    request->is_active = true;
    request->is_complete = !in->running && !out->running;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (exchange->halves[direction].running)
            request_listen(exchange->halves[direction].running, on_half_complete, exchange);
    return NULL;
}

static void describe(struct request *request, struct wait *wait)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct request *part = exchange_of(request)->halves[direction].running;
        if (part)
            part->type->describe(part, wait);
    }
}

/* The status can tell of one half only, so an exchange that also receives keeps its send. */
static void cancel(struct request *request)
{
    const struct half *halves = exchange_of(request)->halves;
    struct request *part = halves[halves[INCOMING].data.type ? INCOMING : OUTGOING].running;
    if (part)
        part->type->cancel(part);
}

/* Not for an exchange that has received as well: half of it cannot be undone. */
static void recall(struct request *request)
{
    struct exchange *exchange = exchange_of(request);
    struct request *part = exchange->sent;
    if (!part || exchange->halves[INCOMING].data.type)
        return;
    part->on_complete = NULL;
    part->type->recall(part);
    request->is_complete = false;
    exchange->sent = NULL;
    exchange->halves[OUTGOING].running = part;
    request_listen(part, on_half_complete, exchange);
}

static bool is_under_way(struct request *request)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct request *part = exchange_of(request)->halves[direction].running;
        if (part && part->type->is_under_way && part->type->is_under_way(part))
            return true;
    }
    return false;
}

static void destroy(struct request *request)
{
    struct exchange *exchange = exchange_of(request);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (exchange->halves[direction].data.type)
            object_release(&exchange->halves[direction].data.type->object);
    forget_sent(exchange);
    free(exchange->copy);
    free(exchange);
}

static const struct request_type single_type = {.describe = describe,
                                                .cancel = cancel,
                                                .recall = recall,
                                                .is_under_way = is_under_way,
                                                .destroy = destroy};
static const struct request_type persistent_type = {.describe = describe,
                                                    .start = start,
                                                    .cancel = cancel,
                                                    .recall = recall,
                                                    .is_under_way = is_under_way,
                                                    .destroy = destroy};

static struct exchange *new_exchange(const struct request_type *type, struct comm *comm,
                                     struct request **request)
{
    struct exchange *exchange = memory_zeroed(1, sizeof *exchange);
    request_init(&exchange->request, type, &comm->object);
    exchange->request.is_active = false;
    *request = &exchange->request;
    return exchange;
}

static void add_half(struct exchange *exchange, enum direction direction, const struct buffer *data, int rank,
                     int tag)
{
    exchange->halves[direction] = (struct half){.data = *data, .rank = rank, .tag = tag};
    object_retain(&data->type->object);
}

static NOINLINE struct error *isend_to_nobody(struct comm *comm, struct request **request)
{
    return start(&new_exchange(&single_type, comm, request)->request);
}

struct error *pt2pt_isend(const struct buffer *data, int dest, int tag, struct comm *comm,
                          struct request **request, enum pt2pt_mode mode)
{
    if (likely(dest != MPI_PROC_NULL && mode != MODE_BUFFERED)) {
        *request = start_send(data, dest, tag, comm, mode);
        return NULL;
    }
    if (dest != MPI_PROC_NULL)
        return buffered_isend(data, dest, tag, comm, request);
    return isend_to_nobody(comm, request);
}

void pt2pt_irecv(const struct buffer *data, int source, int tag, struct comm *comm, struct request **request)
{
    if (likely(source != MPI_PROC_NULL))
        *request = msg_irecv_lasting(&comm->team, source, tag, data);
    else
        pt2pt_isendrecv(data, MPI_PROC_NULL, 0, data, MPI_PROC_NULL, tag, comm, request);
}

NOINLINE void pt2pt_isendrecv(const struct buffer *out, int dest, int send_tag, const struct buffer *in,
                              int source, int recv_tag, struct comm *comm, struct request **request)
{
    struct exchange *exchange = new_exchange(&single_type, comm, request);
    add_half(exchange, OUTGOING, out, dest, send_tag);
    add_half(exchange, INCOMING, in, source, recv_tag);
    start(*request); /* only a buffered send can fail to start */
}

struct error *pt2pt_isendrecv_replace(const struct buffer *data, int dest, int send_tag, int source,
                                      int recv_tag, struct comm *comm, struct request **request)
{
    struct buffer out = *data;
    void *copy = NULL;
    if (dest != MPI_PROC_NULL && source != MPI_PROC_NULL) {
        struct error *error = memory_try(buffer_bytes(data), "a copy of the outgoing message", &copy);
        if (error)
            return error;
        buffer_pack(data, 0, copy, buffer_bytes(data));
        out = buffer_of_bytes(copy, buffer_bytes(data));
    }
    pt2pt_isendrecv(&out, dest, send_tag, data, source, recv_tag, comm, request);
    exchange_of(*request)->copy = copy;
    return NULL;
}

void pt2pt_send_init(const struct buffer *data, int dest, int tag, struct comm *comm,
                     struct request **request, enum pt2pt_mode mode)
{
    struct exchange *exchange = new_exchange(&persistent_type, comm, request);
    exchange->mode = mode;
    add_half(exchange, OUTGOING, data, dest, tag);
}

void pt2pt_recv_init(const struct buffer *data, int source, int tag, struct comm *comm,
                     struct request **request)
{
    add_half(new_exchange(&persistent_type, comm, request), INCOMING, data, source, tag);
}
