#include "msg/remote.h"

#include "base/stock.h"
#include "msg/bulletin.h"
#include "msg/fate.h"
#include "msg/peer.h"
#include "msg/progress.h"
#include "msg/sketch.h"
#include "transport/transports.h"

struct remote_request {
    struct request request;
    uint64_t context;
    int process;
};

static struct stock stock;

static struct remote_request *remote_of(struct request *request)
{
    return CONTAINER_OF(request, struct remote_request, request);
}

static void describe(struct request *request, struct wait *wait)
{
    const struct remote_request *remote = remote_of(request);
    sketch_add_context(wait, remote->context);
    wait_add_span(wait, remote->process, remote->process);
}

static void destroy(struct request *request)
{
    stock_return(&stock, remote_of(request));
}

static const struct request_type remote_type = {.describe = describe, .destroy = destroy};

static void on_end(void *context, bool is_done)
{
    struct remote_request *remote = context;
    if (!is_done)
        remote->request.error = bulletin_death_error(remote->process);
    progress_note_movement();
    request_complete(&remote->request);
}

static struct request *start(const struct team *team, struct remote_span span, void *local, bool is_write)
{
    int process = ranks_at(team->targets, span.rank);
    struct link *link = peer_of_process(process)->link;
    if (!link->transport->access || fate_has_ended(team, span.rank))
        return NULL;

    struct remote_request *remote = stock_take(&stock, sizeof *remote);
    struct remote_access access = {is_write, local, span.ticket, span.offset, span.bytes, on_end, remote};
    enum attempt attempt = link->transport->access(link, &access);
    /* A program that starts many in a row makes no progress in between, and earlier ones may long be over. */
    if (attempt == ATTEMPT_LATER && transports_poll()) {
        progress_note_movement();
        attempt = link->transport->access(link, &access);
    }
    if (attempt != ATTEMPT_STARTED && attempt != ATTEMPT_DONE) {
        stock_return(&stock, remote);
        return NULL;
    }
    request_init(&remote->request, &remote_type, team->owner);
    remote->context = team->context;
    remote->process = process;
    if (attempt == ATTEMPT_DONE)
        request_complete(&remote->request);
    return &remote->request;
}

struct request *remote_put(const struct team *team, struct remote_span to, const void *from)
{
    return start(team, to, (void *)from, true);
}

struct request *remote_get(const struct team *team, struct remote_span from, void *to)
{
    return start(team, from, to, false);
}
