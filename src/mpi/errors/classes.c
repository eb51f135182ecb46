#include "mpi/errors/classes.h"

#include "base/compiler.h"
#include "base/constants.h"

#define CLASS(name, words) name, #name ": " words

static const struct {
    int class;
    const char *text;
} classes[] = {
    {CLASS(MPI_SUCCESS, "no error")},
    {CLASS(MPI_ERR_BUFFER, "invalid buffer")},
    {CLASS(MPI_ERR_COUNT, "invalid count")},
    {CLASS(MPI_ERR_TYPE, "invalid datatype")},
    {CLASS(MPI_ERR_TAG, "invalid tag")},
    {CLASS(MPI_ERR_COMM, "invalid communicator")},
    {CLASS(MPI_ERR_RANK, "invalid rank")},
    {CLASS(MPI_ERR_REQUEST, "invalid request")},
    {CLASS(MPI_ERR_ROOT, "invalid root")},
    {CLASS(MPI_ERR_GROUP, "invalid group")},
    {CLASS(MPI_ERR_OP, "invalid reduction operation")},
    {CLASS(MPI_ERR_TOPOLOGY, "invalid topology")},
    {CLASS(MPI_ERR_DIMS, "invalid dimensions")},
    {CLASS(MPI_ERR_ARG, "invalid argument")},
    {CLASS(MPI_ERR_UNKNOWN, "unknown error")},
    {CLASS(MPI_ERR_TRUNCATE, "message truncated")},
    {CLASS(MPI_ERR_OTHER, "error of no other class")},
    {CLASS(MPI_ERR_INTERN, "fault inside the MPI library")},
    {CLASS(MPI_ERR_PENDING, "the request has neither finished nor failed")},
    {CLASS(MPI_ERR_IN_STATUS, "the statuses hold the error codes")},
    {CLASS(MPI_ERR_ACCESS, "access to the file refused")},
    {CLASS(MPI_ERR_AMODE, "invalid file access mode")},
    {CLASS(MPI_ERR_ASSERT, "invalid window assertion")},
    {CLASS(MPI_ERR_BAD_FILE, "invalid file name")},
    {CLASS(MPI_ERR_BASE, "invalid base address")},
    {CLASS(MPI_ERR_CONVERSION, "a data conversion function failed")},
    {CLASS(MPI_ERR_DISP, "invalid displacement")},
    {CLASS(MPI_ERR_DUP_DATAREP, "the data representation is already registered")},
    {CLASS(MPI_ERR_FILE_EXISTS, "the file already exists")},
    {CLASS(MPI_ERR_FILE_IN_USE, "the file is open elsewhere")},
    {CLASS(MPI_ERR_FILE, "invalid file handle")},
    {CLASS(MPI_ERR_INFO_KEY, "invalid info key")},
    {CLASS(MPI_ERR_INFO_NOKEY, "no such info key")},
    {CLASS(MPI_ERR_INFO_VALUE, "invalid info value")},
    {CLASS(MPI_ERR_INFO, "invalid info object")},
    {CLASS(MPI_ERR_IO, "input or output failed")},
    {CLASS(MPI_ERR_KEYVAL, "invalid attribute key")},
    {CLASS(MPI_ERR_LOCKTYPE, "invalid lock type")},
    {CLASS(MPI_ERR_NAME, "no such service name")},
    {CLASS(MPI_ERR_NO_MEM, "out of memory")},
    {CLASS(MPI_ERR_NOT_SAME, "the ranks disagree on a collective call")},
    {CLASS(MPI_ERR_NO_SPACE, "no space left for the file")},
    {CLASS(MPI_ERR_NO_SUCH_FILE, "no such file")},
    {CLASS(MPI_ERR_PORT, "invalid port name")},
    {CLASS(MPI_ERR_QUOTA, "disk quota exceeded")},
    {CLASS(MPI_ERR_READ_ONLY, "the file is read-only")},
    {CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached to the window")},
    {CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window")},
    {CLASS(MPI_ERR_RMA_RANGE, "access outside the window")},
    {CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared")},
    {CLASS(MPI_ERR_RMA_SYNC, "one-sided call in the wrong epoch")},
    {CLASS(MPI_ERR_SERVICE, "invalid service name")},
    {CLASS(MPI_ERR_SIZE, "invalid size")},
    {CLASS(MPI_ERR_SPAWN, "processes could not be spawned")},
    {CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation")},
    {CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation")},
    {CLASS(MPI_ERR_WIN, "invalid window")},
    {CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavour of window")},
    {CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted")},
    {CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value does not fit its argument")},
    {CLASS(MPI_ERR_SESSION, "invalid session")},
    {CLASS(MPI_ERR_ERRHANDLER, "invalid error handler")},
    {CLASS(MPI_ERR_ABI, "mismatch of binary interfaces")},
    {CLASS(MPIX_ERR_PROC_FAILED, "a process has failed")},
    {CLASS(MPIX_ERR_PROC_FAILED_PENDING, "a process that could have sent the message has failed")},
    {CLASS(MPIX_ERR_REVOKED, "the communicator is revoked")},
    {CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be initialised now")},
    {CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "not accessible now")},
    {CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not initialised")},
    {CLASS(MPI_T_ERR_NOT_SUPPORTED, "not supported by the tool interface")},
    {CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory")},
    {CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface")},
    {CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index")},
    {CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item of an enumeration")},
    {CLASS(MPI_T_ERR_INVALID_SESSION, "invalid tool session")},
    {CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid tool handle")},
    {CLASS(MPI_T_ERR_INVALID_NAME, "no such variable or category")},
    {CLASS(MPI_T_ERR_OUT_OF_HANDLES, "out of tool handles")},
    {CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "out of tool sessions")},
    {CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now")},
    {CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable cannot be set any more")},
    {CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset")},
    {CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped")},
    {CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset in one step")},
};

const char *classes_describe(int class)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (classes[i].class == class)
            return classes[i].text;
    }
    return NULL;
}
