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

static COLD struct error *fault_listed_type(const struct datatype *type, int position, const char *name)
{
    return error_new(MPI_ERR_TYPE, "the datatype for block %d of %s is %s", position, name,
                     type ? "not committed" : "MPI_DATATYPE_NULL");
}

static struct error *check_block(const struct blocks *blocks, int position, const char *name)
{
    const struct datatype *type = blocks->types ? blocks->types[position] : blocks->first.type;
    if (!type || !type->is_committed)
        return fault_listed_type(type, position, name);
    struct buffer block = blocks_at(blocks, position);
    int64_t bytes = 0;
    if (__builtin_mul_overflow(block.count, type->size, &bytes))
        return fault_too_long();
    return fault_is_null(&block) ? fault_null(name, &block) : NULL;
}

struct error *fault_in_irregular_blocks(const struct blocks *blocks, int size, const char *name)
{
    if (blocks_are_in_place(blocks))
        return fault_in_place(name);
    struct error *error = NULL;
    for (int position = 0; position < size && !error; position++)
        if (blocks->counts[position] > 0)
            error = check_block(blocks, position, name);
    return error;
}
