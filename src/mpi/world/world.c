#include "mpi/world/world.h"

#include <pthread.h>
#include <stdio.h>

#include "base/lock.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/attribute/attribute.h"
#include "mpi/comm/comm.h"
#include "mpi/dynamic/spawn.h"
#include "mpi/info/info.h"
#include "mpi/pt2pt/abandoned.h"
#include "mpi/pt2pt/buffered.h"
#include "mpi/session/session.h"
#include "msg/bulletin.h"
#include "msg/msg.h"
#include "msg/stall.h"

_Atomic enum world_state world_state;

static int thread_level;
static pthread_t main_thread;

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

static void describe_job(struct info *info)
{
    char size[16];
    snprintf(size, sizeof size, "%d", job.size);
    info_put(info, "maxprocs", size);
    info_put(info, "thread_level", thread_level_name(thread_level));
}

struct error *world_init_thread(int required, int *provided)
{
    if (world_state == WORLD_RUNNING)
        return error_cure(error_new(MPI_ERR_OTHER, "MPI is already initialized"),
                          "ask MPI_Initialized first");
    if (world_state == WORLD_FINALIZED)
        return error_new(MPI_ERR_OTHER, "MPI cannot be initialized again after MPI_Finalize");

    struct error *error = library_enter();
    if (error)
        return error;
    comm_show_predefined(true);
    error = spawn_meet_parents();
    if (error)
        return error;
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

struct error *world_absence(void)
{
    const char *when = world_state == WORLD_FINALIZED ? "after MPI_Finalize" : "before MPI_Init";
    if (world_state == WORLD_NOT_STARTED && session_was_ever_opened() && !library_is_running())
        when = "after the last MPI_Session_finalize";
    struct error *error = error_new(MPI_ERR_OTHER, "MPI was called %s", when);
    error_cure(error,
               "keep MPI calls between MPI_Init and MPI_Finalize, also in constructors and destructors");
    return error_cause(error, "mpi-call-outside-init");
}

struct error *world_finalize(void)
{
    if (!world_is_running())
        return world_absence();
    if (library_is_in_forked_child()) {
        world_state = WORLD_FINALIZED;
        return NULL;
    }
    struct error *error = attributes_clear(&comm_self.object, &comm_self.attributes);
    if (!error)
        error = attributes_clear(&comm_world.object, &comm_world.attributes);
    if (error)
        return error;

    buffered_drop(&comm_self.attachment);
    buffered_drop(&comm_world.attachment);
    if (library_users == 1)
        library_wind_down();
    abandoned_await_under_way(); /* the sends, while their receivers are sure to answer */
    msg_set_parting(true);
    error = await_all_ranks();
    abandoned_await_under_way(); /* the receives that those have matched */
    msg_set_parting(false);

    comm_show_predefined(false);
    library_leave();
    /* A program that has used a session may well open another, for which the launcher is still needed. */
    if (session_was_ever_opened())
        stall_doubt_endings();
    else
        library_part();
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
    *provided = world_is_running() ? thread_level : MPI_THREAD_MULTIPLE; /* which every session has */
}

void world_is_thread_main(bool *is_main)
{
    *is_main = pthread_equal(pthread_self(), main_thread);
}
