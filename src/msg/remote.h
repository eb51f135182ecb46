/* remote.h - puts and gets that a network carries out in another process's memory, without its engine.
 *
 * Any of these may decline, for want of RDMA or of registered memory, or because messages would be quicker.
 * That is no error, and the caller has messages do the job.
 *
 * Order: none, among themselves or with messages, until one is complete.
 */
#pragma once

#include "msg/request.h"
#include "msg/team.h"
#include "transport/transport.h"

/* Contiguous bytes in what a member has given to transports_show(). The ticket is only needed during a call.
 */
struct remote_span {
    int rank;
    const struct ticket *ticket;
    int64_t offset, bytes;
};

/* These return NULL if they decline. A put is complete when its data is in the target's memory, so there is
 * nothing to flush. The target's death fails the request. */
struct request *remote_put(const struct team *team, struct remote_span to, const void *from);
struct request *remote_get(const struct team *team, struct remote_span from, void *to);
