/* disconnect.c - ending a communicator so that its members need nothing more from each other. */
#include "mpi/attribute/attribute.h"
#include "mpi/comm/context.h"
#include "mpi/dynamic/connect.h"
#include "msg/foreign/ties.h"
#include "msg/msg.h"

/* A barrier that goes on past any failure. A member that is through may end its job at once, and lose its
 * last message to this one; but then all have come, and its end is as good as the message. */
static void await_all(struct comm *comm, struct ranks *members)
{
    struct team team = context_side_channel(comm, CHANNEL_PARTING);
    team.targets = members;
    team.rank = ranks_find(members, job.rank);
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    for (int64_t distance = 1; distance < members->size; distance *= 2) {
        int next = (int)((team.rank + distance) % members->size);
        int previous = (int)((team.rank - distance + members->size) % members->size);
        struct request *receive = msg_irecv(&team, previous, 0, &nothing);
        error_free(msg_send(&team, next, 0, &nothing, SEND_STANDARD));
        error_free(request_finish(receive, NULL));
    }
}

static struct ranks find_last_met_in(struct comm *comm, const struct ranks *members)
{
    struct ranks found = {0};
    for (int i = 0; i < members->size; i++) {
        int process = ranks_at(members, i);
        if (jobs_is_foreign(process) && !fate_another_includes(&comm->fate, process))
            ranks_append(&found, process);
    }
    return found;
}

struct error *connect_disconnect(struct comm **handle)
{
    struct comm *comm = *handle;
    if (object_is_predefined(&comm->object))
        return comm_free(handle); /* which refuses */
    /* A delete callback may communicate. */
    struct error *error = attributes_clear(&comm->object, &comm->attributes);
    if (error)
        return error;

    struct ranks members = context_list_members(comm);
    struct ranks leaving = find_last_met_in(comm, &members);
    ties_settle(comm->team.context, &members);
    await_all(comm, &members);
    for (int i = 0; i < leaving.size; i++)
        if (!fate_another_includes(&comm->fate, ranks_at(&leaving, i)))
            ties_release(ranks_at(&leaving, i));
    ranks_clear(&leaving);
    ranks_clear(&members);
    return comm_free(handle);
}
