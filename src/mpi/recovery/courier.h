/* courier.h - carries the messages of all agreements between processes, in CONTEXT_AGREEMENT. */
#pragma once

#include "mpi/recovery/agreement.h"
#include "msg/progress.h"

/* Names an agreement to its members. Siblings of a split may share a context, but never a member. */
struct subject {
    uint64_t context;
    uint64_t serial;
};

/* Messages that have yet to leave. */
struct outbox {
    int count;
    struct task on_empty;
};

typedef void courier_recipient(struct subject subject, int process, const struct agreement_message *message);

/* From now on a task hands over what live processes have sent, in each sender's order. */
void courier_serve(courier_recipient *recipient);

/* `outbox` may be NULL. */
void courier_send(struct subject subject, int process, const struct agreement_message *message,
                  struct outbox *outbox);
