/* Requests that work on a copy of the program's buffer. See struct staging in languages.h. */
#include <stdlib.h>

#include "api/binding/handles.h"
#include "api/mpich/languages.h"
#include "base/memory.h"
#include "msg/request.h"

/* It stands in for the request's type, to learn of starts and of the end. */
struct staged_type {
    struct request_type type;
    const struct request_type *original;
    struct staging *staging;
};

static void on_complete(struct request *request)
{
    struct staging *staging = request->listener;
    staging->copy_out(staging);
}

static struct error *start(struct request *request)
{
    const struct staged_type *staged = CONTAINER_OF(request->type, struct staged_type, type);
    staged->staging->copy_in(staged->staging);
    struct error *error = staged->original->start(request);
    request->type = &staged->type; /* a start may reset it */
    if (!error)
        request_listen(request, on_complete, staged->staging);
    return error;
}

static void destroy(struct request *request)
{
    struct staged_type *staged = CONTAINER_OF(request->type, struct staged_type, type);
    request->type = staged->original;
    request->type->destroy(request);
    staged->staging->release(staged->staging);
    free(staged);
}

static void attach(struct request *request, struct staging *staging)
{
    bool is_persistent = request->type->start != NULL;
    if (request->is_complete && !request->is_held && !is_persistent) {
        staging->copy_out(staging);
        staging->release(staging);
        return;
    }
    struct staged_type *staged = memory_alloc(sizeof *staged);
    *staged = (struct staged_type){*request->type, request->type, staging};
    staged->type.destroy = destroy;
    request->type = &staged->type;
    if (is_persistent)
        staged->type.start = start;
    else
        request_listen(request, on_complete, staging);
}

EXPORTED void keel_stage_request(int request, struct staging *staging)
{
    lock_enter();
    attach(handle_find(OBJECT_REQUEST, request), staging);
    lock_leave();
}
