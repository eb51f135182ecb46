#include "transport/ofi/offer.h"

#include <netinet/in.h>
#include <rdma/fi_domain.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "boot/boot.h"
#include "transport/ofi/cards.h"
#include "transport/ofi/library.h"

enum { HEADER_ROOM = 256, MOST_CARDS = 64 };

struct provider {
    enum network network;
    const char *name;
    const char *core; /* what to ask for */
    int64_t eager_limit;
};

/* The better first. In 1.17 the native TCP provider is called net, and tcp comes only with rxm on top. */
static const struct provider providers[] = {
    {NETWORK_OFI_CXI, "cxi", "cxi", CXI_EAGER_BYTES},
    {NETWORK_OFI_EFA, "efa", "efa", 8 * KIB - HEADER_ROOM},
    {NETWORK_OFI_VERBS, "verbs;ofi_rxm", "verbs", 16 * KIB - HEADER_ROOM},
    {NETWORK_OFI_TCP, "tcp", "tcp", 65 * KIB},
    {NETWORK_OFI_TCP, "net", "net", 65 * KIB},
    {NETWORK_OFI_TCP, "tcp;ofi_rxm", "tcp", 16 * KIB - HEADER_ROOM},
};

static struct fi_info *copy_of(const struct fi_info *info)
{
    struct fi_info *copy = libfabric.dupinfo(info);
    memory_required(copy);
    return copy;
}

/* The modes are what Keel can live with. An offer keeps those that its provider needs. */
static struct fi_info *ask(const struct provider *provider)
{
    struct fi_info *hints = copy_of(NULL);
    hints->caps = FI_MSG | FI_RMA | FI_MULTI_RECV;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = FI_ORDER_SAS;
    hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->control_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->av_type = FI_AV_TABLE;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    hints->fabric_attr->prov_name = memory_string(provider->core);
    struct fi_info *offers = library_ask(hints);
    libfabric.freeinfo(hints);
    return offers;
}

static bool has_link_local_address(const struct fi_info *offer)
{
    const struct sockaddr_in6 *address = offer->src_addr;
    return offer->addr_format == FI_SOCKADDR_IN6 && address && IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr);
}

static struct fi_link_attr link_of(const struct fi_info *offer)
{
    return offer->nic && offer->nic->link_attr ? *offer->nic->link_attr : (struct fi_link_attr){0};
}

static bool is_usable(const struct fi_info *offer, const struct provider *provider)
{
    bool is_down = link_of(offer).state == FI_LINK_DOWN;
    return strcmp(offer->fabric_attr->prov_name, provider->name) == 0 && !is_down &&
           !has_link_local_address(offer);
}

static const char *wanted_interface(struct uplink uplink)
{
    const char *name = getenv("FI_TCP_IFACE");
    if (!name || !name[0])
        name = getenv("FI_NET_IFACE");
    return name && name[0] ? name : uplink.interface;
}

/* IPv4 where there is a choice, so that all nodes speak the same. */
static const struct fi_info *pick_interface(const struct fi_info *offers, const struct provider *provider,
                                            const char *interface)
{
    const struct fi_info *best = NULL;
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        if (!is_usable(offer, provider) || strcmp(offer->domain_attr->name, interface) != 0)
            continue;
        if (offer->addr_format == FI_SOCKADDR_IN)
            return offer;
        best = best ? best : offer;
    }
    return best;
}

/* verbs says 0 for a card that is faster than any it knows, which in libfabric 1.x is HDR and later. */
static size_t speed_of(const struct fi_info *offer, const struct provider *provider)
{
    size_t speed = link_of(offer).speed;
    return speed == 0 && provider->network == NETWORK_OFI_VERBS ? SIZE_MAX : speed;
}

/* InfiniBand or Ethernet, which verbs gives the same fabric name. */
static const char *medium_of(const struct fi_info *offer)
{
    const char *medium = link_of(offer).network_type;
    return medium ? medium : "";
}

/* A card may have several domains that cannot talk to each other, as verbs has for RC and XRC. */
static const char *card_name_of(const struct fi_info *offer)
{
    const struct fi_device_attr *device = offer->nic ? offer->nic->device_attr : NULL;
    return device && device->name ? device->name : offer->domain_attr->name;
}

