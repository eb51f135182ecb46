/* networks.h - the networks that Keel knows, and whether this node has them. */
#pragma once

#include "transport/net/fabric.h"

struct network_facts {
    const char *name;
    const struct fabric *fabric;
    int transport; /* its bit in KEEL_TRANSPORTS */
    bool is_tcp;
};

extern const struct network_facts networks[NETWORK_COUNT];

/* Says why the network is out of the question here, as far as that shows without loading a library. */
struct error *networks_rule_out(enum network network);
