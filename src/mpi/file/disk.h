/* disk.h - the system calls on a file, and their failures in MPI's terms.
 *
 * Nothing here takes a file lock, or writes a byte that the caller did not give.
 *
 * Threads: calls that may take long let go of the library's lock meanwhile.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct disk {
    int fd;     /* -1 while it is not open */
    char *path; /* allocated */
    bool is_dirty;
    int calls_under_way; /* by threads that have let go of the lock */
};

/* The name without a prefix for the kind of file system, such as "ufs:". */
const char *disk_path_in(const char *name);

/* `flags` and `permissions` are for open(). */
struct error *disk_open(struct disk *disk, int flags, int permissions);
struct error *disk_close(struct disk *disk);
struct error *disk_delete(const char *path);

/* For a file that several nodes may write. */
struct error *disk_share_between_nodes(struct disk *disk);

/* Writes all of it, or fails. */
struct error *disk_write(struct disk *disk, int64_t offset, const void *data, int64_t bytes);

/* Gets less than `bytes` only at the end of the file. */
struct error *disk_read(struct disk *disk, int64_t offset, void *data, int64_t bytes, int64_t *got);

struct error *disk_get_size(struct disk *disk, int64_t *size);
struct error *disk_set_size(struct disk *disk, int64_t size);
struct error *disk_reserve(struct disk *disk, int64_t size);
struct error *disk_sync(struct disk *disk);
