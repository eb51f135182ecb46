#include "mpi/file/file.h"

#include <inttypes.h>
#include <string.h>

#include "coll/coll.h"
#include "mpi/errors/errhandler.h"
#include "mpi/file/collective.h"
#include "mpi/file/consensus.h"
#include "mpi/world/library.h"

struct file *file_null(void)
{
    static struct file null = {.object = {.kind = OBJECT_FILE, .references = 1}};
    if (!library_is_running())
        return NULL;
    if (!null.errhandler) {
        null.errhandler = object_find(HANDLE_ERRORS_RETURN, OBJECT_ERRHANDLER);
        object_retain(&null.errhandler->object);
    }
    return &null;
}

struct error *file_check_permission(const struct file *file, bool is_write)
{
    if (is_write && (file->mode & MPI_MODE_RDONLY))
        return error_new(MPI_ERR_READ_ONLY, "the file was opened with MPI_MODE_RDONLY");
    if (!is_write && (file->mode & MPI_MODE_WRONLY))
        return error_new(MPI_ERR_ACCESS, "the file was opened with MPI_MODE_WRONLY");
    return NULL;
}

struct error *file_check_random_access(const struct file *file)
{
    if (!(file->mode & MPI_MODE_SEQUENTIAL))
        return NULL;
    struct error *error =
        error_new(MPI_ERR_UNSUPPORTED_OPERATION, "the file was opened with MPI_MODE_SEQUENTIAL");
    return error_cure(error, "read and write it at the shared pointer, or open it without that mode");
}

struct error *file_check_no_split(const struct file *file)
{
    return file->split ? error_new(MPI_ERR_IO, "a split collective has begun on the file and not ended")
                       : NULL;
}

/* The first rank makes the change, after all members' earlier accesses and before their later ones. */
static struct error *change_size(struct file *file, int64_t size,
                                 struct error *(*change)(struct disk *disk, int64_t size))
{
    file_await_accesses(file);
    struct error *error = file_check_permission(file, true) ?: file_check_random_access(file);
    if (!error && size < 0)
        error = error_new(MPI_ERR_ARG, "the size is %" PRId64 ", which is negative", size);
    error = consensus_on_value(file->comm, error, size, "the size");
    if (error)
        return error;
    return consensus_reach(file->comm, file_is_leader(file) ? change(&file->disk, size) : NULL);
}

struct error *file_set_size(struct file *file, int64_t size)
{
    return change_size(file, size, disk_set_size);
}

struct error *file_preallocate(struct file *file, int64_t size)
{
    return change_size(file, size, disk_reserve);
}

struct error *file_get_size(struct file *file, int64_t *size)
{
    return disk_get_size(&file->disk, size);
}

struct error *file_sync(struct file *file)
{
    file_await_accesses(file);
    return consensus_reach(file->comm, disk_sync(&file->disk));
}

void file_get_group(struct file *file, struct group **group)
{
    comm_get_group(file->comm, group);
}

void file_get_mode(struct file *file, int *mode)
{
    *mode = file->mode;
}

struct error *file_set_info(struct file *file, struct info *info)
{
    file_await_accesses(file);
    struct file_hints hints = file->hints;
    file_hints_read(&hints, info, comm_size(file->comm));
    hints.permissions = file->hints.permissions; /* they only count when a file is made */
    struct buffer data = buffer_of_bytes(&hints, sizeof hints);
    struct error *error = coll_bcast(file->comm->coll, &data, 0);
    if (!error)
        file->hints = hints;
    return error;
}

void file_get_info(struct file *file, struct info **info)
{
    info_create(info);
    if (strlen(file->disk.path) < MPI_MAX_INFO_VAL)
        info_put(*info, "filename", file->disk.path);
    file_hints_write(&file->hints, *info);
}

struct error *file_set_atomicity(struct file *file, bool is_atomic)
{
    file_await_accesses(file);
    struct error *error = consensus_on_value(file->comm, NULL, is_atomic, "the flag");
    if (!error)
        file->is_atomic = is_atomic;
    return error;
}

void file_get_atomicity(struct file *file, bool *is_atomic)
{
    *is_atomic = file->is_atomic;
}
