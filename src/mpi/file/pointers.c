/* Setting a view, and the two pointers that count in it. */
#include <inttypes.h>
#include <string.h>

#include "coll/coll.h"
#include "mpi/datatype/description.h"
#include "mpi/file/arbiter.h"
#include "mpi/file/collective.h"
#include "mpi/file/consensus.h"
#include "mpi/file/file.h"

static struct error *check_displacement(const struct file *file, int64_t displacement, bool is_current)
{
    if (is_current && !(file->mode & MPI_MODE_SEQUENTIAL))
        return error_new(MPI_ERR_ARG, "MPI_DISPLACEMENT_CURRENT is only for a file with MPI_MODE_SEQUENTIAL");
    if (!is_current && (displacement < 0 || displacement > FILE_BYTES_LIMIT))
        return error_new(MPI_ERR_ARG, "the displacement is %" PRId64 ", and not from 0 to 2^61",
                         displacement);
    return NULL;
}

/* Once all members are in the call. None leaves it before the pointer is 0. */
static struct error *rewind_shared_pointer(struct file *file, int64_t *before)
{
    struct error *error = file_is_leader(file) ? arbiter_set_pointer(file->arbiter, 0, before) : NULL;
    struct buffer data = buffer_of_bytes(before, sizeof *before);
    return error_first(error, coll_bcast(file->comm->coll, &data, 0));
}

struct error *file_set_view(struct file *file, int64_t displacement, bool is_current, struct datatype *etype,
                            struct datatype *filetype, const char *datarep_name, struct info *info)
{
    file_await_accesses(file);
    const struct datarep *datarep = NULL;
    struct file_view view = {0};
    struct error *error = check_displacement(file, displacement, is_current);
    if (!error)
        error = datarep_find(datarep_name, &datarep);
    if (!error)
        error = file_view_make(&view, etype, filetype, datarep, !(file->mode & MPI_MODE_RDONLY));
    error = consensus_reach(file->comm, error);

    int64_t shared_pointer = 0;
    if (!error)
        error = rewind_shared_pointer(file, &shared_pointer);
    if (!error)
        error = file_set_info(file, info);
    if (!error && is_current)
        error = file_get_byte_offset(file, shared_pointer, &displacement);
    if (error) {
        file_view_release(&view);
        return error;
    }
    file_view_release(&file->view);
    file->view = view;
    file->view.displacement = displacement;
    file->pointer = 0;
    return NULL;
}

void file_get_view(struct file *file, int64_t *displacement, struct datatype **etype,
                   struct datatype **filetype, char *datarep)
{
    const struct file_view *view = &file->view;
    *displacement = view->displacement;
    *etype = type_lend(view->etype);
    *filetype = type_lend(view->filetype);
    memcpy(datarep, view->datarep->name, strlen(view->datarep->name) + 1);
}

struct error *file_get_type_extent(struct file *file, struct datatype *type, int64_t *extent)
{
    struct datatype *stored = NULL;
    struct error *error = datarep_stored_type(file->view.datarep, type, &stored);
    if (error)
        return error;
    *extent = stored->extent;
    object_release(&stored->object);
    return NULL;
}

struct error *file_get_byte_offset(struct file *file, int64_t offset, int64_t *byte)
{
    const struct file_view *view = &file->view;
    int64_t position = 0;
    struct error *error = file_view_locate(view, offset, 1, &position);
    if (!error)
        *byte = view->tile->size > 0 ? file_view_byte_at(view, position) : view->displacement;
    return error;
}

/* Moves `*pointer`, unless that fails. */
static struct error *seek(struct file *file, int64_t offset, int whence, int64_t *pointer)
{
    int64_t base = whence == MPI_SEEK_CUR ? *pointer : 0;
    if (whence == MPI_SEEK_END) {
        int64_t size = 0;
        struct error *error = file_get_size(file, &size);
        if (error)
            return error;
        base = file_view_end(&file->view, size);
    }
    if (offset < -base || offset > FILE_BYTES_LIMIT - base)
        return error_new(MPI_ERR_ARG, "moving by %" PRId64 " from offset %" PRId64 " would leave the view",
                         offset, base);
    *pointer = base + offset;
    return NULL;
}

struct error *file_seek(struct file *file, int64_t offset, int whence)
{
    return file_check_random_access(file) ?: seek(file, offset, whence, &file->pointer);
}

struct error *file_get_position(struct file *file, int64_t *offset)
{
    *offset = file->pointer;
    return file_check_random_access(file);
}

static struct error *seek_shared(struct file *file, int64_t offset, int whence)
{
    int64_t pointer = 0;
    struct error *error = file_get_position_shared(file, &pointer);
    if (!error)
        error = seek(file, offset, whence, &pointer);
    return error ?: arbiter_set_pointer(file->arbiter, pointer, &pointer);
}

struct error *file_seek_shared(struct file *file, int64_t offset, int whence)
{
    file_await_accesses(file);
    struct error *error =
        consensus_on_value(file->comm, file_check_random_access(file), offset, "the offset");
    if (!error)
        error = consensus_on_value(file->comm, NULL, whence, "whence");
    if (error)
        return error;
    return consensus_reach(file->comm, file_is_leader(file) ? seek_shared(file, offset, whence) : NULL);
}

struct error *file_get_position_shared(struct file *file, int64_t *offset)
{
    return arbiter_advance_pointer(file->arbiter, 0, offset);
}
