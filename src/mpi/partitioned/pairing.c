#include "mpi/partitioned/pairing.h"

#include <search.h>

#include "base/memory.h"
#include "mpi/comm/context.h"
#include "msg/msg.h"
#include "msg/progress.h"

/* A communicator's queues. */
struct pairing_queues {
    struct object object;
    void *tree;
};

struct pairing_queue {
    int source, tag;
    struct pairing_queues *all; /* NULL once the communicator has gone */
    struct team team;
    struct list suitors;
    int64_t freed_behind; /* after the last suitor */
    struct request *receive;
    struct pairing heard;
    struct task task;
};

static int compare_queues(const void *left, const void *right)
{
    const struct pairing_queue *first = left;
    const struct pairing_queue *second = right;
    if (first->source != second->source)
        return first->source < second->source ? -1 : 1;
    return (first->tag > second->tag) - (first->tag < second->tag);
}

static struct suitor *suitor_at(struct list *link)
{
    return CONTAINER_OF(link, struct suitor, link);
}

/* The count of freed receives just before a link of the queue, which may be its end. */
static int64_t *freed_before(struct pairing_queue *queue, struct list *link)
{
    return link == &queue->suitors ? &queue->freed_behind : &suitor_at(link)->freed_ahead;
}

static void on_landed(struct request *receive)
{
    struct pairing_queue *queue = receive->listener;
    progress_defer(&queue->task);
}

static void listen_for_pairing(struct pairing_queue *queue)
{
    struct buffer room = buffer_of_bytes(&queue->heard, sizeof queue->heard);
    queue->receive = msg_irecv(&queue->team, queue->source, queue->tag, &room);
    request_listen(queue->receive, on_landed, queue);
}

/* Whom a pairing is for, or NULL. After a death or a revocation, nothing more comes for the freed. */
static struct suitor *take_turn(struct pairing_queue *queue, bool has_failed)
{
    int64_t *freed = freed_before(queue, queue->suitors.next);
    if (*freed > 0) {
        *freed = has_failed ? 0 : *freed - 1;
        return NULL;
    }
    struct suitor *suitor = suitor_at(list_take_first(&queue->suitors));
    suitor->queue = NULL;
    return suitor;
}

static void hear_pairing(struct task *task)
{
    struct pairing_queue *queue = CONTAINER_OF(task, struct pairing_queue, task);
    struct error *error = request_take_outcome(queue->receive, NULL);
    request_free(queue->receive);
    struct pairing pairing = queue->heard;
    struct suitor *suitor = queue->all ? take_turn(queue, error != NULL) : NULL;
    if (!queue->all) {
        free(queue);
    } else if (list_is_empty(&queue->suitors) && queue->freed_behind == 0) {
        tdelete(queue, &queue->all->tree, compare_queues);
        free(queue);
    } else {
        listen_for_pairing(queue);
    }
    if (suitor)
        suitor->on_pairing(suitor, pairing, error);
    else
        error_free(error);
}

/* A pairing that is on its way in cannot be cancelled, and the queue then waits for it. */
static void close_queue(void *item)
{
    struct pairing_queue *queue = item;
    queue->all = NULL;
    if (!queue->receive->is_complete)
        queue->receive->type->cancel(queue->receive);
    if (queue->receive->is_complete) {
        list_remove(&queue->task.link);
        hear_pairing(&queue->task);
    }
}

static void destroy_queues(struct object *object)
{
    struct pairing_queues *queues = CONTAINER_OF(object, struct pairing_queues, object);
    tdestroy(queues->tree, close_queue);
    free(queues);
}

static struct pairing_queues *queues_of(struct comm *comm)
{
    if (!comm->pairing_queues) {
        struct pairing_queues *queues = memory_zeroed(1, sizeof *queues);
        object_init(&queues->object, OBJECT_UNUSED, destroy_queues);
        comm->pairing_queues = &queues->object;
    }
    return CONTAINER_OF(comm->pairing_queues, struct pairing_queues, object);
}

static struct pairing_queue *queue_for(struct comm *comm, int source, int tag)
{
    struct pairing_queue wanted = {.source = source, .tag = tag, .all = queues_of(comm)};
    struct pairing_queue **found = (struct pairing_queue **)tfind(&wanted, &wanted.all->tree, compare_queues);
    if (found)
        return *found;
    struct pairing_queue *queue = memory_alloc(sizeof *queue);
    *queue = wanted;
    queue->team = context_side_channel(comm, CHANNEL_PAIRING);
    queue->team.owner = &comm_self.object; /* or its receive would keep the communicator from going */
    list_init(&queue->suitors);
    list_init(&queue->task.link);
    queue->task.run = hear_pairing;
    memory_required(tsearch(queue, &queue->all->tree, compare_queues));
    listen_for_pairing(queue);
    return queue;
}

void pairing_await(struct suitor *suitor, struct comm *comm, int source, int tag)
{
    struct pairing_queue *queue = queue_for(comm, source, tag);
    suitor->queue = queue;
    suitor->freed_ahead = queue->freed_behind;
    queue->freed_behind = 0;
    list_append(&queue->suitors, &suitor->link);
}

void pairing_give_up(struct suitor *suitor)
{
    if (!suitor->queue)
        return;
    *freed_before(suitor->queue, suitor->link.next) += suitor->freed_ahead + 1;
    list_remove(&suitor->link);
    suitor->queue = NULL;
}

void pairing_describe(const struct suitor *suitor, struct wait *wait)
{
    if (suitor->queue)
        suitor->queue->receive->type->describe(suitor->queue->receive, wait);
}
