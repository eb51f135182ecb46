/* net.h - the transport between nodes, over one fabric. */
#pragma once

#include "transport/net/fabric.h"
#include "transport/transport.h"

extern struct transport net_transport;

/* Opens it for this process alone, in a job that has needed none until it met another. */
struct error *net_open_late(packet_handler *handler, struct uplink uplink);

/* Undoes links_part(), and hands over the packets that have come since it began. */
struct error *net_rejoin(void);

/* NETWORK_COUNT while none is open. */
enum network net_network(void);
bool net_is_on_loopback(void);

struct watch net_prepare_to_sleep(void);
