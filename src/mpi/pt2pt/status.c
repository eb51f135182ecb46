#include "mpi/pt2pt/status.h"

void status_get_count(const struct status *status, struct datatype *type, int64_t *count)
{
    if (type->size == 0)
        *count = status->bytes == 0 ? 0 : MPI_UNDEFINED;
    else
        *count = status->bytes % type->size == 0 ? status->bytes / type->size : MPI_UNDEFINED;
}

void status_get_elements(const struct status *status, struct datatype *type, int64_t *count)
{
    int64_t elements = datatype_elements_in(type, status->bytes);
    *count = elements < 0 ? MPI_UNDEFINED : elements;
}

struct error *status_set_elements(struct status *status, struct datatype *type, int64_t count)
{
    int64_t bytes = datatype_bytes_of(type, count);
    if (bytes < 0)
        return error_new(MPI_ERR_COUNT, "%lld elements are more bytes than a status can count",
                         (long long)count);
    status->bytes = bytes;
    return NULL;
}

void status_get_cancelled(const struct status *status, bool *is_cancelled)
{
    *is_cancelled = status->is_cancelled;
}

void status_set_cancelled(struct status *status, bool is_cancelled)
{
    status->is_cancelled = is_cancelled;
}
