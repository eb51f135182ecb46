#include "mpi/world/library.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/lock.h"
#include "boot/boot.h"
#include "mpi/attribute/keyval.h"
#include "mpi/comm/comm.h"
#include "mpi/info/info.h"
#include "mpi/pt2pt/buffered.h"
#include "mpi/pt2pt/pt2pt.h"
#include "msg/msg.h"
#include "transport/transports.h"

atomic_int library_users;

static enum { PHASE_NEW, PHASE_JOINED, PHASE_PARTED, PHASE_GONE } phase;
static struct list finalizers = {&finalizers, &finalizers};
static bool awaits_exit;

static struct error *start(void)
{
    struct error *error = boot_join();
    if (error)
        return error;
    datatype_setup();
    error = msg_setup();
    if (error)
        return error;
    group_setup();
    keyval_setup();
    pt2pt_setup();
    comm_setup();
    info_put_memory_kinds(&info_env);
    board_await_release(job.board);
    return NULL;
}

static struct error *wake(void)
{
    if (phase == PHASE_GONE)
        return error_new(MPI_ERR_OTHER, "MPI cannot be started again while the process exits");
    struct error *error = phase == PHASE_PARTED ? msg_rejoin() : NULL;
    if (!error)
        boot_resume();
    return error;
}

struct error *library_enter(void)
{
    if (library_users == 0) {
        struct error *error = phase == PHASE_NEW ? start() : wake();
        if (error)
            return error;
        phase = PHASE_JOINED;
    }
    library_users++;
    return NULL;
}

bool library_is_in_forked_child(void)
{
    return getpid() != job.slot->pid;
}

void library_part(void)
{
    msg_part();
    boot_leave();
    phase = PHASE_PARTED;
}

/* A rank that fails must not wait for the others, who may be waiting for it. */
static void take_down(int status, void *unused)
{
    (void)unused;
    awaits_exit = false;
    if (library_users > 0 || library_is_in_forked_child() || (phase == PHASE_JOINED && status != 0))
        return;
    lock_enter();
    if (phase == PHASE_JOINED) {
        boot_declare_finished(); /* so that a rank that waits for this one is found to be stuck */
        library_part();
    }
    comm_teardown();
    msg_teardown();
    phase = PHASE_GONE;
    lock_leave();
}

void library_leave(void)
{
    if (--library_users > 0)
        return;
    boot_rest(transports_span_network());
    /* Not before now, since the last user may leave in an exit handler of the program's. */
    if (!awaits_exit)
        awaits_exit = on_exit(take_down, NULL) == 0;
}

void world_at_finalize(struct finalizer *finalizer)
{
    list_append(&finalizers, &finalizer->link);
}

void library_wind_down(void)
{
    while (!list_is_empty(&finalizers)) {
        struct finalizer *newest = CONTAINER_OF(finalizers.prev, struct finalizer, link);
        list_remove(&newest->link);
        newest->run();
    }
    buffered_flush_all();
}
