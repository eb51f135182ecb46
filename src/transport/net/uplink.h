/* uplink.h - the names of networks, for those who choose one and need know nothing of fabrics. */
#pragma once

/* Fastest first. */
enum network {
    NETWORK_OFI_CXI,
    NETWORK_OFI_EFA,
    NETWORK_UCX_RDMA,
    NETWORK_OFI_VERBS,
    NETWORK_OFI_TCP,
    NETWORK_UCX_TCP,
    NETWORK_COUNT
};

/* Which network, and where this node meets it. */
struct uplink {
    enum network network;
    const char *interface; /* for TCP: "eth0". The library's own variable for this, if set, wins */
};
