#include "mpi/window/rdma.h"

#include <string.h>

#include "base/memory.h"
#include "coll/coll.h"
#include "mpi/memory/alloc.h"
#include "mpi/window/served/parcels.h"
#include "msg/remote.h"
#include "transport/transports.h"

/* Up to here, a place in a parcel that has to go anyway costs less than an operation of the card. */
enum { SHORT_BYTES = 4 * KIB };

int64_t rdma_show(struct win *win)
{
    const struct target *self = window_self(win);
    if (self->mapped && self->bytes > 0)
        win->tickets.own = transports_show(self->mapped, self->bytes);
    if (!win->tickets.own)
        return 0;
    /* Some programs free the memory before the window, and registered pages must stay mapped. */
    win->tickets.held = alloc_hold(self->mapped);
    return ticket_size(win->tickets.own);
}

static struct ticket *ticket_of(const struct win *win, int rank)
{
    return (struct ticket *)(win->tickets.all + rank * win->tickets.stride);
}

struct error *rdma_share_tickets(struct win *win, struct comm *parent, int64_t ticket_bytes)
{
    if (ticket_bytes == 0)
        return NULL;
    struct tickets *tickets = &win->tickets;
    tickets->stride = round_up(ticket_bytes, _Alignof(struct ticket));
    tickets->all = memory_zeroed(win->size, tickets->stride);
    _Alignas(struct ticket) char own[sizeof(struct ticket) + TICKET_KEY_LIMIT] = {0};
    if (tickets->own)
        memcpy(own, tickets->own, ticket_size(tickets->own));
    struct buffer mine = buffer_of_bytes(own, tickets->stride);
    struct buffer each = buffer_of_bytes(tickets->all, tickets->stride);
    return coll_allgather(parent->coll, &mine, &each);
}

static bool suits(const struct win *win, const struct operation *operation)
{
    if (!win->tickets.all || ticket_of(win, operation->rank)->bytes == 0)
        return false;
    bool could_ride_along = operation->bytes <= SHORT_BYTES && win->targets[operation->rank].parcel;
    return !could_ride_along && buffer_is_contiguous(operation->origin ?: operation->result);
}

bool rdma_try(struct win *win, const struct operation *operation, struct transfer *transfer)
{
    if (!suits(win, operation))
        return false;
    parcels_await_room(win);
    int rank = operation->rank;
    uint64_t offset = (uintptr_t)buffer_start(&operation->target) - win->targets[rank].address;
    struct remote_span span = {rank, ticket_of(win, rank), (int64_t)offset, operation->bytes};
    struct request *request = operation->origin
                                  ? remote_put(&win->team, span, buffer_start(operation->origin))
                                  : remote_get(&win->team, span, buffer_start(operation->result));
    if (request)
        parcels_adopt(win, rank, request, transfer);
    return request != NULL;
}

void rdma_close(struct win *win)
{
    if (win->tickets.own)
        transports_hide(win->tickets.own);
    alloc_let_go(win->tickets.held);
    free(win->tickets.all);
}
