#include "mpi/coll/faults.h"

#include <inttypes.h>

struct error *fault_in_place(const char *name)
{
    return error_new(MPI_ERR_BUFFER, "%s may not be MPI_IN_PLACE at this rank, or on this communicator",
                     name);
}

struct error *fault_null(const char *name, const struct buffer *buffer)
{
    return error_new(MPI_ERR_BUFFER, "%s is a null pointer, but should hold %" PRId64 " bytes", name,
                     buffer_bytes(buffer));
}

struct error *fault_same_memory(void)
{
    return error_cure(error_new(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory"),
                      "pass MPI_IN_PLACE to work in one buffer");
}

struct error *fault_too_long(void)
{
    return error_cause(error_new(MPI_ERR_COUNT, "the counts come to more than 2^63 bytes"), "count-overflow");
}
