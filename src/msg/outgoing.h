/* outgoing.h - the record of a send, which outflow.c moves along and withdrawal.c takes back. */
#pragma once

#include "msg/msg.h"
#include "msg/peer.h"

enum stage {
    STAGE_NEW,       /* in the peer's `sends` */
    STAGE_EAGER,     /* first in `sends`, with some data gone */
    STAGE_BUNDLED,   /* in `bundled` */
    STAGE_AWAITING,  /* in `outgoing_awaiting`; a token names it */
    STAGE_ACCEPTED,  /* in `streams`, and the receiver would rather read */
    STAGE_STREAMING, /* in `streams` */
};

struct send {
    struct request request;
    struct list queue;
    struct peer *peer;
    struct envelope envelope;
    struct buffer data;
    int64_t bytes, sent;
    enum send_mode mode;
    enum stage stage;
    enum stores stores; /* as the receiver has advised */
    uint32_t token;
    uint64_t mark;         /* by which a message that has left eagerly can be recalled, or 0 */
    bool is_recalled;      /* as soon as all of it has left */
    bool is_withdrawn;     /* by the engine, which has sent a CANCEL */
    struct ticket *ticket; /* while some of the data is exposed */
};

extern struct list outgoing_awaiting;

/* Marks are odd, so never 0. A packet has their low 32 bits. */
extern uint64_t outgoing_last_mark;

/* The process to which some unfinished send goes that `concerns` picks, or -1. */
typedef bool send_filter(void *asker, uint64_t context, int process);
int outgoing_find_unfinished(send_filter *concerns, void *asker);

static inline void outgoing_conceal(struct send *send)
{
    if (send->ticket)
        send->peer->link->transport->conceal(send->ticket);
    send->ticket = NULL;
}
