#include "transport/ofi/port.h"

#include "transport/ofi/faults.h"
#include "transport/ofi/library.h"
#include "transport/ofi/wake.h"

struct port port;

static struct error *open_domain(int process_count, int64_t queue_entries)
{
    int result = libfabric.fabric(port.offer->fabric_attr, &port.fabric, NULL);
    if (result != 0)
        return faults_of_setup("fi_fabric", result);
    result = fi_domain(port.fabric, port.offer, &port.domain, NULL);
    if (result != 0)
        return faults_of_domain(result);
    result = wake_open_queue(queue_entries);
    if (result != 0)
        return faults_of_setup("fi_cq_open", result);
    struct fi_av_attr table = {.type = FI_AV_TABLE, .count = process_count};
    result = fi_av_open(port.domain, &table, &port.addresses, NULL);
    return result == 0 ? NULL : faults_of_setup("fi_av_open", result);
}

/* efa sends packets of its own, and aborts the process if one fails and it has no such queue to tell. */
static struct error *bind_events(void)
{
    struct fi_eq_attr unwatched = {.wait_obj = FI_WAIT_NONE};
    int result = fi_eq_open(port.fabric, &unwatched, &port.events, NULL);
    if (result != 0)
        return faults_of_setup("fi_eq_open", result);
    result = fi_ep_bind(port.endpoint, &port.events->fid, 0);
    return result == 0 ? NULL : faults_of_setup("fi_ep_bind", result);
}

/* A slab is given up as soon as the longest packet would not fit, so that none is ever cut short. */
static struct error *set_least_room(size_t longest_packet)
{
    int result = fi_setopt(&port.endpoint->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &longest_packet,
                           sizeof longest_packet);
    return result == 0 ? NULL : faults_of_setup("fi_setopt", result);
}

/* Options come first, except that efa 1.19 to 1.22 crashes on this one until the endpoint is enabled. */
static struct error *enable_endpoint(size_t longest_packet)
{
    bool is_option_late = port.network == NETWORK_OFI_EFA && FI_MAJOR(libfabric.version()) < 2;
    struct error *error = is_option_late ? NULL : set_least_room(longest_packet);
    if (error)
        return error;
    int result = fi_enable(port.endpoint);
    if (result != 0)
        return faults_of_setup("fi_enable", result);
    return is_option_late ? set_least_room(longest_packet) : NULL;
}

static struct error *open_endpoint(size_t longest_packet)
{
    int result = fi_endpoint(port.domain, port.offer, &port.endpoint, NULL);
    if (result != 0)
        return faults_of_setup("fi_endpoint", result);
    result = fi_ep_bind(port.endpoint, &port.addresses->fid, 0);
    if (result == 0)
        result = fi_ep_bind(port.endpoint, &port.queue->fid, FI_TRANSMIT | FI_RECV);
    if (result != 0)
        return faults_of_setup("fi_ep_bind", result);
    struct error *error = port.network == NETWORK_OFI_EFA ? bind_events() : NULL;
    return error ? error : enable_endpoint(longest_packet);
}

struct error *port_setup(enum network network, struct fi_info *offer, int process_count,
                         int64_t queue_entries, int64_t longest_packet)
{
    port = (struct port){.network = network, .offer = offer};
    struct error *error = open_domain(process_count, queue_entries);
    return error ? error : open_endpoint(longest_packet);
}

void port_close_endpoint(void)
{
    if (port.endpoint)
        fi_close(&port.endpoint->fid);
    port.endpoint = NULL;
}

void port_teardown(void)
{
    port_close_endpoint();
    if (port.addresses)
        fi_close(&port.addresses->fid);
    if (port.queue)
        fi_close(&port.queue->fid);
    if (port.events)
        fi_close(&port.events->fid);
    if (port.domain)
        fi_close(&port.domain->fid);
    if (port.fabric)
        fi_close(&port.fabric->fid);
    libfabric.freeinfo(port.offer);
    port = (struct port){0};
}
