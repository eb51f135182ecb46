#include "mpi/file/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "msg/attendant.h"

static struct error *measure(struct file_transfer *transfer)
{
    const struct file_view *view = &transfer->file->view;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(transfer->memory.count, transfer->stored_type->size, &bytes))
        return error_new(MPI_ERR_COUNT, "the data would take over 2^63 - 1 bytes in the file");
    if (bytes % view->etype_bytes != 0)
        return error_new(MPI_ERR_TYPE,
                         "the data takes %" PRId64 " bytes, which is no multiple of the etype's %" PRId64,
                         bytes, view->etype_bytes);
    if (bytes > 0 && view->tile->size == 0 && transfer->is_write)
        return error_new(MPI_ERR_IO, "the filetype holds no data, so %" PRId64 " bytes have nowhere to go",
                         bytes);
    transfer->bytes = view->tile->size > 0 ? bytes : 0;
    return NULL;
}

static struct error *convert(struct file_transfer *transfer)
{
    const struct datarep *datarep = transfer->file->view.datarep;
    if (!datarep_converts(datarep, transfer->is_write)) {
        if (transfer->bytes == buffer_bytes(&transfer->memory))
            return NULL;
        return error_new(MPI_ERR_CONVERSION,
                         "the data takes %" PRId64 " bytes in memory and %" PRId64
                         " in the file, but the data representation has no conversion function",
                         buffer_bytes(&transfer->memory), transfer->bytes);
    }
    struct error *error = memory_try(transfer->bytes, "converting a file's data", &transfer->converted);
    if (error)
        return error;
    transfer->data = buffer_of_bytes(transfer->converted, transfer->bytes);
    if (!transfer->is_write)
        return NULL;
    return datarep_encode(datarep, &transfer->memory, transfer->stored_type, transfer->converted);
}

struct error *transfer_begin(struct file_transfer *transfer, struct file *file, const struct buffer *memory,
                             bool is_write)
{
    *transfer =
        (struct file_transfer){.file = file, .is_write = is_write, .memory = *memory, .data = *memory};
    object_retain(&memory->type->object);
    struct error *error = file_check_permission(file, is_write);
    if (!error)
        error = datarep_stored_type(file->view.datarep, memory->type, &transfer->stored_type);
    if (!error)
        error = measure(transfer);
    if (!error && transfer->bytes > 0)
        error = convert(transfer);
    return error;
}

struct error *transfer_place(struct file_transfer *transfer, int64_t offset)
{
    return file_view_locate(&transfer->file->view, offset, transfer->bytes, &transfer->position);
}

/* At the end of a read, a function of the program's may convert the data. */
void transfer_defer(const struct file_transfer *transfer, struct task *task)
{
    if (!transfer->is_write && transfer->file->view.datarep->kind == DATAREP_REGISTERED)
        progress_defer_to_program(task);
    else
        progress_defer(task);
}

struct error *transfer_end(struct file_transfer *transfer, struct error *error, struct status *status)
{
    int64_t bytes = transfer->is_write ? buffer_bytes(&transfer->memory) : transfer->bytes_moved;
    if (!error && !transfer->is_write && transfer->converted)
        error = datarep_decode(transfer->file->view.datarep, &transfer->memory, transfer->stored_type,
                               transfer->converted, &bytes);
    if (status) {
        *status = STATUS_EMPTY;
        status->bytes = error ? 0 : bytes;
    }
    if (transfer->has_attendant)
        attendant_dismiss();
    free(transfer->converted);
    if (transfer->stored_type)
        object_release(&transfer->stored_type->object);
    object_release(&transfer->memory.type->object);
    return error;
}
