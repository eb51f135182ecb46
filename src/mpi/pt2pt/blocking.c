/* blocking.c - sends and receives that return when they are done. */
#include "mpi/pt2pt/buffered.h"
#include "mpi/pt2pt/pt2pt.h"

struct error *pt2pt_send(const struct buffer *data, int dest, int tag, struct comm *comm,
                         enum pt2pt_mode mode)
{
    if (unlikely(dest == MPI_PROC_NULL))
        return NULL;
    if (mode == MODE_BUFFERED)
        return buffered_send(data, dest, tag, comm);
    return msg_send(&comm->team, dest, tag, data,
                    mode == MODE_SYNCHRONOUS ? SEND_SYNCHRONOUS : SEND_STANDARD);
}

struct error *pt2pt_recv(const struct buffer *data, int source, int tag, struct comm *comm,
                         struct status *status)
{
    if (likely(source != MPI_PROC_NULL))
        return msg_recv(&comm->team, source, tag, data, status);
    if (status)
        *status = STATUS_OF_PROC_NULL;
    return NULL;
}

static bool is_sent_at_once(const struct buffer *data, int dest, int tag, struct comm *comm)
{
    return dest == MPI_PROC_NULL || msg_try_send(&comm->team, dest, tag, data);
}

struct error *pt2pt_sendrecv(const struct buffer *out, int dest, int send_tag, const struct buffer *in,
                             int source, int recv_tag, struct comm *comm, struct status *status)
{
    if (is_sent_at_once(out, dest, send_tag, comm))
        return pt2pt_recv(in, source, recv_tag, comm, status);
    struct request *send = msg_isend(&comm->team, dest, send_tag, out, SEND_STANDARD);
    struct error *error = pt2pt_recv(in, source, recv_tag, comm, status);
    return error_first(request_finish(send, NULL), error);
}

struct error *pt2pt_sendrecv_replace(const struct buffer *data, int dest, int send_tag, int source,
                                     int recv_tag, struct comm *comm, struct status *status)
{
    if (is_sent_at_once(data, dest, send_tag, comm))
        return pt2pt_recv(data, source, recv_tag, comm, status);
    struct request *request = NULL;
    struct error *error = pt2pt_isendrecv_replace(data, dest, send_tag, source, recv_tag, comm, &request);
    return error ? error : request_finish(request, status);
}
