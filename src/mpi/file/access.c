#include "mpi/file/access.h"

#include "coll/call.h"
#include "datatype/predefined.h"
#include "mpi/file/arbiter.h"
#include "mpi/file/background.h"
#include "mpi/file/collective.h"
#include "mpi/file/consensus.h"

/* The first rank moves the shared pointer past all the members' data, and each finds its own place by a sum
 * over the ranks before it. */
static struct error *place_in_order(struct file_transfer *transfer, struct error *error)
{
    struct file *file = transfer->file;
    file_await_accesses(file);
    int64_t etypes = error ? 0 : transfer_etypes(transfer);
    struct summary all = {.bytes = etypes};
    error = consensus_sum(file->comm, error, &all);
    int64_t start = 0;
    if (!error && file_is_leader(file))
        error = arbiter_advance_pointer(file->arbiter, all.bytes, &start);
    if (error)
        return error;

    int64_t own = start + etypes;
    int64_t own_end = 0;
    struct reduction sum = {&own, &own_end, 1, predefined_type(HANDLE_INT64_T),
                            object_find(HANDLE_SUM, OBJECT_OP)};
    error = coll_call(file->comm->coll, &(struct call){.kind = CALL_SCAN, .reduction = &sum}, NULL);
    return error ?: transfer_place(transfer, own_end - etypes);
}

static struct error *place_at_shared_pointer(struct file_transfer *transfer)
{
    if (transfer->bytes == 0)
        return NULL;
    int64_t offset = 0;
    struct error *error =
        arbiter_advance_pointer(transfer->file->arbiter, transfer_etypes(transfer), &offset);
    return error ?: transfer_place(transfer, offset);
}

static struct error *place_at_own_pointer(struct file_transfer *transfer)
{
    struct error *error = transfer_place(transfer, transfer->file->pointer);
    if (!error)
        transfer->file->pointer += transfer_etypes(transfer);
    return error;
}

/* Begins the transfer and finds its place. A pointer moves by what was asked for, as the standard says, even
 * if the file ends before. */
static struct error *prepare(struct file_transfer *transfer, struct file *file, int64_t offset,
                             const struct buffer *data, int how)
{
    struct error *error = transfer_begin(transfer, file, data, how & FILE_WRITE);
    if ((how & FILE_SHARED) && (how & FILE_ALL))
        return place_in_order(transfer, error);
    if (how & FILE_SHARED)
        return error ?: place_at_shared_pointer(transfer);
    if (!error)
        error = file_check_random_access(file);
    if (error)
        return error;
    return how & FILE_AT ? transfer_place(transfer, offset) : place_at_own_pointer(transfer);
}

struct error *file_access_at(struct file *file, int64_t offset, const struct buffer *data,
                             struct status *status, int how)
{
    struct file_transfer transfer;
    struct error *error = prepare(&transfer, file, offset, data, how);
    if (how & FILE_ALL)
        return request_finish(file_collective_start(&transfer, error), status);
    return transfer_end(&transfer, error ?: transfer_move_alone(&transfer), status);
}

struct error *file_access(struct file *file, const struct buffer *data, struct status *status, int how)
{
    return file_access_at(file, 0, data, status, how);
}

struct error *file_start_at(struct file *file, int64_t offset, const struct buffer *data,
                            struct request **request, int how)
{
    struct file_transfer transfer;
    struct error *error = prepare(&transfer, file, offset, data, how);
    if (!error)
        file_background_hire(&transfer);
    if (how & FILE_ALL)
        *request = file_collective_start(&transfer, error);
    else if (!error)
        *request = file_background_start(&transfer);
    else
        return transfer_end(&transfer, error, NULL);
    return NULL;
}

struct error *file_start(struct file *file, const struct buffer *data, struct request **request, int how)
{
    return file_start_at(file, 0, data, request, how);
}

struct error *file_begin_at(struct file *file, int64_t offset, const struct buffer *data, int how)
{
    struct error *error = file_check_no_split(file);
    if (error)
        return error;
    file->split_access = how;
    return file_start_at(file, offset, data, &file->split, how);
}

struct error *file_begin(struct file *file, const struct buffer *data, int how)
{
    return file_begin_at(file, 0, data, how);
}

struct error *file_end(struct file *file, struct status *status, int how)
{
    struct request *request = file->split;
    if (!request)
        return error_new(MPI_ERR_IO, "no split collective has begun on the file");
    if (file->split_access != how)
        return error_new(MPI_ERR_IO, "the split collective that has begun on the file is of another kind");
    file->split = NULL;
    return request_finish(request, status);
}
