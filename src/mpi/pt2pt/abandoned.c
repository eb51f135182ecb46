#include "mpi/pt2pt/abandoned.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mpi/comm/comm.h"
#include "msg/progress.h"

struct abandoned {
    struct list link;
    struct request *request;
    /* Whoever listened before, and is still to be told. */
    void (*on_complete)(struct request *request);
    void *listener;
};

struct vigil {
    struct condition condition;
    struct object *session; /* NULL for the world model */
};

static struct list pending = {&pending, &pending};

static void on_complete(struct request *request)
{
    struct abandoned *abandoned = request->listener;
    request->listener = abandoned->listener;
    if (abandoned->on_complete)
        abandoned->on_complete(request);
    list_remove(&abandoned->link);
    free(abandoned);
    request_free_later(request);
}

void abandoned_add(struct request *request)
{
    struct abandoned *abandoned = memory_alloc(sizeof *abandoned);
    *abandoned = (struct abandoned){
        .request = request, .on_complete = request->on_complete, .listener = request->listener};
    list_append(&pending, &abandoned->link);
    request_listen(request, on_complete, abandoned);
}

/* Only sends and receives know whether they are under way, and their owner is a communicator. */
static bool is_awaited(const struct vigil *vigil, struct request *request)
{
    if (!request->type->is_under_way)
        return false;
    struct object *session = CONTAINER_OF(request->owner, struct comm, object)->group->session;
    return session == vigil->session && (session || request->type->is_under_way(request));
}

static struct request *request_at(struct list *link)
{
    return CONTAINER_OF(link, struct abandoned, link)->request;
}

static bool is_over(struct condition *condition)
{
    for (struct list *at = pending.next; at != &pending; at = at->next)
        if (is_awaited(CONTAINER_OF(condition, struct vigil, condition), request_at(at)))
            return false;
    return true;
}

static void describe(struct condition *condition, struct wait *wait)
{
    for (struct list *at = pending.next; at != &pending; at = at->next)
        if (is_awaited(CONTAINER_OF(condition, struct vigil, condition), request_at(at)))
            request_at(at)->type->describe(request_at(at), wait);
}

void abandoned_await_session(struct object *session)
{
    struct vigil vigil = {{.holds = is_over, .describe = describe}, session};
    progress_wait(&vigil.condition);
}

void abandoned_await_under_way(void)
{
    while (!list_is_empty(&pending) && progress_poll())
        continue;
    abandoned_await_session(NULL);
}
