#include "api/glue/errors.h"

#include "api/binding/handles.h"

static void invoke_on_comm(const struct errhandler_callback *callback, struct object *owner, int code)
{
    /* A request can outlive its communicator's handle, and must not bring it back. */
    MPI_Comm comm = (MPI_Comm)handle_out(OBJECT_COMM, owner->handle ? owner : NULL);
    int program_code = error_code_to_abi(code);
    ((MPI_Comm_errhandler_function *)callback->function)(&comm, &program_code);
}

struct errhandler_callback errors_comm_callback(MPI_Comm_errhandler_function *function)
{
    return (struct errhandler_callback){(void (*)(void))function, invoke_on_comm};
}
