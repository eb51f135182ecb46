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

/* It returns too. MPICH's C++ bindings then see that it is set, and throw. */
static struct errhandler errors_throw;

struct errhandler *const errhandler_default = &errors_are_fatal;

struct errhandler errhandler_unset = {.object = {.kind = OBJECT_ERRHANDLER, .references = INT64_MAX / 2}};
bool errhandler_unset_defers;

/* MPI_Session_init takes one, and may be the first call. */
__attribute__((constructor)) static void predefine(void)
{
    object_predefine(&errors_are_fatal.object, OBJECT_ERRHANDLER, HANDLE_ERRORS_ARE_FATAL);
    object_predefine(&errors_abort.object, OBJECT_ERRHANDLER, HANDLE_ERRORS_ABORT);
    object_predefine(&errors_return.object, OBJECT_ERRHANDLER, HANDLE_ERRORS_RETURN);
    object_predefine(&errors_throw.object, OBJECT_ERRHANDLER, HANDLE_MPIR_ERRORS_THROW_EXCEPTIONS);
}

static bool handles_own_errors(const struct object *owner)
{
    if (owner->kind != OBJECT_COMM && owner->kind != OBJECT_WIN)
        return owner->kind == OBJECT_FILE || owner->kind == OBJECT_SESSION;
    bool is_unset = ((const struct guarded *)owner)->errhandler == &errhandler_unset;
    return !(is_unset && errhandler_unset_defers) || object_is_predefined(owner);
}

/* Since MPI-4, an error that belongs to no object is MPI_COMM_SELF's. Before, it was MPI_COMM_WORLD's, and
 * programs of that time set a handler only there. */
static struct guarded *guard_of(const struct object *owner)
{
    if (!owner || !handles_own_errors(owner))
        owner = comm_self.errhandler == &errhandler_unset ? &comm_world.object : &comm_self.object;
    return CONTAINER_OF(owner, struct guarded, object);
}

/* MPI_ERRORS_ABORT ends the whole job too, as MPI_Abort does. */
bool errhandler_is_fatal(const void *owner)
{
    const struct guarded *guard = guard_of(owner);
    bool is_of_world = &guard->object == &comm_world.object || &guard->object == &comm_self.object;
    if (is_of_world && !world_is_running())
        return true;
    const struct errhandler *handler = guard->errhandler;
    return handler == &errhandler_unset || handler == &errors_are_fatal || handler == &errors_abort;
}

struct object *errhandler_stand_in(enum object_kind kind, struct errhandler *handler)
{
    static _Thread_local struct guarded stand_in;
    if (!handler || (handler->callback.invoke && handler->callback.kind != kind))
        return NULL;
    stand_in.object.kind = kind;
    stand_in.object.references = INT64_MAX / 2;
    stand_in.errhandler = handler;
    return &stand_in.object;
}

static int call_program(struct guarded *guard, int code)
{
    /* A copy, because the handler may replace and free itself. */
    struct errhandler_callback callback = guard->errhandler->callback;
    return callback.invoke ? callback.invoke(&callback, &guard->object, code) : code;
}

int errhandler_raise(struct object *owner, struct error *error, const char *call)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ", in %s", call);
    struct guarded *guard = guard_of(error->owner ? error->owner : owner);
    if (errhandler_is_fatal(guard))
        boot_abort(FATAL_STATUS, error);

    object_retain(&guard->object); /* the error may hold the last reference */
    int code = errcode_from_error(error);
    code = call_program(guard, code);
    object_release(&guard->object);
    return code;
}

void errhandler_call(void *owner, int code)
{
    if (errhandler_is_fatal(owner)) {
        char text[MPI_MAX_ERROR_STRING];
        int length;
        errcode_string(code, text, &length);
        boot_abort(FATAL_STATUS,
                   error_new(code,
                             "the program raised an error with MPI_Comm_call_errhandler or its like: %s",
                             length > 0 ? text : "a code of its own"));
    }
    call_program(guard_of(owner), code);
}

static void destroy(struct object *object)
{
    struct errhandler *handler = CONTAINER_OF(object, struct errhandler, object);
    if (handler->callback.release_state)
        handler->callback.release_state(handler->callback.state);
    free(handler);
}

void errhandler_create(const struct errhandler_callback *callback, struct errhandler **handler)
{
    *handler = memory_alloc(sizeof **handler);
    object_init(&(*handler)->object, OBJECT_ERRHANDLER, destroy);
    (*handler)->callback = *callback;
    (*handler)->loans = 1;
}

struct error *errhandler_check(const struct errhandler *handler, enum object_kind kind)
{
    if (handler->callback.invoke && handler->callback.kind != kind)
        return error_new(MPI_ERR_ARG, "the error handler was made for another kind of object");
    return NULL;
}

struct error *errhandler_set(void *owner, struct errhandler *handler)
{
    struct guarded *guard = owner;
    enum object_kind kind = guard->object.kind == OBJECT_FAILED_COMM ? OBJECT_COMM : guard->object.kind;
    struct error *error = errhandler_check(handler, kind);
    if (error)
        return error;
    object_retain(&handler->object);
    object_release(&guard->errhandler->object);
    guard->errhandler = handler;
    return NULL;
}

void errhandler_get(void *owner, struct errhandler **handler)
{
    *handler = ((struct guarded *)owner)->errhandler;
    if (*handler == &errhandler_unset)
        *handler = &errors_are_fatal;
    object_retain(&(*handler)->object);
    (*handler)->loans++;
}

struct error *errhandler_free(struct errhandler **handler)
{
    if ((*handler)->loans <= 0 && !object_is_predefined(&(*handler)->object))
        return error_new(MPI_ERR_ARG, "the error handler has been freed already");
    (*handler)->loans--;
    object_release(&(*handler)->object);
    *handler = NULL;
    return NULL;
}
