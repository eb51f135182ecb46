/* arrival.h - messages on the receiving side, from their first packet until a receive has all their data.
 *
 * A short message that finds its receive posted needs no record. Any other is an arrival, and waits in the
 * unexpected queue if it must. Its data goes to its receive once it has one, and until then to `store`.
 */
#pragma once

#include "msg/receive.h"

struct arrival {
    struct match_entry entry;
    struct peer *peer;
    struct receive *receive;
    int64_t bytes, received;
    char *store;       /* `inside` for an eager message, a block of its own once fetched, otherwise NULL */
    struct list queue; /* among the parked messages, or the peer's `accepted` or `reading` */
    uint32_t token;
    uint8_t flags;
    uint8_t stores : 2; /* an enum stores, to advise the sender of */
    bool is_stocked : 1;
    bool is_unwanted; /* its communicator is gone */
    bool is_being_read;
    _Alignas(int64_t) char inside[]; /* the data of an eager message, or the ticket of a parked one */
};

void arrival_setup(void);
void arrival_teardown(void);

/* One for each kind of packet. */
void arrival_on_short(struct peer *peer, const struct short_packet *packet, int64_t length);
void arrival_on_open(struct peer *peer, const struct open_packet *packet, int64_t length);
void arrival_on_cancel(struct peer *peer, const struct note *note);
void arrival_on_recall(struct peer *peer, const struct note *note);

/* The oldest unexpected message that a receive takes, or NULL. */
struct arrival *arrival_find(struct envelope wanted);

/* The unexpected messages in order of age: the first after NULL, and NULL after the last. */
const struct arrival *arrival_after(const struct arrival *arrival);

/* Takes a message out of the unexpected queue. */
void arrival_claim(struct arrival *arrival);

/* These two take over a claimed message. */
void arrival_deliver(struct arrival *arrival, struct receive *receive);
void arrival_discard(struct arrival *arrival);

/* For inflow.c, which ends the arrivals that take several steps. */
void arrival_free(struct arrival *arrival);

/* Discards the unexpected messages that a dead sender left incomplete. */
void arrival_drop_orphans(void);

/* Discards the unexpected messages on revoked communicators whose senders wait for no answer. */
void arrival_discard_revoked(void);

struct task;

/* Has the task run after each unexpected message in CONTEXT_AGREEMENT. It finds them by probing. */
void arrival_serve(struct task *task);

/* Whether some sender is held up by a message that this rank could buffer. */
bool arrival_any_parked(void);

/* Fetches parked messages, oldest first, while the budget lasts. That completes their sends. */
void arrival_fetch_parked(void);

/* For a job that cannot go on otherwise: grows the budget until a parked message fits, and fetches.
 * Says whether there was one. */
bool arrival_relieve_senders(void);
