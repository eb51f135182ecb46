#include "mpi/window/served/origin.h"

#include <string.h>

#include "base/clock.h"
#include "datatype/cursor.h"
#include "mpi/window/near/lock.h"
#include "mpi/window/rdma.h"
#include "mpi/window/served/parcels.h"
#include "msg/bulletin.h"
#include "msg/msg.h"

/* From here on, two more messages cost less than copying the data at both ends. */
enum { LONG_BYTES = 32 * KIB };

/* The target's memory for the next piece of an operation. */
struct piece {
    int64_t offset, bytes; /* in the packed stream */
    int stretch_count;
    struct stretch stretches[ORDER_STRETCHES];
};

static bool try_to_extend(struct stretch *stretch, struct run run)
{
    int64_t distance = run.offset - stretch->offset;
    if (run.length != stretch->length || distance != (int32_t)distance)
        return false;
    if (stretch->count == 1)
        stretch->stride = (int32_t)distance;
    else if (distance != (int64_t)stretch->stride * stretch->count)
        return false;
    stretch->count++;
    return true;
}

/* Describes `limit` bytes, or as many as there are stretches for. */
static void trace(struct piece *piece, const struct buffer *target, int64_t limit)
{
    struct cursor cursor;
    cursor_init(&cursor, target->type, target->count, piece->offset);
    piece->stretch_count = 0;
    for (piece->bytes = 0; piece->bytes < limit;) {
        struct run run = cursor_next_run(&cursor, limit - piece->bytes);
        if (piece->stretch_count == 0 || !try_to_extend(&piece->stretches[piece->stretch_count - 1], run)) {
            if (piece->stretch_count == ORDER_STRETCHES)
                return;
            piece->stretches[piece->stretch_count++] =
                (struct stretch){run.offset, 0, (uint16_t)run.length, 1};
        }
        piece->bytes += run.length;
    }
}

static void cut(struct piece *piece, const struct operation *operation)
{
    int64_t limit = smaller(operation->bytes - piece->offset, operation_piece(operation, ORDER_DATA_BYTES));
    piece->bytes = limit;
    piece->stretch_count = 0;
    if (buffer_is_contiguous(&operation->target))
        return;
    trace(piece, &operation->target, limit);
    /* The stretches may have run out between a value and its index, and a shorter last run may need one more.
     */
    while (operation_piece(operation, piece->bytes) < piece->bytes)
        trace(piece, &operation->target, operation_piece(operation, piece->bytes));
}

static enum order_kind kind_of(const struct operation *operation)
{
    switch (operation->kind) {
    case OPERATION_PUT:
        return ORDER_PUT;
    case OPERATION_GET:
        return ORDER_GET;
    case OPERATION_SWAP:
        return ORDER_SWAP;
    default:
        return operation->result ? ORDER_GET_ACCUMULATE : ORDER_ACCUMULATE;
    }
}

static void add_order(struct win *win, const struct operation *operation, const struct piece *piece,
                      struct transfer *transfer)
{
    const struct buffer *target = &operation->target;
    int64_t stretch_bytes = piece->stretch_count * (int64_t)sizeof(struct stretch);
    int64_t data_bytes = ((operation->origin != NULL) + (operation->expected != NULL)) * piece->bytes;
    struct delivery delivery = {.offset = piece->offset, .bytes = piece->bytes};
    if (operation->result)
        delivery.to = *operation->result;
    struct order *order =
        parcels_add(win, operation->rank, (int64_t)sizeof *order + stretch_bytes + data_bytes,
                    operation->result ? &delivery : NULL, transfer);
    *order = (struct order){
        .kind = kind_of(operation),
        .op = operation->op ? operation->op->object.handle : 0,
        .type = operation->unit ? operation->unit->handle : 0,
        .stretch_count = piece->stretch_count,
        .address =
            piece->stretch_count ? (uintptr_t)target->base : (uintptr_t)buffer_start(target) + piece->offset,
        .bytes = piece->bytes,
    };
    char *data = mempcpy(order + 1, piece->stretches, stretch_bytes);
    if (operation->origin)
        buffer_pack(operation->origin, piece->offset, data, piece->bytes);
    if (operation->expected)
        memcpy(data + piece->bytes, operation->expected, piece->bytes);
}

