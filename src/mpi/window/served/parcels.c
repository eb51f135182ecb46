#include "mpi/window/served/parcels.h"

#include "base/memory.h"
#include "mpi/window/regions.h"
#include "msg/msg.h"

enum { MOST_PARCELS = 64, MOST_DELIVERIES = 512, FIRST_BYTES = 256, REPLY_TAGS = 1 << 30 };

struct parcel {
    struct list link;
    struct win *win;
    int rank;
    int tag;
    uint64_t serial;
    bool borrows; /* it uses the program's buffers until it ends */
    struct transfer *transfer;

    char *message;
    int64_t bytes, capacity;
    struct delivery *deliveries;
    int delivery_count;
    char *reply;
    int64_t reply_bytes;

    int unfinished; /* messages */
    struct error *error;
};

/* Which parcels a wait is for. */
struct settling {
    struct condition condition;
    struct win *win;
    int rank;
    uint64_t last_serial;
    enum completion completion;
};

static struct parcel *parcel_at(struct list *link)
{
    return CONTAINER_OF(link, struct parcel, link);
}

static bool is_being_filled(const struct parcel *parcel)
{
    return parcel->win->targets[parcel->rank].parcel == parcel;
}

int parcels_new_tag(struct win *win)
{
    return TAG_FIRST_REPLY + (int)(++win->last_serial % REPLY_TAGS);
}

static struct parcel *new_parcel(struct win *win, int rank, struct transfer *transfer)
{
    struct parcel *parcel = memory_alloc(sizeof *parcel);
    *parcel = (struct parcel){.win = win, .rank = rank, .transfer = transfer, .unfinished = 1};
    parcel->tag = parcels_new_tag(win);
    parcel->serial = win->last_serial;
    list_append(&win->parcels, &parcel->link);
    win->parcel_count++;
    if (transfer)
        transfer->unfinished++;
    return parcel;
}

static struct order *append(struct parcel *parcel, int64_t bytes)
{
    int64_t start = larger(parcel->bytes, sizeof(struct parcel_head));
    parcel->bytes = start + round_up(bytes, sizeof(int64_t));
    if (parcel->bytes > parcel->capacity) {
        parcel->capacity = larger(parcel->bytes, clamp(4 * parcel->capacity, FIRST_BYTES, PARCEL_BYTES));
        parcel->message = memory_resize(parcel->message, parcel->capacity, 1);
    }
    *(struct parcel_head *)parcel->message = (struct parcel_head){parcel->tag};
    *(int64_t *)(parcel->message + parcel->bytes - sizeof(int64_t)) = 0; /* the padding */
    return (struct order *)(parcel->message + start);
}

static void deliver(const struct parcel *parcel)
{
    const char *fetched = parcel->reply;
    for (int i = 0; i < parcel->delivery_count; i++) {
        const struct delivery *delivery = &parcel->deliveries[i];
        if (!parcel->error)
            buffer_unpack(&delivery->to, delivery->offset, fetched, delivery->bytes);
        fetched += delivery->bytes;
        object_release(&delivery->to.type->object);
    }
}

static void finish_message(struct parcel *parcel)
{
    if (--parcel->unfinished > 0)
        return;
    struct win *win = parcel->win;
    struct target *target = &win->targets[parcel->rank];
    deliver(parcel);
    list_remove(&parcel->link);
    win->parcel_count--;
    if (parcel->transfer) {
        transfer_finish_part(parcel->transfer, parcel->error);
    } else if (parcel->error) {
        win->error_count += !target->error;
        target->error = error_first(target->error, parcel->error);
    }
    free(parcel->message);
    free(parcel->deliveries);
    free(parcel->reply);
    free(parcel);
}

static void on_message_end(struct request *request)
{
    struct parcel *parcel = request->listener;
    parcel->error = error_first(parcel->error, request_take_outcome(request, NULL));
    request_free(request);
    finish_message(parcel);
}

static void on_reply(struct request *request)
{
    const struct parcel *parcel = request->listener;
    if (!request->error && request->status.bytes == 0)
        request->error = regions_range_error(parcel->rank);
    on_message_end(request);
}

static void track(struct parcel *parcel, struct request *request, void (*on_end)(struct request *))
{
    parcel->unfinished++;
    request_listen(request, on_end, parcel);
}

/* `long_put` is sent behind the parcel, and `long_get` takes the reply. Either may be NULL. */
static void launch(struct parcel *parcel, const struct buffer *long_put, const struct buffer *long_get)
{
    const struct team *team = &parcel->win->team;
    int64_t reply_bytes = larger(parcel->reply_bytes, 1);
    parcel->reply = long_get ? NULL : memory_alloc(reply_bytes);
    struct buffer reply = long_get ? *long_get : buffer_of_bytes(parcel->reply, reply_bytes);
    struct buffer message = buffer_of_bytes(parcel->message, parcel->bytes);
    track(parcel, msg_irecv(team, parcel->rank, parcel->tag, &reply), on_reply);
    if (!msg_try_send(team, parcel->rank, TAG_PARCEL, &message))
        track(parcel, msg_isend(team, parcel->rank, TAG_PARCEL, &message, SEND_STANDARD), on_message_end);
    if (long_put)
        track(parcel, msg_isend(team, parcel->rank, TAG_LONG_DATA, long_put, SEND_STANDARD), on_message_end);
    finish_message(parcel);
}

