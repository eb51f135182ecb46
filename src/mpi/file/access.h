/* access.h - the calls that read and write. They are all one, told apart by the bits of `how`. */
#pragma once

#include "datatype/buffer.h"
#include "mpi/file/file.h"

enum {
    FILE_READ = 0,
    FILE_WRITE = 1 << 0,
    FILE_AT = 1 << 1,     /* at an explicit offset */
    FILE_SHARED = 1 << 2, /* at the shared pointer. With neither, at the individual one */
    FILE_ALL = 1 << 3,    /* collective; at the shared pointer, in the order of the ranks */
};

/* `status` may be NULL. */
struct error *file_access(struct file *file, const struct buffer *data, struct status *status, int how);
struct error *file_access_at(struct file *file, int64_t offset, const struct buffer *data,
                             struct status *status, int how);

/* A collective one reports every error through its request, so that all members hear of it. */
struct error *file_start(struct file *file, const struct buffer *data, struct request **request, int how);
struct error *file_start_at(struct file *file, int64_t offset, const struct buffer *data,
                            struct request **request, int how);

/* Split collectives. */
struct error *file_begin(struct file *file, const struct buffer *data, int how);
struct error *file_begin_at(struct file *file, int64_t offset, const struct buffer *data, int how);
struct error *file_end(struct file *file, struct status *status, int how);