/* A put or get to contiguous memory, in one go. Returns false to have the operation cut into orders. */
static bool try_whole(struct win *win, const struct operation *operation, struct transfer *transfer)
{
    if (rdma_try(win, operation, transfer))
        return true;
    if (operation->bytes < LONG_BYTES)
        return false;
    struct order order = {.kind = operation->origin ? ORDER_LONG_PUT : ORDER_LONG_GET,
                          .address = (uintptr_t)buffer_start(&operation->target),
                          .bytes = operation->bytes};
    parcels_send_long(win, operation->rank, &order, operation->origin ?: operation->result, transfer);
    return true;
}

void served_issue(struct win *win, const struct operation *operation, struct transfer *transfer)
{
    bool is_copy = operation->kind < OPERATION_ACCUMULATE;
    if (is_copy && buffer_is_contiguous(&operation->target) && try_whole(win, operation, transfer))
        return;
    /* Orders hold a copy of the origin's data, so a request has only results to wait for. */
    struct transfer *fetching = operation->result ? transfer : NULL;
    struct piece piece;
    for (piece.offset = 0; piece.offset < operation->bytes; piece.offset += piece.bytes) {
        cut(&piece, operation);
        add_order(win, operation, &piece, fetching);
    }
    if (transfer)
        parcels_dispatch(win, operation->rank);
}

struct petition {
    struct condition condition;
    const struct win *win;
    int rank;
    const struct request *reply;
    int64_t patient_until; /* or 0 for ever */
};

static bool is_answered_or_impatient(struct condition *condition)
{
    const struct petition *petition = CONTAINER_OF(condition, struct petition, condition);
    return petition->reply->is_complete ||
           (petition->patient_until && clock_now() >= petition->patient_until);
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct petition *petition = CONTAINER_OF(condition, struct petition, condition);
    waits_add_server(petition->win, petition->rank, wait);
}

/* If this fails, the target is dead and the reply fails too. */
static void send_alone(struct win *win, int rank, enum order_kind kind, int reply_tag)
{
    struct lone_order lone = {{reply_tag}, {.kind = kind}};
    struct buffer message = buffer_of_bytes(&lone, sizeof lone);
    error_free(waits_finish(win, msg_isend(&win->team, rank, TAG_PARCEL, &message, SEND_STANDARD)));
}

struct error *served_lock(struct win *win, int rank, bool is_exclusive)
{
    int verdict = LOCK_GRANTED;
    int tag = parcels_new_tag(win);
    struct buffer room = buffer_of_bytes(&verdict, sizeof verdict);
    struct request *reply = msg_irecv(&win->team, rank, tag, &room);
    send_alone(win, rank, is_exclusive ? ORDER_LOCK_EXCLUSIVE : ORDER_LOCK_SHARED, tag);

    struct petition petition = {
        {.holds = is_answered_or_impatient, .describe = describe}, win, rank, reply, 0};
    if (!is_exclusive) {
        petition.patient_until = clock_now() + READER_PATIENCE_MILLISECONDS * MILLISECOND;
        progress_wait(&petition.condition);
        petition.patient_until = 0;
        if (!reply->is_complete)
            send_alone(win, rank, ORDER_INSIST, tag);
    }
    progress_wait(&petition.condition);
    struct error *error = request_finish(reply, NULL);
    return error || verdict == LOCK_GRANTED ? error : bulletin_death_error(window_process(win, verdict));
}

void served_unlock(struct win *win, int rank)
{
    /* Long transfers are not carried out in their turn. */
    parcels_await_sent(win, rank);
    *parcels_add(win, rank, sizeof(struct order), NULL, NULL) = (struct order){.kind = ORDER_UNLOCK};
    parcels_dispatch(win, rank);
}
