/* file.h - an open file, and the calls on it that move no data. access.h has those that do.
 *
 * Owns:     a descriptor, the view, and a communicator of the file's own for the library's traffic.
 * Lifetime: MPI_File_close gives all those up, even if it fails. The rest stays while a request refers to it.
 * Failure:  a collective call fails at all members or at none (consensus.h), unless a member dies during it.
 */
#pragma once

#include "base/list.h"
#include "mpi/comm/comm.h"
#include "mpi/file/disk.h"
#include "mpi/file/hints.h"
#include "mpi/file/view.h"
#include "msg/request.h"

struct arbiter;

struct file {
    struct object object; /* these two as in a struct guarded */
    struct errhandler *errhandler;
    struct comm *comm;
    struct team parcel_team; /* the same members, in a context where any death ends all traffic */
    int node_count;
    struct disk disk;
    int mode; /* MPI_MODE_ bits */
    struct file_hints hints;
    struct file_view view;
    int64_t pointer;         /* the individual one, in etypes */
    struct arbiter *arbiter; /* keeps the shared pointer, and the claims of atomic mode */
    bool is_atomic;
    struct list collectives; /* unfinished collective accesses; only the oldest is under way */
    uint32_t collectives_begun;
    int chores;            /* unfinished independent accesses that are nonblocking */
    struct request *split; /* between a _begin call and its _end */
    int split_access;      /* which pair that is: see access.h */
};

/* Stands for MPI_FILE_NULL, and has nothing but an error handler. NULL while MPI is not running. */
struct file *file_null(void);

static inline bool file_is_leader(const struct file *file)
{
    return file->comm->team.rank == 0;
}

/* In open.c. `mode` is negative if the program's had unknown bits. */

struct error *file_open(struct comm *comm, const char *name, int mode, struct info *info,
                        struct file **opened);
struct error *file_close(struct file **closed);
struct error *file_delete(const char *name, struct info *info);

/* In file.c */

/* An error if the mode forbids reading, or writing. */
struct error *file_check_permission(const struct file *file, bool is_write);

/* An error if the file is only for the shared pointer. */
struct error *file_check_random_access(const struct file *file);

/* An error while a split collective has begun and not ended. */
struct error *file_check_no_split(const struct file *file);

struct error *file_set_size(struct file *file, int64_t size);
struct error *file_preallocate(struct file *file, int64_t size);
struct error *file_get_size(struct file *file, int64_t *size);
struct error *file_sync(struct file *file);

void file_get_group(struct file *file, struct group **group);
void file_get_mode(struct file *file, int *mode);
struct error *file_set_info(struct file *file, struct info *info);
void file_get_info(struct file *file, struct info **info);
struct error *file_set_atomicity(struct file *file, bool is_atomic);
void file_get_atomicity(struct file *file, bool *is_atomic);

/* In pointers.c. `is_current` stands for MPI_DISPLACEMENT_CURRENT. */

struct error *file_set_view(struct file *file, int64_t displacement, bool is_current, struct datatype *etype,
                            struct datatype *filetype, const char *datarep_name, struct info *info);
void file_get_view(struct file *file, int64_t *displacement, struct datatype **etype,
                   struct datatype **filetype, char *datarep);
struct error *file_get_type_extent(struct file *file, struct datatype *type, int64_t *extent);
struct error *file_get_byte_offset(struct file *file, int64_t offset, int64_t *byte);

struct error *file_seek(struct file *file, int64_t offset, int whence);
struct error *file_get_position(struct file *file, int64_t *offset);
struct error *file_seek_shared(struct file *file, int64_t offset, int whence);
struct error *file_get_position_shared(struct file *file, int64_t *offset);
