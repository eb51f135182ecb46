/* msg.h - tagged messages between the members of a team.
 *
 * Arguments are taken as checked, and a rank is never MPI_PROC_NULL. A call copies its `struct buffer` and
 * keeps the datatype alive. Tags are not negative; the layers above use other contexts for their own traffic.
 * Starting a send or a receive may complete other requests, but runs no task.
 */
#pragma once

#include "datatype/buffer.h"
#include "msg/request.h"
#include "msg/team.h"

enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS };

/* After boot_join() and datatype_setup(). It waits for no other rank. */
struct error *msg_setup(void);

/* Around the last barrier. Its receivers may leave at once, so meanwhile an empty message in standard mode
 * needs no answer. Beginning waits until connected jobs have what was sent to them. */
void msg_set_parting(bool has_begun);

/* Waits until nothing is queued for any peer, and connected jobs have what was sent to them. */
void msg_flush(void);

/* After the last communication. On a network it waits for all ranks. msg_rejoin() takes it back. */
void msg_part(void);
struct error *msg_rejoin(void);

/* After msg_part(). */
void msg_teardown(void);

struct error *msg_send(const struct team *team, int dest, int tag, const struct buffer *data,
                       enum send_mode mode);
struct request *msg_isend(const struct team *team, int dest, int tag, const struct buffer *data,
                          enum send_mode mode);

/* Sends at once if the message is small and there is room for it. Otherwise does nothing and returns false.
 */
bool msg_try_send(const struct team *team, int dest, int tag, const struct buffer *data);

/* `status` may be NULL. */
struct error *msg_recv(const struct team *team, int source, int tag, const struct buffer *data,
                       struct status *status);
struct request *msg_irecv(const struct team *team, int source, int tag, const struct buffer *data);

/* As msg_irecv(), but a death that is not acknowledged only holds a wildcard receive (see `is_held`). */
struct request *msg_irecv_lasting(const struct team *team, int source, int tag, const struct buffer *data);
