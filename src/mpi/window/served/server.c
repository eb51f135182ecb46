#include "mpi/window/served/server.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "mpi/window/served/apply.h"
#include "mpi/window/served/lock_queue.h"
#include "mpi/window/waits.h"
#include "msg/msg.h"

enum { MOST_ERRANDS = 128, NO_REPLY = -1 };

/* A message of the server's that is under way: a reply, or the data of a long put. */
struct errand {
    struct list link;
    struct server *server;
    int origin;
    int reply_tag; /* of a reply that is due afterwards, or NO_REPLY */
    char data[];
};

struct server {
    struct win *win;
    struct task task;
    struct request *receive; /* NULL while it takes no parcel */
    bool is_closing;
    struct list errands, finished;
    int errand_count;
    struct lock_queue lock;
    _Alignas(int64_t) char parcel[PARCEL_BYTES];
};

static void on_errand_end(struct request *request)
{
    struct errand *errand = request->listener;
    request_free(request); /* it can only have failed because its origin is dead, or its data was refused */
    list_remove(&errand->link);
    list_append(&errand->server->finished, &errand->link);
    progress_defer(&errand->server->task);
}

static struct errand *new_errand(struct server *server, int origin, int reply_tag, int64_t bytes)
{
    struct errand *errand = memory_alloc(sizeof *errand + bytes);
    *errand = (struct errand){.server = server, .origin = origin, .reply_tag = reply_tag};
    list_append(&server->errands, &errand->link);
    server->errand_count++;
    return errand;
}

static void reply(struct server *server, int origin, int tag, const void *data, int64_t bytes)
{
    const struct team *team = &server->win->team;
    struct buffer message = buffer_of_bytes(data, bytes);
    if (msg_try_send(team, origin, tag, &message))
        return;
    struct errand *errand = new_errand(server, origin, NO_REPLY, bytes);
    message.base = memcpy(errand->data, data, bytes);
    request_listen(msg_isend(team, origin, tag, &message, SEND_STANDARD), on_errand_end, errand);
}

static void serve_long(struct server *server, int origin, int tag, const struct order *order)
{
    const struct team *team = &server->win->team;
    bool is_allowed = order_is_allowed(server->win, order);
    struct buffer memory = buffer_of_bytes((void *)order->address, is_allowed ? order->bytes : 0);
    bool is_put = order->kind == ORDER_LONG_PUT;
    if (is_put && !is_allowed)
        reply(server, origin, tag, "", 0);
    struct errand *errand = new_errand(server, origin, is_put && is_allowed ? tag : NO_REPLY, 0);
    struct request *request = is_put ? msg_irecv(team, origin, TAG_LONG_DATA, &memory)
                                     : msg_isend(team, origin, tag, &memory, SEND_STANDARD);
    request_listen(request, on_errand_end, errand);
}

static void settle_locks(struct server *server)
{
    struct verdict verdict;
    while (lock_queue_settle(&server->lock, server->win, &verdict))
        reply(server, verdict.rank, verdict.reply_tag, &verdict.outcome, sizeof verdict.outcome);
}

static void serve_orders(struct server *server, int origin, int tag, const struct order *order,
                         const char *end)
{
    static char fetched[PARCEL_BYTES];
    int64_t bytes = 0;
    bool is_refused = false;
    for (; (const char *)order < end; order = order_after(order)) {
        if (order->kind == ORDER_UNLOCK) {
            lock_queue_release(&server->lock, origin);
            settle_locks(server);
        } else if (order_is_allowed(server->win, order)) {
            bytes += order_apply(order, fetched + bytes);
        } else {
            is_refused = true;
        }
    }
    /* The reply says that the stores can be seen, also by neighbours that map this memory. */
    atomic_thread_fence(memory_order_release);
    reply(server, origin, tag, fetched, is_refused ? 0 : larger(bytes, 1));
}

static void serve(struct server *server, int origin, int64_t bytes)
{
    const struct lone_order *start = (const struct lone_order *)server->parcel;
    const struct order *first = &start->order;
    int tag = (int)start->head.reply_tag;
    switch (first->kind) {
    case ORDER_LONG_PUT:
    case ORDER_LONG_GET:
        serve_long(server, origin, tag, first);
        break;
    case ORDER_LOCK_SHARED:
    case ORDER_LOCK_EXCLUSIVE:
        lock_queue_claim(&server->lock, origin, first->kind == ORDER_LOCK_EXCLUSIVE, tag);
        settle_locks(server);
        break;
    case ORDER_INSIST:
        lock_queue_insist(&server->lock, origin);
        settle_locks(server);
        break;
    default:
        serve_orders(server, origin, tag, first, server->parcel + bytes);
    }
}

static void take_parcel(struct server *server)
{
    struct status status;
    struct error *error = request_take_outcome(server->receive, &status);
    request_free(server->receive);
    server->receive = NULL;
    if (error) {
        /* A wildcard receive fails at each death, which is how the server hears of them. */
        error_free(error);
        fate_acknowledge(&server->win->comm->fate, INT32_MAX);
        settle_locks(server);
    } else if (!status.is_cancelled) {
        serve(server, status.source, status.bytes);
    }
}

static void on_parcel(struct request *request)
{
    progress_defer(&((struct server *)request->listener)->task);
}

static void run(struct task *task)
{
    struct server *server = CONTAINER_OF(task, struct server, task);
    while (!list_is_empty(&server->finished)) {
        struct errand *errand = CONTAINER_OF(list_take_first(&server->finished), struct errand, link);
        server->errand_count--;
        if (errand->reply_tag != NO_REPLY)
            reply(server, errand->origin, errand->reply_tag, "", 1);
        free(errand);
    }
    if (server->receive && server->receive->is_complete)
        take_parcel(server);
    if (server->receive || server->is_closing || server->errand_count >= MOST_ERRANDS)
        return;
    struct buffer room = buffer_of_bytes(server->parcel, sizeof server->parcel);
    server->receive = msg_irecv(&server->win->team, MPI_ANY_SOURCE, TAG_PARCEL, &room);
    request_listen(server->receive, on_parcel, server);
}

void server_open(struct win *win)
{
    struct server *server = memory_alloc(sizeof *server);
    memset(server, 0, offsetof(struct server, parcel)); /* the rest costs no memory until it is used */
    server->win = win;
    server->task.run = run;
    list_init(&server->task.link);
    list_init(&server->errands);
    list_init(&server->finished);
    lock_queue_init(&server->lock);
    win->server = server;
    run(&server->task);
}

struct closing {
    struct condition condition;
    struct server *server;
};

static bool is_idle(struct condition *condition)
{
    const struct server *server = CONTAINER_OF(condition, struct closing, condition)->server;
    return !server->receive && server->errand_count == 0;
}

static void describe(struct condition *condition, struct wait *wait)
{
    struct server *server = CONTAINER_OF(condition, struct closing, condition)->server;
    for (struct list *at = server->errands.next; at != &server->errands; at = at->next)
        waits_add_server(server->win, CONTAINER_OF(at, struct errand, link)->origin, wait);
}

void server_close(struct win *win)
{
    struct server *server = win->server;
    server->is_closing = true;
    if (server->receive && !server->receive->is_complete)
        server->receive->type->cancel(server->receive);
    struct closing closing = {{.holds = is_idle, .describe = describe}, server};
    progress_wait(&closing.condition);
    list_remove(&server->task.link);
    lock_queue_destroy(&server->lock);
    free(server);
    win->server = NULL;
}
