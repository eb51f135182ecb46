/* Opening, closing and deleting. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/comm/context.h"
#include "mpi/errors/errhandler.h"
#include "mpi/file/arbiter.h"
#include "mpi/file/collective.h"
#include "mpi/file/consensus.h"
#include "mpi/file/file.h"
#include "mpi/recovery/recovery.h"

static struct error *check_mode(int mode)
{
    if (mode < 0)
        return error_new(MPI_ERR_AMODE, "the mode has bits that are no MPI_MODE_ constant for files");
    if (__builtin_popcount(mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR)) != 1)
        return error_new(MPI_ERR_AMODE,
                         "the mode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if ((mode & MPI_MODE_RDONLY) && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)))
        return error_new(MPI_ERR_AMODE,
                         "MPI_MODE_RDONLY goes with neither MPI_MODE_CREATE nor MPI_MODE_EXCL");
    if ((mode & MPI_MODE_RDWR) && (mode & MPI_MODE_SEQUENTIAL))
        return error_new(MPI_ERR_AMODE, "MPI_MODE_RDWR does not go with MPI_MODE_SEQUENTIAL");
    return NULL;
}

static void destroy(struct object *object)
{
    struct file *file = CONTAINER_OF(object, struct file, object);
    object_release(&file->errhandler->object);
    free(file->disk.path);
    free(file);
}

/* Reports of waits call the communicator by the file's name. Nobody can revoke it, which a fatal handler
 * tells the search for deadlocks; its errors are only ever raised on the file. */
static struct comm *make_own_comm(struct comm *parent, uint64_t context, const char *path)
{
    struct comm *comm = comm_new(parent, group_share(parent->group), NULL);
    error_free(errhandler_set(comm, errhandler_default));
    char name[MPI_MAX_OBJECT_NAME];
    snprintf(name, sizeof name, "file %s", basename(path));
    comm_set_name(comm, name);
    comm_open(comm, context);
    return comm;
}

static struct file *make(struct comm *parent, uint64_t context, const char *path, int mode)
{
    struct file *file = memory_alloc(sizeof *file);
    *file = (struct file){
        .errhandler = file_null()->errhandler,
        .comm = make_own_comm(parent, context, path),
        .disk = {.fd = -1, .path = memory_string(path)},
        .mode = mode,
        .view = file_view_whole(),
    };
    object_init(&file->object, OBJECT_FILE, destroy);
    object_retain(&file->errhandler->object);
    list_init(&file->collectives);
    /* An intracommunicator has no other use for this channel. */
    file->parcel_team = context_side_channel(file->comm, CHANNEL_BETWEEN_GROUPS);
    return file;
}

/* Leaves what a request or an error may still refer to. */
static void dismantle(struct file *file)
{
    if (file->arbiter)
        arbiter_leave(file->arbiter, file->comm->fate.failed.size == 0);
    error_free(disk_close(&file->disk));
    file_view_release(&file->view);
    team_discard_messages(&file->parcel_team);
    object_release(&file->comm->object);
    object_unpublish(&file->object);
    object_release(&file->object);
}

static bool is_first_member_on_node(const struct comm *comm)
{
    for (int i = 0; i < job.local_rank; i++)
        if (ranks_find(&comm->group->ranks, ranks_at(&job.neighbours, i)) >= 0)
            return false;
    return true;
}

static struct error *agree_on_terms(struct file *file, struct info *info)
{
    struct summary summary = {
        .first = file->mode, .end = file->mode, .members = is_first_member_on_node(file->comm)};
    struct error *error = consensus_sum(file->comm, check_mode(file->mode), &summary);
    if (error)
        return error;
    if (summary.first != summary.end)
        return error_new(MPI_ERR_NOT_SAME, "the ranks differ in the mode, which must be the same for all");
    file->node_count = (int)summary.members;
    file->hints = file_hints_default(comm_size(file->comm), file->node_count);
    file_hints_read(&file->hints, info, comm_size(file->comm));
    return NULL;
}

/* Libraries such as PnetCDF open one file again at each rank, on MPI_COMM_SELF. */
static bool may_be_open_on_other_nodes(const struct file *file)
{
    return file->node_count > 1 || (job.neighbours.size < job.size && !(file->mode & MPI_MODE_UNIQUE_OPEN));
}