static const struct fi_info *find_fastest(const struct fi_info *offers, const struct provider *provider)
{
    const struct fi_info *fastest = NULL;
    for (const struct fi_info *offer = offers; offer; offer = offer->next)
        if (is_usable(offer, provider) &&
            (!fastest || speed_of(offer, provider) > speed_of(fastest, provider)))
            fastest = offer;
    return fastest;
}

/* As fast, and on the same network: a node may also have a slower card for storage or management. */
static bool is_alike(const struct fi_info *offer, const struct fi_info *model)
{
    return link_of(offer).speed == link_of(model).speed && offer->addr_format == model->addr_format &&
           strcmp(medium_of(offer), medium_of(model)) == 0 &&
           strcmp(offer->fabric_attr->name, model->fabric_attr->name) == 0;
}

static bool is_listed(const struct fi_info *offer, const struct fi_info **list, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(card_name_of(offer), card_name_of(list[i])) == 0)
            return true;
    return false;
}

/* Before 2.3.1, verbs does not say where a card is. */
static struct card card_of(const struct fi_info *offer)
{
    const struct fi_bus_attr *bus = offer->nic ? offer->nic->bus_attr : NULL;
    if (!bus || bus->bus_type != FI_BUS_PCI)
        return cards_locate("/sys", card_name_of(offer));
    const struct fi_pci_attr *pci = &bus->attr.pci;
    return (struct card){true, pci->domain_id, pci->bus_id, pci->device_id, pci->function_id};
}

static const struct fi_info *pick_card(const struct fi_info *offers, const struct provider *provider)
{
    const struct fi_info *fastest = find_fastest(offers, provider);
    const struct fi_info *candidates[MOST_CARDS];
    struct card cards[MOST_CARDS];
    int count = 0;
    for (const struct fi_info *offer = fastest; offer && count < MOST_CARDS; offer = offer->next) {
        if (!is_usable(offer, provider) || !is_alike(offer, fastest) || is_listed(offer, candidates, count))
            continue;
        candidates[count] = offer;
        cards[count++] = card_of(offer);
    }
    if (count <= 1)
        return fastest;
    cpu_set_t cpus = {0};
    sched_getaffinity(0, sizeof cpus, &cpus);
    return candidates[cards_choose("/sys", cards, count, &cpus, job.local_rank)];
}

static struct error *explain_lack(struct uplink uplink)
{
    const char *filter = getenv("FI_PROVIDER");
    bool is_tcp = uplink.network == NETWORK_OFI_TCP;
    struct error *error = error_new(MPI_ERR_OTHER, "libfabric %u.%u finds no %s%s%s%s",
                                    FI_MAJOR(libfabric.version()), FI_MINOR(libfabric.version()),
                                    is_tcp ? "TCP on " : "such card", is_tcp ? wanted_interface(uplink) : "",
                                    filter ? " with FI_PROVIDER=" : "", filter ? filter : "");
    return error_cure(error_cause(error, "no-network-provider"),
                      "check FI_PROVIDER and FI_TCP_IFACE; FI_LOG_LEVEL=info makes libfabric say why");
}

struct error *offer_find(struct uplink uplink, struct fi_info **offer)
{
    struct error *error = library_load();
    if (error)
        return error;
    for (const struct provider *provider = providers; provider < providers + COUNT_OF(providers);
         provider++) {
        struct fi_info *offers = provider->network == uplink.network ? ask(provider) : NULL;
        if (!offers)
            continue;
        const struct fi_info *best = uplink.network == NETWORK_OFI_TCP
                                         ? pick_interface(offers, provider, wanted_interface(uplink))
                                         : pick_card(offers, provider);
        *offer = best ? copy_of(best) : NULL;
        libfabric.freeinfo(offers);
        if (*offer)
            return NULL;
    }
    return explain_lack(uplink);
}

int64_t offer_eager_limit(const struct fi_info *offer)
{
    const struct provider *provider = providers;
    while (strcmp(provider->name, offer->fabric_attr->prov_name) != 0)
        provider++;
    return provider->eager_limit;
}
