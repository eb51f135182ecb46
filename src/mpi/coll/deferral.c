/* deferral.c - makes the request of a nonblocking or persistent collective. */
#include "mpi/coll/collective.h"
#include "msg/request.h"

struct error *collective_defer(struct comm *comm, const struct call *call, struct deferral *deferral)
{
    if (deferral->is_persistent)
        return coll_call_init(comm->coll, call, &deferral->request);
    struct request *request = NULL;
    struct error *error = coll_call(comm->coll, call, &request);
    /* The other members fail for want of this one's data, and would be blamed if it said nothing until its
     * wait. */
    if (!error && request->is_complete && unlikely(request->error) && request->error->is_shortage)
        return request_finish(request, NULL);
    deferral->request = request;
    return error;
}