static struct error *open_descriptor(struct file *file)
{
    int flags = O_RDWR;
    if (!(file->mode & MPI_MODE_RDWR))
        flags = file->mode & MPI_MODE_RDONLY ? O_RDONLY : O_WRONLY;
    if (file_is_leader(file) && (file->mode & MPI_MODE_CREATE))
        flags |= file->mode & MPI_MODE_EXCL ? O_CREAT | O_EXCL : O_CREAT;
    struct error *error = disk_open(&file->disk, flags, (int)file->hints.permissions);
    if (error && error->code == MPI_ERR_NO_SUCH_FILE && !file_is_leader(file))
        error_cure(error, "the first rank has found it: use one name, on a file system that all nodes share");
    if (!error && may_be_open_on_other_nodes(file) && !(file->mode & MPI_MODE_RDONLY))
        error = disk_share_between_nodes(&file->disk);
    return error;
}

/* The program may be in another folder by the time that it closes the file. */
static struct error *make_path_absolute(struct disk *disk)
{
    if (disk->path[0] == '/')
        return NULL;
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_os(MPI_ERR_BAD_FILE, errno, "cannot find the working directory");
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, disk->path) < 0)
        memory_required(NULL);
    free(folder);
    free(disk->path);
    disk->path = path;
    return NULL;
}

/* What the first rank tells the others. */
struct charter {
    struct file_hints hints;
    uint64_t arbiter_place;
    int64_t pointer;
};

static struct error *open_first(struct file *file, struct charter *charter)
{
    charter->hints = file->hints;
    struct error *error = arbiter_found(file->comm, &charter->arbiter_place, &file->arbiter);
    if (!error)
        error = open_descriptor(file);
    if (!error && (file->mode & MPI_MODE_DELETE_ON_CLOSE))
        error = make_path_absolute(&file->disk);
    if (error || !(file->mode & MPI_MODE_APPEND))
        return error;
    int64_t before = 0;
    error = disk_get_size(&file->disk, &charter->pointer);
    return error ?: arbiter_set_pointer(file->arbiter, charter->pointer, &before);
}

/* Only the first rank may create the file, so that MPI_MODE_EXCL has one winner. */
static struct error *open_everywhere(struct file *file)
{
    struct charter charter = {0};
    struct error *error =
        consensus_reach(file->comm, file_is_leader(file) ? open_first(file, &charter) : NULL);
    struct buffer data = buffer_of_bytes(&charter, sizeof charter);
    if (!error)
        error = coll_bcast(file->comm->coll, &data, 0);
    if (error)
        return error;
    file->hints = charter.hints;
    file->pointer = charter.pointer;
    if (!file_is_leader(file)) {
        file->arbiter = arbiter_join(file->comm, charter.arbiter_place);
        error = open_descriptor(file);
    }
    return consensus_reach(file->comm, error);
}

struct error *file_open(struct comm *comm, const char *name, int mode, struct info *info,
                        struct file **opened)
{
    uint64_t context = 0;
    struct error *error = comm_check_intra(comm) ?: context_agree(comm, &context);
    if (error)
        return error;
    struct file *file = make(comm, context, disk_path_in(name), mode);
    error = agree_on_terms(file, info) ?: open_everywhere(file);
    if (error)
        dismantle(file);
    else
        *opened = file;
    return error;
}

struct error *file_close(struct file **closed)
{
    struct file *file = *closed;
    file_await_accesses(file);
    struct error *error = file_check_no_split(file);
    if (file->split)
        request_free(file->split);
    error = consensus_reach(file->comm, error_first(error, disk_close(&file->disk)));
    /* After a death the consensus waits for nobody, but a survivor may still need the first rank's steward.
     */
    if (recovery_may_outlive_members(file->comm))
        error_free(recovery_agree(file->comm, &(int){0}, NULL));
    if (file->mode & MPI_MODE_DELETE_ON_CLOSE) {
        struct error *deletion = file_is_leader(file) ? disk_delete(file->disk.path) : NULL;
        error = error_first(error, consensus_reach(file->comm, deletion));
    }
    if (error)
        error_blame(error, &file->object);
    dismantle(file);
    *closed = NULL;
    return error;
}

struct error *file_delete(const char *name, struct info *info)
{
    (void)info; /* no hint bears on it */
    return disk_delete(disk_path_in(name));
}
