/* All processes of a job store numbers alike, so the communicator changes nothing here. */
#include "mpi/datatype/pack.h"

#include <inttypes.h>
#include <strings.h>

#include "datatype/external32.h"

static struct error *total_size(int64_t count, int64_t each, int64_t *size)
{
    if (!__builtin_mul_overflow(count, each, size))
        return NULL;
    struct error *error = error_new(
        MPI_ERR_COUNT, "%" PRId64 " elements of %" PRId64 " bytes are beyond 2^63 - 1 bytes", count, each);
    return error_cause(error, "count-overflow");
}

static struct error *check_room(const void *packed, int64_t size, int64_t position, int64_t bytes)
{
    if (position < 0 || position > size)
        return error_new(MPI_ERR_ARG,
                         "position %" PRId64 " is outside the packed buffer of %" PRId64 " bytes", position,
                         size);
    if (bytes > size - position)
        return error_new(MPI_ERR_TRUNCATE,
                         "the data takes %" PRId64 " bytes, but the packed buffer of %" PRId64
                         " has only %" PRId64 " after position %" PRId64,
                         bytes, size, size - position, position);
    if (!packed && bytes > 0)
        return error_new(MPI_ERR_ARG, "the packed buffer is a null pointer");
    return NULL;
}

struct error *pack_into(const struct buffer *data, void *packed, int64_t size, int64_t *position,
                        struct comm *comm)
{
    (void)comm;
    int64_t bytes = buffer_bytes(data);
    struct error *error = check_room(packed, size, *position, bytes);
    if (error || bytes == 0)
        return error;
    buffer_pack(data, 0, (char *)packed + *position, bytes);
    *position += bytes;
    return NULL;
}

struct error *pack_from(const void *packed, int64_t size, int64_t *position, const struct buffer *data,
                        struct comm *comm)
{
    (void)comm;
    int64_t bytes = buffer_bytes(data);
    struct error *error = check_room(packed, size, *position, bytes);
    if (error || bytes == 0)
        return error;
    buffer_unpack(data, 0, (const char *)packed + *position, bytes);
    *position += bytes;
    return NULL;
}

struct error *pack_size(int64_t count, const struct datatype *type, struct comm *comm, int64_t *size)
{
    (void)comm;
    return total_size(count, type->size, size);
}

struct error *pack_external_size(const char *representation, int64_t count, const struct datatype *type,
                                 int64_t *size)
{
    if (strcasecmp(representation, "external32") != 0)
        return error_new(MPI_ERR_UNSUPPORTED_DATAREP, "the representation is \"%.64s\", not \"external32\"",
                         representation);
    return total_size(count, type->external_size, size);
}

struct error *pack_external_into(const char *representation, const struct buffer *data, void *packed,
                                 int64_t size, int64_t *position)
{
    int64_t bytes = 0;
    struct error *error = pack_external_size(representation, data->count, data->type, &bytes);
    if (!error)
        error = check_room(packed, size, *position, bytes);
    if (!error && bytes > 0)
        error = external32_pack(data, (char *)packed + *position);
    if (!error)
        *position += bytes;
    return error;
}

struct error *pack_external_from(const char *representation, const void *packed, int64_t size,
                                 int64_t *position, const struct buffer *data)
{
    int64_t bytes = 0;
    struct error *error = pack_external_size(representation, data->count, data->type, &bytes);
    if (!error)
        error = check_room(packed, size, *position, bytes);
    if (error || bytes == 0)
        return error;
    external32_unpack(data, (const char *)packed + *position);
    *position += bytes;
    return NULL;
}