/* Sending one parcel can end others, so each search starts afresh. */
static struct parcel *find_being_filled(struct win *win)
{
    for (struct list *at = win->parcels.prev; at != &win->parcels; at = at->prev)
        if (is_being_filled(parcel_at(at)))
            return parcel_at(at);
    return NULL;
}

void parcels_dispatch(struct win *win, int rank)
{
    for (struct parcel *parcel;
         (parcel = rank == ALL_TARGETS ? find_being_filled(win) : win->targets[rank].parcel);) {
        win->targets[parcel->rank].parcel = NULL;
        launch(parcel, NULL, NULL);
    }
}

static bool is_awaited(const struct settling *settling, const struct parcel *parcel)
{
    return parcel->serial <= settling->last_serial && !is_being_filled(parcel) &&
           (settling->rank == ALL_TARGETS || settling->rank == parcel->rank) &&
           (settling->completion == COMPLETE_AT_TARGET || parcel->borrows);
}

static bool is_settled(struct condition *condition)
{
    const struct settling *settling = CONTAINER_OF(condition, struct settling, condition);
    for (struct list *at = settling->win->parcels.next; at != &settling->win->parcels; at = at->next)
        if (is_awaited(settling, parcel_at(at)))
            return false;
    return true;
}

/* Other threads may have begun all the parcels there are, and left them unsent. */
static bool has_room_or_idles(struct condition *condition)
{
    const struct settling *settling = CONTAINER_OF(condition, struct settling, condition);
    return settling->win->parcel_count < MOST_PARCELS || is_settled(condition);
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct settling *settling = CONTAINER_OF(condition, struct settling, condition);
    for (struct list *at = settling->win->parcels.next; at != &settling->win->parcels; at = at->next)
        if (is_awaited(settling, parcel_at(at)))
            waits_add_server(settling->win, parcel_at(at)->rank, wait);
}

static void await(struct win *win, int rank, enum completion completion, bool (*holds)(struct condition *))
{
    struct settling settling = {
        {.holds = holds, .describe = describe}, win, rank, win->last_serial, completion};
    progress_wait(&settling.condition);
}

void parcels_await_room(struct win *win)
{
    while (win->parcel_count >= MOST_PARCELS) {
        parcels_dispatch(win, ALL_TARGETS);
        await(win, ALL_TARGETS, COMPLETE_AT_TARGET, has_room_or_idles);
    }
}

void parcels_await_sent(struct win *win, int rank)
{
    await(win, rank, COMPLETE_AT_TARGET, is_settled);
}

static bool takes(const struct parcel *parcel, int64_t bytes, const struct delivery *delivery,
                  const struct transfer *transfer)
{
    if (!parcel || parcel->transfer != transfer || parcel->bytes + bytes > PARCEL_BYTES)
        return false;
    return !delivery || (parcel->delivery_count < MOST_DELIVERIES &&
                         parcel->reply_bytes + delivery->bytes <= PARCEL_BYTES);
}

static void add_delivery(struct parcel *parcel, const struct delivery *delivery)
{
    int count = parcel->delivery_count++;
    bool is_full = (count & (count - 1)) == 0;
    if (is_full)
        parcel->deliveries = memory_resize(parcel->deliveries, larger(2L * count, 1), sizeof *delivery);
    parcel->deliveries[count] = *delivery;
    object_retain(&delivery->to.type->object);
    parcel->reply_bytes += delivery->bytes;
    parcel->borrows = true;
}

struct order *parcels_add(struct win *win, int rank, int64_t bytes, const struct delivery *delivery,
                          struct transfer *transfer)
{
    struct target *target = &win->targets[rank];
    while (!takes(target->parcel, bytes, delivery, transfer)) {
        parcels_dispatch(win, rank);
        parcels_await_room(win);
        if (!target->parcel)
            target->parcel = new_parcel(win, rank, transfer);
    }
    if (delivery)
        add_delivery(target->parcel, delivery);
    return append(target->parcel, bytes);
}

void parcels_send_long(struct win *win, int rank, const struct order *order, const struct buffer *data,
                       struct transfer *transfer)
{
    parcels_await_room(win);
    struct parcel *parcel = new_parcel(win, rank, transfer);
    parcel->borrows = true;
    *append(parcel, sizeof *order) = *order;
    launch(parcel, order->kind == ORDER_LONG_PUT ? data : NULL, order->kind == ORDER_LONG_GET ? data : NULL);
}

void parcels_adopt(struct win *win, int rank, struct request *request, struct transfer *transfer)
{
    struct parcel *parcel = new_parcel(win, rank, transfer);
    parcel->borrows = true;
    request_listen(request, on_message_end, parcel);
}

static struct error *take_error(struct win *win, int rank)
{
    struct error *error = win->targets[rank].error;
    win->targets[rank].error = NULL;
    win->error_count -= error != NULL;
    return error;
}

struct error *parcels_flush(struct win *win, int rank, enum completion completion)
{
    if (win->parcel_count > 0) {
        parcels_dispatch(win, rank);
        await(win, rank, completion, is_settled);
    }
    if (rank != ALL_TARGETS)
        return take_error(win, rank);
    struct error *error = NULL;
    for (rank = 0; rank < win->size && win->error_count > 0; rank++)
        error = error_first(error, take_error(win, rank));
    return error;
}
