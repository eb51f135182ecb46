/* transfer.h - one rank's part in a read or a write: its data as the file stores it, and where that goes.
 *
 * Owns: from transfer_begin() to transfer_end(), a reference to the buffer's type, and a converted copy of
 *       the data if the view's representation needs one.
 */
#pragma once

#include "mpi/file/file.h"
#include "msg/progress.h"

struct file_transfer {
    struct file *file;
    bool is_write;
    bool has_attendant;           /* see background.h */
    struct buffer memory;         /* the program's */
    struct buffer data;           /* the same, or the converted copy */
    struct datatype *stored_type; /* of `memory` */
    void *converted;
    int64_t position, bytes; /* in the view */
    int64_t bytes_moved;
};

/* Even after an error, the transfer has to be ended. */
struct error *transfer_begin(struct file_transfer *transfer, struct file *file, const struct buffer *memory,
                             bool is_write);

static inline int64_t transfer_etypes(const struct file_transfer *transfer)
{
    return transfer->bytes / transfer->file->view.etype_bytes;
}

/* `offset` counts etypes. */
struct error *transfer_place(struct file_transfer *transfer, int64_t offset);

/* Moves the data with no other rank's help. It waits only in atomic mode. In independent.c. */
struct error *transfer_move_alone(struct file_transfer *transfer);

/* Defers a task that may end the transfer, to a thread that may do so. */
void transfer_defer(const struct file_transfer *transfer, struct task *task);

/* Takes the outcome so far, and returns the final one. `status` may be NULL. */
struct error *transfer_end(struct file_transfer *transfer, struct error *error, struct status *status);
