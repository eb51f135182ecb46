/* probe.h - looking at messages that have arrived, and claiming one for a later receive. */
#pragma once

#include "datatype/buffer.h"
#include "msg/request.h"
#include "msg/team.h"

/* A message that no other receive can match any more. */
struct message {
    struct object object;
    struct object *owner; /* the team's */
    const struct team *team;
    struct arrival *arrival; /* NULL in MPI_MESSAGE_NO_PROC */
};

enum probe_mode { PROBE_ONCE, PROBE_UNTIL_FOUND };

/* Whether a matching message has arrived. If so it fills `status` and claims the message as `claimed`;
 * either may be NULL. Where none has, fate_check() says whether one still can. */
bool msg_probe(const struct team *team, int source, int tag, enum probe_mode mode, struct status *status,
               struct message **claimed);

/* Starts to receive a claimed message, and frees `message`. */
struct request *msg_irecv_claimed(struct message *message, const struct buffer *data);
