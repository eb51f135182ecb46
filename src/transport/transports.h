/* transports.h - the transports that this job uses, taken together: shared memory within the node, and a
 * network if any process is beyond its reach. A process always reaches itself through shared memory. */
#pragma once

#include "transport/net/uplink.h"
#include "transport/transport.h"

/* Whether the ranks of this job need a network to reach each other. */
bool transports_span_network(void);

/* With a network, every rank of the job takes part in these two. */
struct error *transports_open(packet_handler *handler);
void transports_part(void);

/* Either takes the parting back, or follows it. */
struct error *transports_rejoin(void);
void transports_close(void);

/* Opens a network that leads to other jobs, in a process that has none. */
struct error *transports_open_late(struct uplink uplink);

bool transports_share_memory_with(int process);
struct link *transports_link_to(int process);

bool transports_poll(void);

/* A link's own calls, for a packet of one size, in a form that a fast path can have inlined. */
struct room transports_reserve(struct link *link, int64_t bytes);
bool transports_commit(struct link *link);

/* Puts memory on show to the processes beyond this node's shared memory, or returns NULL. */
struct ticket *transports_show(void *start, int64_t bytes);
void transports_hide(struct ticket *ticket);

/* How many more packets this rank has sent over the network to the chosen processes than it has had from
 * them, and one for each read or write there that has not ended. Among processes that stand still, these add
 * up to what is in flight. Shared memory needs no count: a poll finds all that was sent. */
uint32_t transports_count_unsettled(bool (*is_chosen)(int process));

/* Whether they have started a thread of their own. */
bool transports_have_thread(void);

/* Sleeps until the bell is rung, the network or the watchlist has news, or the time is up. Other threads run
 * meanwhile. `has_backlog` says that packets wait to be sent, which a network may allow without any news. */
void transports_sleep(uint32_t armed_bell, int64_t nanoseconds, bool has_backlog);
