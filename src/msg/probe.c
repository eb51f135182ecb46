#include "msg/probe.h"

#include <stdlib.h>

#include "base/memory.h"
#include "msg/arrival.h"
#include "msg/fate.h"
#include "msg/progress.h"

struct probe {
    struct condition condition;
    const struct team *team;
    struct envelope wanted;
    struct arrival *found;
};

static struct arrival *find(struct envelope wanted)
{
    struct arrival *found = arrival_find(wanted);
    return found && !fate_hides_messages(wanted.context) ? found : NULL;
}

static bool is_over(struct condition *condition)
{
    struct probe *probe = CONTAINER_OF(condition, struct probe, condition);
    probe->found = find(probe->wanted);
    return probe->found || fate_has_ended(probe->team, probe->wanted.source);
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct probe *probe = CONTAINER_OF(condition, struct probe, condition);
    team_describe(probe->team, probe->wanted.source, probe->wanted.tag, wait);
}

static void destroy_message(struct object *object)
{
    struct message *message = CONTAINER_OF(object, struct message, object);
    object_release(message->owner);
    free(message);
}

static NOINLINE struct message *claim(const struct team *team, struct arrival *arrival)
{
    struct message *message = memory_alloc(sizeof *message);
    *message = (struct message){.owner = team->owner, .team = team, .arrival = arrival};
    object_init(&message->object, OBJECT_MESSAGE, destroy_message);
    object_retain(team->owner);
    arrival_claim(arrival);
    return message;
}

static NOINLINE struct arrival *await(const struct team *team, struct envelope wanted)
{
    struct probe probe = {{.holds = is_over, .describe = describe}, team, wanted, NULL};
    progress_wait(&probe.condition);
    return probe.found;
}

FLATTEN bool msg_probe(const struct team *team, int source, int tag, enum probe_mode mode,
                       struct status *status, struct message **claimed)
{
    struct envelope wanted = {team->context, source, tag};
    struct arrival *found = mode == PROBE_UNTIL_FOUND ? await(team, wanted) : find(wanted);
    if (!found && progress_poll())
        found = find(wanted);
    if (!found)
        return false;
    struct envelope envelope = found->entry.envelope;
    if (status)
        *status = (struct status){.source = envelope.source, .tag = envelope.tag, .bytes = found->bytes};
    if (claimed)
        *claimed = claim(team, found);
    return true;
}

struct request *msg_irecv_claimed(struct message *message, const struct buffer *data)
{
    struct receive *receive = receive_new(message->team, data);
    arrival_deliver(message->arrival, receive);
    object_release(&message->object);
    return &receive->request;
}
