/* port.h - this process's place on the network: libfabric's objects, from the fabric to the one endpoint.
 *
 * Sends, reads, writes and receives share one completion queue, so that a poll is one call and a sleep needs
 * one descriptor.
 */
#pragma once

#include <rdma/fi_endpoint.h>

#include "transport/net/fabric.h"

struct port {
    enum network network;
    struct fi_info *offer;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *queue;
    struct fid_eq *events; /* NULL, except on efa */
    struct fid_ep *endpoint;
};

extern struct port port;

/* Takes the offer over, and leaves the endpoint enabled. After a failure, port_teardown() cleans up. */
struct error *port_setup(enum network network, struct fi_info *offer, int process_count,
                         int64_t queue_entries, int64_t longest_packet);

/* Ends all that is posted. Regions that are not bound to the endpoint can be closed after this. */
void port_close_endpoint(void);
void port_teardown(void);

/* Whether the provider demands one of these FI_MR_ modes. */
static inline bool port_demands(int modes)
{
    return port.offer->domain_attr->mr_mode & modes;
}
