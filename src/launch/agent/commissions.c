#include "launch/agent/commissions.h"

#include <stdlib.h>

#include "base/handover.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/wrap.h"

struct request {
    struct list link;
    struct spawn_ticket ticket;
    struct local_rank *rank;
    int answer_fd;
};

static struct list waiting = {&waiting, &waiting};
static uint32_t next_serial = WRAP_START;

static void conclude(struct request *request, struct spawn_answer answer)
{
    handover_send(request->answer_fd, &answer, sizeof answer, NULL, 0);
    close(request->answer_fd);
    board_ring(request->rank->slot);
    list_remove(&request->link);
    free(request);
}

void commissions_send(struct local_rank *rank, int file, int answer_fd)
{
    struct request *request = memory_alloc(sizeof *request);
    *request = (struct request){
        .ticket = {.node = this_node.number, .serial = next_serial}, .rank = rank, .answer_fd = answer_fd};
    list_append(&waiting, &request->link);
    request->ticket.oldest_awaited = CONTAINER_OF(waiting.next, struct request, link)->ticket.serial;
    struct commission commission;
    struct error *error = commission_load(file, &commission);
    close(file);
    if (error) {
        conclude(request, spawn_refusal(error));
    } else {
        struct evbuffer *body = evbuffer_new();
        evbuffer_add(body, &request->ticket, sizeof request->ticket);
        evbuffer_add(body, commission.bytes, commission.length);
        channel_pass(&this_node.channel, FRAME_SPAWN, body);
        evbuffer_free(body);
        next_serial++;
    }
    commission_clear(&commission);
}

void commissions_take_frame(struct evbuffer *body)
{
    struct spawn_reply reply;
    evbuffer_remove(body, &reply, sizeof reply);
    for (struct list *link = waiting.next; link != &waiting; link = link->next) {
        struct request *request = CONTAINER_OF(link, struct request, link);
        if (request->ticket.node == reply.ticket.node && request->ticket.serial == reply.ticket.serial) {
            conclude(request, reply.answer);
            return;
        }
    }
}
