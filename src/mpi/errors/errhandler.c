#include "mpi/errors/errhandler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "mpi/comm/comm.h"
#include "mpi/errors/errcode.h"
#include "mpi/world/world.h"

/* The job's exit status after a fatal error. A class would differ between the ABIs. */
enum { FATAL_STATUS = 1 };

static struct errhandler errors_are_fatal, errors_abort, errors_return;
struct errhandler *const errhandler_default = &errors_are_fatal;

static bool self_was_given_handler;

void errhandler_setup(void)
{
    object_predefine(&errors_are_fatal.object, OBJECT_ERRHANDLER, HANDLE_ERRORS_ARE_FATAL);
    object_predefine(&errors_abort.object, OBJECT_ERRHANDLER, HANDLE_ERRORS_ABORT);
    object_predefine(&errors_return.object, OBJECT_ERRHANDLER, HANDLE_ERRORS_RETURN);
}

/* Since MPI-4, an error that belongs to no object is MPI_COMM_SELF's. Before, it was MPI_COMM_WORLD's, and
 * programs of that time set a handler only there. */
static struct comm *comm_of(struct object *owner)
{
    if (owner && owner->kind == OBJECT_COMM)
        return CONTAINER_OF(owner, struct comm, object);
    return self_was_given_handler ? &comm_self : &comm_world;
}

/* MPI_ERRORS_ABORT ends the whole job too, as MPI_Abort does. */
bool errhandler_is_fatal(const struct comm *comm)
{
    return !world_is_running() || comm->errhandler == &errors_are_fatal || comm->errhandler == &errors_abort;
}

static void call_program(struct comm *comm, int code)
{
    /* A copy, because the handler may replace and free itself. */
    struct errhandler_callback callback = comm->errhandler->callback;
    if (callback.invoke)
        callback.invoke(&callback, &comm->object, code);
}

int errhandler_raise(struct object *owner, struct error *error, const char *call)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ", in %s", call);
    struct comm *comm = comm_of(error->owner ? error->owner : owner);
    if (errhandler_is_fatal(comm))
        boot_abort(FATAL_STATUS, error);

    object_retain(&comm->object); /* the error may hold the last reference */
    int code = errcode_from_error(error);
    call_program(comm, code);
    object_release(&comm->object);
    return code;
}

void errhandler_call(struct comm *comm, int code)
{
    if (errhandler_is_fatal(comm)) {
        char text[MPI_MAX_ERROR_STRING];
        int length;
        errcode_string(code, text, &length);
        boot_abort(FATAL_STATUS,
                   error_new(code, "the program raised an error with MPI_Comm_call_errhandler: %s",
                             length > 0 ? text : "a code of its own"));
    }
    call_program(comm, code);
}

static void destroy(struct object *object)
{
    free(CONTAINER_OF(object, struct errhandler, object));
}

void errhandler_create(const struct errhandler_callback *callback, struct errhandler **handler)
{
    *handler = memory_alloc(sizeof **handler);
    object_init(&(*handler)->object, OBJECT_ERRHANDLER, destroy);
    (*handler)->callback = *callback;
}

void errhandler_set(struct comm *comm, struct errhandler *handler)
{
    object_retain(&handler->object);
    object_release(&comm->errhandler->object);
    comm->errhandler = handler;
    if (comm == &comm_self)
        self_was_given_handler = true;
}

void errhandler_get(struct comm *comm, struct errhandler **handler)
{
    object_retain(&comm->errhandler->object);
    *handler = comm->errhandler;
}

void errhandler_free(struct errhandler **handler)
{
    object_release(&(*handler)->object);
    *handler = NULL;
}
