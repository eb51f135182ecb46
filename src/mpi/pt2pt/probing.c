/* probing.c - probes, and receives of the messages that matched probes have claimed. */
#include "mpi/pt2pt/pt2pt.h"

#include "mpi/pt2pt/completion.h"

static struct message no_proc;

void pt2pt_setup(void)
{
    object_predefine(&no_proc.object, OBJECT_MESSAGE, HANDLE_MESSAGE_NO_PROC);
    no_proc.owner = &comm_self.object;
}

static ALWAYS_INLINE struct error *probe(int source, int tag, struct comm *comm, enum probe_mode mode,
                                         bool *found, struct message **message, struct status *status)
{
    if (likely(source != MPI_PROC_NULL)) {
        *found = msg_probe(&comm->team, source, tag, mode, status, message);
        return *found ? NULL : fate_check(&comm->team, source);
    }
    if (status)
        *status = STATUS_OF_PROC_NULL;
    if (message)
        *message = &no_proc;
    *found = true;
    return NULL;
}

struct error *pt2pt_probe(int source, int tag, struct comm *comm, struct status *status)
{
    return pt2pt_mprobe(source, tag, comm, NULL, status);
}

FLATTEN struct error *pt2pt_iprobe(int source, int tag, struct comm *comm, bool *found, struct status *status)
{
    return probe(source, tag, comm, PROBE_ONCE, found, NULL, status);
}

struct error *pt2pt_mprobe(int source, int tag, struct comm *comm, struct message **message,
                           struct status *status)
{
    bool found = false;
    return probe(source, tag, comm, PROBE_UNTIL_FOUND, &found, message, status);
}

struct error *pt2pt_improbe(int source, int tag, struct comm *comm, bool *found, struct message **message,
                            struct status *status)
{
    return probe(source, tag, comm, PROBE_ONCE, found, message, status);
}

void pt2pt_imrecv(const struct buffer *data, struct message **message, struct request **request)
{
    if (*message == &no_proc)
        pt2pt_irecv(data, MPI_PROC_NULL, MPI_ANY_TAG, &comm_self, request);
    else
        *request = msg_irecv_claimed(*message, data);
    *message = NULL;
}

struct error *pt2pt_mrecv(const struct buffer *data, struct message **message, struct status *status)
{
    struct request *request = NULL;
    pt2pt_imrecv(data, message, &request);
    return completion_wait(&request, status);
}
