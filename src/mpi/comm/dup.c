/* dup.c - duplicating a communicator, at once or behind a request. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "coll/coll.h"
#include "mpi/attribute/attribute.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"

static struct comm *twin_of(struct comm *comm, struct info *info)
{
    struct group *remote_group = comm_is_inter(comm) ? group_share(comm->remote_group) : NULL;
    struct comm *twin = comm_new(comm, group_share(comm->group), remote_group);
    comm_set_info(twin, info);
    twin->topology = comm->topology;
    if (twin->topology)
        object_retain(twin->topology);
    return twin;
}

/* Makes the twin the result, with its attributes, or lets it go. */
static struct error *hand_over(struct comm *comm, struct comm *twin, struct comm **copy)
{
    struct error *error = attributes_copy(&comm->object, &comm->attributes, &twin->object, &twin->attributes);
    if (error)
        object_release(&twin->object);
    *copy = error ? NULL : twin;
    return error;
}

struct error *comm_dup_with_info(struct comm *comm, struct info *info, struct comm **copy)
{
    uint64_t context = 0;
    struct error *error = context_agree(comm, &context);
    if (error)
        return error;
    struct comm *twin = twin_of(comm, info);
    comm_open(twin, context);
    return hand_over(comm, twin, copy);
}

struct error *comm_dup(struct comm *comm, struct comm **copy)
{
    return comm_dup_with_info(comm, NULL, copy);
}

/* An MPI_Comm_idup in progress. */
struct duplication {
    struct request request;
    struct comm *twin; /* a reference */
    uint64_t context;
    struct request *broadcasts[MOST_ANNOUNCEMENTS]; /* NULL once finished */
    int unfinished;
};

static void describe(struct request *request, struct wait *wait)
{
    struct duplication *duplication = CONTAINER_OF(request, struct duplication, request);
    bool is_first_described = wait->subject == SUBJECT_OTHER;
    for (int i = 0; i < MOST_ANNOUNCEMENTS; i++) {
        struct request *broadcast = duplication->broadcasts[i];
        if (broadcast)
            broadcast->type->describe(broadcast, wait);
    }
    if (is_first_described)
        strncpy(wait->collective.name, "MPI_Comm_idup", sizeof wait->collective.name);
}

static void destroy(struct request *request)
{
    struct duplication *duplication = CONTAINER_OF(request, struct duplication, request);
    object_release(&duplication->twin->object);
    free(duplication);
}

static const struct request_type DUPLICATION = {.describe = describe, .destroy = destroy};

static void finish_step(struct duplication *duplication, struct error *error)
{
    duplication->request.error = error_first(duplication->request.error, error);
    if (--duplication->unfinished > 0)
        return;
    if (!duplication->request.error)
        comm_open(duplication->twin, duplication->context);
    duplication->twin->object.kind = duplication->request.error ? OBJECT_FAILED_COMM : OBJECT_COMM;
    request_complete(&duplication->request);
}

static void on_broadcast_complete(struct request *broadcast)
{
    struct duplication *duplication = broadcast->listener;
    for (int i = 0; i < MOST_ANNOUNCEMENTS; i++) {
        if (duplication->broadcasts[i] == broadcast)
            duplication->broadcasts[i] = NULL;
    }
    struct error *error = request_take_outcome(broadcast, NULL);
    request_free(broadcast);
    finish_step(duplication, error);
}

static void start_broadcast(struct duplication *duplication, const struct announcement *announcement,
                            struct request **broadcast)
{
    struct buffer data = buffer_of_bytes(&duplication->context, sizeof duplication->context);
    struct error *error = coll_ibcast(announcement->coll, &data, announcement->root, broadcast);
    if (error)
        finish_step(duplication, error);
    else
        request_listen(*broadcast, on_broadcast_complete, duplication);
}

struct error *comm_idup_with_info(struct comm *comm, struct info *info, struct comm **copy,
                                  struct request **request)
{
    struct duplication *duplication = memory_zeroed(1, sizeof *duplication);
    request_init(&duplication->request, &DUPLICATION, &comm->object);
    struct comm *twin = twin_of(comm, info);
    duplication->twin = twin;
    object_retain(&twin->object);

    struct announcement plan[MOST_ANNOUNCEMENTS];
    int count = context_plan(comm, &duplication->context, plan);
    duplication->unfinished = count + 1; /* this call is a step too */
    for (int i = 0; i < count; i++)
        start_broadcast(duplication, &plan[i], &duplication->broadcasts[i]);

    struct error *error = hand_over(comm, twin, copy);

    /* It counts as failed until it is open, so that communicating on it is caught like any bad handle. */
    twin->object.kind = OBJECT_FAILED_COMM;
    finish_step(duplication, NULL);
    if (error)
        request_free(&duplication->request);
    *request = error ? NULL : &duplication->request;
    return error;
}

struct error *comm_idup(struct comm *comm, struct comm **copy, struct request **request)
{
    return comm_idup_with_info(comm, NULL, copy, request);
}
