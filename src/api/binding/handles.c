#include "api/binding/handles.h"

static const struct {
    int class;
    const char *noun, *null_name;
} kinds[] = {
    [OBJECT_COMM] = {MPI_ERR_COMM, "communicator", "MPI_COMM_NULL"},
    [OBJECT_GROUP] = {MPI_ERR_GROUP, "group", "MPI_GROUP_NULL"},
    [OBJECT_DATATYPE] = {MPI_ERR_TYPE, "datatype", "MPI_DATATYPE_NULL"},
    [OBJECT_OP] = {MPI_ERR_OP, "operation", "MPI_OP_NULL"},
    [OBJECT_INFO] = {MPI_ERR_INFO, "info object", "MPI_INFO_NULL"},
    [OBJECT_ERRHANDLER] = {MPI_ERR_ERRHANDLER, "error handler", "MPI_ERRHANDLER_NULL"},
    [OBJECT_KEYVAL] = {MPI_ERR_KEYVAL, "attribute key", "MPI_KEYVAL_INVALID"},
    [OBJECT_REQUEST] = {MPI_ERR_REQUEST, "request", "MPI_REQUEST_NULL"},
    [OBJECT_MESSAGE] = {MPI_ERR_REQUEST, "message", "MPI_MESSAGE_NULL"},
    [OBJECT_WIN] = {MPI_ERR_WIN, "window", "MPI_WIN_NULL"},
    [OBJECT_FILE] = {MPI_ERR_FILE, "file", "MPI_FILE_NULL"},
    [OBJECT_SESSION] = {MPI_ERR_SESSION, "session", "MPI_SESSION_NULL"},
};

struct error *handle_error(enum object_kind kind, abi_handle handle, const char *name)
{
    if (handle == abi_null_handle(kind))
        return error_new(kinds[kind].class, "%s is %s", name, kinds[kind].null_name);
    if (kind == OBJECT_COMM && (handle == (abi_handle)ABI_COMM_WORLD || handle == (abi_handle)ABI_COMM_SELF))
        return error_new(MPI_ERR_COMM, "%s is predefined, and exists only between MPI_Init and MPI_Finalize",
                         name);
    struct error *error = error_new(kinds[kind].class, "%s (%#llx) is no %s", name,
                                    (unsigned long long)handle, kinds[kind].noun);
    return error_cure(error, "check that it was set and has not been freed, and that all of the program was "
                             "compiled for the " ABI_NAME " ABI");
}
