/* peers.h - addresses: this process's own, and those of the others once they are written to. */
#pragma once

#include <rdma/fabric.h>

#include "base/list.h"
#include "transport/net/fabric.h"
#include "transport/ofi/knock.h"

struct endpoint {
    struct list link;
    fi_addr_t address;
    /* Over TCP only: */
    struct sockaddr_storage name;
    struct knock knock;
};

/* Sets the traits' address. */
struct error *peers_name_self(struct fabric_traits *traits);

struct error *peers_connect(const void *address, int bytes, struct endpoint **endpoint);
void peers_disconnect(struct endpoint *endpoint);

void peers_teardown(void);
