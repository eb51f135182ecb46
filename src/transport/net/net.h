/* net.h - the transport between nodes, over one fabric. */
#pragma once

#include "transport/net/fabric.h"
#include "transport/transport.h"

extern struct transport net_transport;

struct watch net_prepare_to_sleep(void);
