#include "api/glue/errors.h"

#include "api/binding/handles.h"
#include "base/lock.h"

static int invoke(const struct errhandler_callback *callback, struct object *owner, int code)
{
    uintptr_t handle = handle_of_owner(callback->kind, owner);
    int program_code = error_code_to_abi(code);
    struct excursion excursion = lock_step_out();
    switch (callback->kind) {
    case OBJECT_WIN:
        ((MPI_Win_errhandler_function *)callback->function)(&(MPI_Win){(MPI_Win)handle}, &program_code);
        break;
    case OBJECT_FILE:
        ((MPI_File_errhandler_function *)callback->function)(&(MPI_File){(MPI_File)handle}, &program_code);
        code = error_code_from_abi(program_code); /* as in MPICH, it may declare the error dealt with */
        break;
    case OBJECT_SESSION:
        ((MPI_Session_errhandler_function *)callback->function)(&(MPI_Session){(MPI_Session)handle},
                                                                &program_code);
        break;
    default:
        ((MPI_Comm_errhandler_function *)callback->function)(&(MPI_Comm){(MPI_Comm)handle}, &program_code);
    }
    lock_step_in(excursion);
    return code;
}

struct errhandler_callback errors_callback(enum object_kind kind, void (*function)(void))
{
    return (struct errhandler_callback){.kind = kind, .function = function, .invoke = invoke};
}
