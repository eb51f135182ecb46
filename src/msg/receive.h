/* receive.h - posted receives, as the rest of the engine sees them. msg.h has the calls. */
#pragma once

#include "base/copy.h"
#include "datatype/buffer.h"
#include "msg/peer.h"
#include "msg/request.h"
#include "msg/team.h"

struct receive {
    struct request request;
    struct match_entry entry;
    struct buffer data;
    const struct team *team;
    struct peer *sender; /* NULL until it is matched */
    bool is_lasting;     /* see msg_irecv_lasting() */
};

void receive_setup(void);
void receive_teardown(void);

/* Takes the oldest receive that wants a message out of the queue, or returns NULL. */
struct receive *receive_match(struct envelope message);

/* Whether a blocking receive is ready to return. The next packet is then best left where it is: a loop of
 * such receives is quicker if each takes its message straight from the link. */
bool receive_is_satisfied(void);

/* A receive that is in no queue, for a message that a probe has claimed. */
struct receive *receive_new(const struct team *team, const struct buffer *data);

/* Notes which message the receive has got, and whether it fits. */
void receive_begin(struct receive *receive, struct peer *sender, struct envelope message, int64_t bytes);

/* Stores a piece of the message, as far as it fits. `stores` is how its sender was asked to write it. */
void receive_store(struct receive *receive, int64_t offset, const void *piece, int64_t bytes,
                   enum stores stores);

/* Both at once, for a message that is all there. It completes the receive. */
void receive_whole(struct receive *receive, struct peer *sender, struct envelope message, const void *data,
                   int64_t bytes);

/* Fails, holds or resumes the posted receives, as their fates now say. */
void receive_review(void);
