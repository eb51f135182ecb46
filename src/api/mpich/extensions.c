#include "api/mpich/extensions.h"

#include <stdio.h>

#include "base/lock.h"
#include "mpi/op/operations.h"
#include "msg/attendant.h"
#include "msg/progress.h"

static void invoke_op(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                      struct datatype *type)
{
    MPIX_User_function_x *function = (MPIX_User_function_x *)callback->function;
    function((void *)in, inout, count, (MPI_Datatype)handle_out(OBJECT_DATATYPE, type), callback->state);
}

void extension_create_op(MPIX_User_function_x *function, MPIX_Destructor_function *destructor,
                         bool is_commutative, void *state, struct op **op)
{
    struct op_callback callback = {(void (*)(void))function, invoke_op, INT64_MAX, state, destructor};
    op_create(callback, is_commutative, op);
}

static int invoke_handler(const struct errhandler_callback *callback, struct object *owner, int code)
{
    uintptr_t handle = handle_of_owner(callback->kind, owner);
    int given = error_code_to_abi(code);
    struct excursion excursion = lock_step_out();
    if (callback->kind == OBJECT_FILE)
        ((MPIX_File_errhandler_function_x *)callback->function)((MPI_File)handle, given, callback->state);
    else /* all other handles are ints */
        ((MPIX_Comm_errhandler_function_x *)callback->function)((int)handle, given, callback->state);
    lock_step_in(excursion);
    return code;
}

void extension_create_errhandler(void (*function)(void), MPIX_Destructor_function *destructor, void *state,
                                 struct errhandler **handler, enum object_kind kind)
{
    struct errhandler_callback callback = {kind, function, invoke_handler, state, destructor};
    errhandler_create(&callback, handler);
}

struct error *extension_set_hex(struct info *info, const char *key, const void *value, int bytes)
{
    char text[MPI_MAX_INFO_VAL] = "";
    if (bytes >= MPI_MAX_INFO_VAL / 2)
        return error_new(MPI_ERR_INFO_VALUE, "the value has %d bytes, and at most %d fit", bytes,
                         MPI_MAX_INFO_VAL / 2 - 1);
    for (ptrdiff_t i = 0; i < bytes; i++)
        snprintf(text + 2 * i, sizeof "ff", "%02X", ((const unsigned char *)value)[i]);
    return info_set(info, key, text);
}

bool extension_request_is_complete(MPI_Request request)
{
    lock_enter();
    const struct request *found = handle_find(OBJECT_REQUEST, (abi_handle)request);
    bool is_complete = !found || found->is_complete;
    lock_leave();
    return is_complete;
}

void extension_make_progress(void)
{
    progress_poll();
}

static int thread_starts;

struct error *extension_start_thread(void)
{
    struct error *error = attendant_hire();
    thread_starts += !error;
    return error;
}

struct error *extension_stop_thread(void)
{
    if (thread_starts == 0)
        return error_new(MPI_ERR_OTHER, "the program has started no progress thread");
    thread_starts--;
    attendant_dismiss();
    return NULL;
}

struct error *extension_unsupported(void)
{
    struct error *error =
        error_new(MPI_ERR_UNSUPPORTED_OPERATION, "Keel lacks this extension of another MPI");
    return error_cure(error, "build the program without it, or keep that MPI with `keel run --own-mpi`");
}
