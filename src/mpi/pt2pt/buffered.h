/* buffered.h - sends that copy their message into a buffer that the program attached.
 *
 * A send uses its communicator's buffer, or else its session's, or else the process's. Each of the three
 * holds a `struct attachment *`, which is NULL while nothing is attached.
 */
#pragma once

#include "datatype/buffer.h"
#include "mpi/comm/comm.h"
#include "msg/request.h"

extern struct attachment *buffered_process_attachment;

struct error *buffered_send(const struct buffer *data, int dest, int tag, struct comm *comm);

/* The request is complete at once, and is there so that the message can be cancelled. */
struct error *buffered_isend(const struct buffer *data, int dest, int tag, struct comm *comm,
                             struct request **request);

/* `start` may be MPI_BUFFER_AUTOMATIC. Detaching waits until the buffer is empty; with none attached it gives
 * NULL and 0. */
struct error *buffered_attach(struct attachment **attachment, void *start, int64_t size);
void buffered_detach(struct attachment **attachment, void **start, int64_t *size);

/* Detaches for a holder that is ending. */
void buffered_drop(struct attachment **attachment);

/* These wait for the messages that are in the buffer now, and not for later ones. */
void buffered_flush(struct attachment **attachment);
void buffered_iflush(struct attachment **attachment, struct request **request);

/* Waits until every buffer is empty. */
void buffered_flush_all(void);
