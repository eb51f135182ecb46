#include "transport/ofi/peers.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <string.h>

#include "base/memory.h"
#include "transport/ofi/faults.h"
#include "transport/ofi/port.h"

/* Providers that differ in the first two would try to connect for ever, and say nothing. */
struct address {
    uint32_t protocol;
    uint32_t format;
    char name[FI_NAME_MAX];
};

_Static_assert(FI_NAME_MAX <= sizeof(struct sockaddr_storage), "an endpoint keeps the name");

static struct address own;
static int own_bytes;
static struct list endpoints = {&endpoints, &endpoints};

struct error *peers_name_self(struct fabric_traits *traits)
{
    own = (struct address){.protocol = port.offer->ep_attr->protocol, .format = port.offer->addr_format};
    size_t name_bytes = sizeof own.name;
    int result = fi_getname(&port.endpoint->fid, own.name, &name_bytes);
    if (result != 0)
        return faults_of_setup("fi_getname", result);
    own_bytes = (int)(offsetof(struct address, name) + name_bytes);
    traits->address = &own;
    traits->address_bytes = own_bytes;
    return NULL;
}

static struct error *explain_mismatch(const struct address *other)
{
    struct error *error = error_new(MPI_ERR_OTHER,
                                    "libfabric has protocol %u and address format %u there, but %u and %u "
                                    "here (provider %s)",
                                    other->protocol, other->format, own.protocol, own.format,
                                    port.offer->fabric_attr->prov_name);
    return error_cure(error_cause(error, "no-network-provider"),
                      "give all nodes the same libfabric, FI_PROVIDER and version of IP");
}

struct error *peers_connect(const void *address, int bytes, struct endpoint **endpoint)
{
    struct address other = {0};
    memcpy(&other, address, bytes < own_bytes ? bytes : own_bytes);
    if (other.protocol != own.protocol || other.format != own.format)
        return explain_mismatch(&other);
    fi_addr_t index = FI_ADDR_NOTAVAIL;
    int inserted = fi_av_insert(port.addresses, other.name, 1, &index, 0, NULL);
    if (inserted != 1)
        return faults_of_transfer("fi_av_insert", inserted < 0 ? inserted : -FI_EADDRNOTAVAIL);
    *endpoint = memory_zeroed(1, sizeof **endpoint);
    memcpy(&(*endpoint)->name, other.name, sizeof other.name);
    (*endpoint)->address = index;
    list_append(&endpoints, &(*endpoint)->link);
    return NULL;
}

/* The address stays: fi_av_remove() is undefined while transfers to it are queued. */
void peers_disconnect(struct endpoint *endpoint)
{
    knock_stop(&endpoint->knock);
}

void peers_teardown(void)
{
    for (struct list *at = endpoints.next; at != &endpoints; at = at->next)
        peers_disconnect(CONTAINER_OF(at, struct endpoint, link));
    list_free_items(&endpoints);
}
