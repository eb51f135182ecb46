#include "mpi/world/world.h"

#include <pthread.h>
#include <stdio.h>

#include "base/lock.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/attribute/attribute.h"
#include "mpi/attribute/keyval.h"
#include "mpi/comm/comm.h"
#include "mpi/errors/errhandler.h"
#include "mpi/info/info.h"
#include "mpi/pt2pt/pt2pt.h"
#include "msg/bulletin.h"
#include "msg/msg.h"

_Atomic enum world_state world_state;

static int thread_level;
static pthread_t main_thread;
static struct list finalizers = {&finalizers, &finalizers};

static const char *thread_level_name(int level)
{
    switch (level) {
    case MPI_THREAD_SINGLE:
        return "MPI_THREAD_SINGLE";
    case MPI_THREAD_FUNNELED:
        return "MPI_THREAD_FUNNELED";
    case MPI_THREAD_SERIALIZED:
        return "MPI_THREAD_SERIALIZED";
    default:
        return "MPI_THREAD_MULTIPLE";
    }
}

/* What any use of MPI needs, apart from the world's own communicators. */
static struct error *start_library(void)
{
    struct error *error = boot_join();
    if (error)
        return error;
    datatype_setup();
    error = msg_setup();
    if (error)
        return error;
    errhandler_setup();
    group_setup();
    keyval_setup();
    pt2pt_setup();
    return NULL;
}

static void stop_library(void)
{
    msg_teardown();
    boot_leave();
}

static void describe_job(struct info *info)
{
    char size[16];
    snprintf(size, sizeof size, "%d", job.size);
    info_put(info, "maxprocs", size);
    info_put(info, "thread_level", thread_level_name(thread_level));
    info_put(info, "mpi_memory_alloc_kinds", "mpi,system");
}

struct error *world_init_thread(int required, int *provided)
{
    if (world_state == WORLD_RUNNING)
        return error_cure(error_new(MPI_ERR_OTHER, "MPI is already initialized"),
                          "ask MPI_Initialized first");
    if (world_state == WORLD_FINALIZED)
        return error_new(MPI_ERR_OTHER, "MPI cannot be initialized again after MPI_Finalize");

    struct error *error = start_library();
    if (error)
        return error;
    comm_setup();
    thread_level = required;
    main_thread = pthread_self();
    describe_job(&info_env);
    if (required == MPI_THREAD_MULTIPLE)
        lock_switch_on();
    *provided = required;
    world_state = WORLD_RUNNING;
    return NULL;
}

struct error *world_init(void)
{
    int provided;
    return world_init_thread(MPI_THREAD_SINGLE, &provided);
}

/* Afterwards no rank needs anything more from this one. */
static struct error *await_all_ranks(void)
{
    if (job.board->survives) {
        bulletin_await_parting();
        return NULL;
    }
    struct coll *all =
        coll_new(&comm_world.object, CONTEXT_PARTING, job.rank, &comm_world.group->ranks, NULL);
    struct error *error = coll_barrier(all);
    coll_free(all);
    return error;
}

void world_at_finalize(struct finalizer *finalizer)
{
    list_append(&finalizers, &finalizer->link);
}

static void run_finalizers(void)
{
    while (!list_is_empty(&finalizers)) {
        struct finalizer *newest = CONTAINER_OF(finalizers.prev, struct finalizer, link);
        list_remove(&newest->link);
        newest->run();
    }
}

struct error *world_finalize(void)
{
    struct error *error = attributes_clear(&comm_self.object, &comm_self.attributes);
    if (!error)
        error = attributes_clear(&comm_world.object, &comm_world.attributes);
    if (error)
        return error;

    run_finalizers();
    pt2pt_finalize();
    error = await_all_ranks();
    comm_teardown();
    stop_library();
    world_state = WORLD_FINALIZED;
    return error;
}

void world_abort(int status)
{
    struct error *why = error_new(MPI_ERR_OTHER, "the program called MPI_Abort with code %d", status);
    error_cure(why, "look for the program's reason in what this rank printed last");
    boot_abort(status, error_cause(why, "app-abort"));
}

void world_initialized(bool *is_initialized)
{
    *is_initialized = world_state != WORLD_NOT_STARTED;
}

void world_finalized(bool *is_finalized)
{
    *is_finalized = world_state == WORLD_FINALIZED;
}

void world_query_thread(int *provided)
{
    *provided = thread_level;
}

void world_is_thread_main(bool *is_main)
{
    *is_main = pthread_equal(pthread_self(), main_thread);
}
