#include "msg/withdrawal.h"

#include "msg/fate.h"
#include "msg/token.h"

struct error *withdrawal_cause(const struct send *send)
{
    return fate_process_error(send->envelope.context, send->peer->link->process);
}

static void ask_back(struct send *send)
{
    peer_send_note(send->peer, (struct note){.head = {.kind = PACKET_CANCEL, .token = send->token}});
}

NOINLINE void withdrawal_review(struct send *send)
{
    struct error *error = withdrawal_cause(send);
    if (!error)
        return;
    if (send->stage == STAGE_NEW || send->peer->is_dead) {
        if (send->stage == STAGE_AWAITING)
            token_redeem(send->token);
        list_remove(&send->queue);
        outgoing_conceal(send);
        send->request.error = error;
        request_complete(&send->request);
        return;
    }
    error_free(error);
    if (send->stage == STAGE_AWAITING && !send->is_withdrawn) {
        send->is_withdrawn = true;
        ask_back(send);
    }
}

static void review_queue(struct list *queue)
{
    for (struct list *at = queue->next, *next = NULL; at != queue; at = next) {
        next = at->next;
        withdrawal_review(CONTAINER_OF(at, struct send, queue));
    }
}

void withdrawal_review_all(void)
{
    for (struct list *at = peer_backlog.next; at != &peer_backlog; at = at->next) {
        review_queue(&CONTAINER_OF(at, struct peer, backlog)->sends);
        review_queue(&CONTAINER_OF(at, struct peer, backlog)->streams);
        review_queue(&CONTAINER_OF(at, struct peer, backlog)->bundled);
    }
    review_queue(&outgoing_awaiting);
}

/* A send that has been accepted is past cancelling. */
void withdrawal_cancel(struct request *request)
{
    struct send *send = CONTAINER_OF(request, struct send, request);
    if (send->stage == STAGE_NEW) {
        list_remove(&send->queue);
        outgoing_conceal(send);
        request->status.is_cancelled = true;
        request_complete(request);
    } else if (send->stage == STAGE_AWAITING) {
        ask_back(send);
    } else if (send->stage == STAGE_EAGER || send->stage == STAGE_BUNDLED) {
        send->is_recalled = true;
    }
}

void withdrawal_recall(struct request *request)
{
    struct send *send = CONTAINER_OF(request, struct send, request);
    if (!send->mark || send->peer->is_dead || request->error || request->status.is_cancelled)
        return;
    if (outgoing_last_mark - send->mark > INT32_MAX)
        return; /* a later message is about to have the same mark, or has it */
    request->is_complete = false;
    send->stage = STAGE_AWAITING;
    send->token = token_issue(send);
    send->ticket = NULL;
    send->is_withdrawn = false;
    list_append(&outgoing_awaiting, &send->queue);
    int64_t name = packet_name(send->envelope, (uint32_t)send->mark);
    peer_send_note(send->peer, (struct note){{.kind = PACKET_RECALL, .token = send->token}, name});
    send->mark = 0;
}
