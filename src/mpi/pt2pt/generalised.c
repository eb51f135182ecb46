#include "mpi/pt2pt/generalised.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/memory.h"
#include "mpi/errors/errcode.h"

struct generalised {
    struct request request;
    struct generalised_callbacks callbacks;
    bool is_polled; /* counted in generalised_polled_count */
    bool is_freed;
};

int generalised_polled_count;

static struct generalised_callbacks *classes;
static int class_count;

/* The owner of all these requests. An error of theirs belongs to no object. */
static struct object nobody = {.kind = OBJECT_UNUSED, .references = 1};

static struct generalised *generalised_of(struct request *request)
{
    return CONTAINER_OF(request, struct generalised, request);
}

/* It waits for no process, so any might be the one that sets it going. */
static void describe(struct request *request, struct wait *wait)
{
    (void)request;
    wait->heeds_everyone = true;
}

/* With a `start`, the request keeps off the path that completes plain sends and receives. */
static struct error *refuse_start(struct request *request)
{
    (void)request;
    return error_new(MPI_ERR_REQUEST, "a generalised request is not persistent");
}

static void destroy(struct request *request)
{
    free(generalised_of(request));
}

const struct request_type generalised_type = {
    .describe = describe, .start = refuse_start, .destroy = destroy};

void generalised_start(const struct generalised_callbacks *callbacks, void *state, struct request **request)
{
    struct generalised *generalised = memory_zeroed(1, sizeof *generalised);
    request_init(&generalised->request, &generalised_type, &nobody);
    generalised->callbacks = *callbacks;
    generalised->callbacks.state = state;
    generalised->is_polled = callbacks->poll || callbacks->wait;
    generalised_polled_count += generalised->is_polled;
    *request = &generalised->request;
}

void generalised_create_class(const struct generalised_callbacks *callbacks, int *class)
{
    classes = memory_resize(classes, class_count + 1, sizeof *classes);
    classes[class_count++] = *callbacks;
    *class = class_count; /* programs take 0 for a class that they have yet to create */
}

struct error *generalised_start_of_class(int class, void *state, struct request **request)
{
    if (class < 1 || class > class_count)
        return error_new(MPI_ERR_ARG, "%d is no class of generalised requests", class);
    generalised_start(&classes[class - 1], state, request);
    return NULL;
}

void generalised_set_manner(struct request *request, const struct generalised_manner *manner)
{
    generalised_of(request)->callbacks.manner = manner;
}

static struct error *outcome_of(const char *callback, int code, bool was_locked)
{
    lock_catch_up(was_locked);
    return errcode_from_callback(code, callback);
}

static struct error *dispose(struct request *request)
{
    struct generalised_callbacks callbacks = generalised_of(request)->callbacks;
    object_unpublish(&request->object);
    object_release(&request->object);
    bool was_locked = lock_is_on;
    int code = callbacks.free ? callbacks.manner->free(&callbacks) : MPI_SUCCESS;
    return outcome_of("free function of a generalised request", code, was_locked);
}

static void stop_polling(struct generalised *generalised)
{
    generalised_polled_count -= generalised->is_polled;
    generalised->is_polled = false;
}

struct error *generalised_complete(struct request *request)
{
    if (!is_generalised(request))
        return error_new(MPI_ERR_REQUEST, "the request is not a generalised one");
    if (request->is_complete)
        return error_new(MPI_ERR_REQUEST, "the generalised request is complete already");
    stop_polling(generalised_of(request));
    request_complete(request);
    return generalised_of(request)->is_freed ? dispose(request) : NULL;
}

/* A poll that fails ends the request, which would otherwise be waited for in vain. */
static void poll_one(struct generalised *generalised)
{
    struct request *request = &generalised->request;
    bool was_locked = lock_is_on;
    int code = generalised->callbacks.manner->poll(&generalised->callbacks);
    struct error *error = outcome_of("poll function of a generalised request", code, was_locked);
    if (!error)
        return;
    request->error = error_first(request->error, error);
    stop_polling(generalised);
    request_complete(request);
}

bool generalised_poll(int count, struct request **requests)
{
    bool has_polled = false;
    for (int i = 0; i < count; i++) {
        if (requests[i] && is_generalised(requests[i]) && generalised_of(requests[i])->is_polled) {
            poll_one(generalised_of(requests[i]));
            has_polled = true;
        }
    }
    return has_polled;
}

struct error *generalised_query(struct request *request, struct status *status)
{
    const struct generalised_callbacks *callbacks = &generalised_of(request)->callbacks;
    struct status answer = STATUS_EMPTY;
    bool was_locked = lock_is_on;
    int code = callbacks->query ? callbacks->manner->query(callbacks, &answer) : MPI_SUCCESS;
    if (status)
        *status = answer;
    return outcome_of("query function of a generalised request", code, was_locked);
}

struct error *generalised_retire(struct request **request, struct status *status)
{
    struct error *error = generalised_query(*request, status);
    return error_first(error, generalised_free(request));
}

struct error *generalised_cancel(struct request *request)
{
    const struct generalised_callbacks *callbacks = &generalised_of(request)->callbacks;
    bool was_locked = lock_is_on;
    int code = callbacks->cancel ? callbacks->manner->cancel(callbacks, request->is_complete) : MPI_SUCCESS;
    return outcome_of("cancel function of a generalised request", code, was_locked);
}

struct error *generalised_free(struct request **request)
{
    struct request *freed = *request;
    *request = NULL;
    if (freed->is_complete)
        return dispose(freed);
    stop_polling(generalised_of(freed));
    generalised_of(freed)->is_freed = true;
    return NULL;
}
