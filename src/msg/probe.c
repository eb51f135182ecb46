#include "msg/probe.h"

#include <stdlib.h>

#include "base/memory.h"
#include "msg/arrival.h"
#include "msg/progress.h"

struct probe {
    struct condition condition;
    const struct team *team;
    struct envelope wanted;
    struct arrival *found;
};

static bool finds(struct condition *condition)
{
    struct probe *probe = CONTAINER_OF(condition, struct probe, condition);
    probe->found = arrival_find(probe->wanted);
    return probe->found;
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct probe *probe = CONTAINER_OF(condition, struct probe, condition);
    team_describe(probe->team, probe->wanted.source, wait);
}

static void destroy_message(struct object *object)
{
    struct message *message = CONTAINER_OF(object, struct message, object);
    object_release(message->owner);
    free(message);
}

static struct message *claim(const struct team *team, struct arrival *arrival)
{
    struct message *message = memory_alloc(sizeof *message);
    *message = (struct message){.owner = team->owner, .team = team, .arrival = arrival};
    object_init(&message->object, OBJECT_MESSAGE, destroy_message);
    object_retain(team->owner);
    arrival_claim(arrival);
    return message;
}

bool msg_probe(const struct team *team, int source, int tag, enum probe_mode mode, struct status *status,
               struct message **claimed)
{
    struct probe probe = {{finds, describe}, team, {team->context, source, tag}, NULL};
    if (mode == PROBE_UNTIL_FOUND)
        progress_wait(&probe.condition);
    else if (!finds(&probe.condition) && !progress_test(&probe.condition))
        return false;
    struct envelope envelope = probe.found->entry.envelope;
    if (status)
        *status =
            (struct status){.source = envelope.source, .tag = envelope.tag, .bytes = probe.found->bytes};
    if (claimed)
        *claimed = claim(team, probe.found);
    return true;
}

struct request *msg_irecv_claimed(struct message *message, const struct buffer *data)
{
    struct receive *receive = receive_new(message->team, data);
    arrival_deliver(message->arrival, receive);
    object_release(&message->object);
    return &receive->request;
}
