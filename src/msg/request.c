#include "msg/request.h"

#include "base/lock.h"
#include "boot/boot.h"
#include "msg/progress.h"

uint64_t request_failure_count;

static FLATTEN void destroy(struct object *object)
{
    struct request *request = CONTAINER_OF(object, struct request, object);
    struct object *owner = request->owner;
    if (unlikely(request->error))
        error_free(request->error);
    request->type->destroy(request);
    object_release(owner);
}

void request_reset(struct request *request, const struct request_type *type)
{
    request->type = type;
    request->is_complete = false;
    request->is_active = true;
    request->is_held = false;
    request->status = STATUS_EMPTY;
    request->error = NULL;
    request->on_complete = NULL;
}

void request_init(struct request *request, const struct request_type *type, struct object *owner)
{
    object_init(&request->object, OBJECT_REQUEST, destroy);
    object_retain(owner);
    request->owner = owner;
    request_reset(request, type);
}

void request_complete(struct request *request)
{
    request->is_complete = true;
    if (unlikely(request->error))
        request_failure_count++;
    if (unlikely(lock_is_on))
        board_wake(job.slot);
    if (request->on_complete)
        request->on_complete(request);
}

void request_resume(struct request *request)
{
    error_free(request_take_outcome(request, NULL));
    request->is_held = false;
    request->is_complete = false;
}

void request_listen(struct request *request, void (*on_complete)(struct request *), void *listener)
{
    request->on_complete = on_complete;
    request->listener = listener;
    if (request->is_complete)
        on_complete(request);
}

static void describe(struct condition *condition, struct wait *wait)
{
    struct request *request = CONTAINER_OF(condition->flag, struct request, is_complete);
    request->type->describe(request, wait);
}

void request_wait(struct request *request)
{
    progress_wait(&(struct condition){.flag = &request->is_complete, .describe = describe});
}

bool request_test(struct request *request)
{
    if (!request->is_complete)
        progress_poll();
    return request->is_complete;
}

/* Requests that completed after they were freed, chained through `listener`. Destroying one may destroy its
 * communicator, which is too much for the middle of a packet. */
static struct request *orphans;

static void destroy_orphans(struct task *task)
{
    (void)task;
    while (orphans) {
        struct request *request = orphans;
        orphans = request->listener;
        object_release(&request->object);
    }
}

void request_free_later(struct request *request)
{
    static struct task task = {{&task.link, &task.link}, destroy_orphans};
    request->listener = orphans;
    orphans = request;
    progress_defer(&task);
}

void request_free(struct request *request)
{
    if (likely(request->is_complete || !request->is_active)) {
        object_release(&request->object);
        return;
    }
    request->object.kind = OBJECT_UNUSED;
    request->on_complete = request_free_later;
}

NOINLINE struct error *request_finish(struct request *request, struct status *status)
{
    request_wait(request);
    struct error *error = request_take_outcome(request, status);
    request_free(request);
    return error;
}

struct error *request_take_outcome(struct request *request, struct status *status)
{
    struct error *error = request->error;
    request->error = NULL;
    if (status)
        *status = request->status;
    return error;
}
