/* cards.c - the domains that verbs lists on a node with one InfiniBand card and a slower one for Ethernet.
 *
 * libfabric 1.x knows no speed above EDR's, and reports 0 for the InfiniBand card. Once rxm shares its
 * receive buffers, each card is listed a second time, for XRC, which cannot talk to ranks that chose RC.
 */
#include <string.h>

#include "strict.h"

struct card {
    struct fid_nic nic;
    struct fi_device_attr device;
    struct fi_bus_attr bus;
    struct fi_link_attr link;
};

static struct card infiniband = {.device.name = "mlx5_0",
                                 .link = {.state = FI_LINK_UP, .network_type = "InfiniBand"}};
static struct card ethernet = {
    .device.name = "mlx5_1", .link = {.state = FI_LINK_UP, .speed = 25000000000, .network_type = "Ethernet"}};

/* The real fi_dupinfo() and fi_freeinfo() call these two. All copies share the one card. */
static int share_card(struct fid *fid, int command, void *copy)
{
    require_modelled(command == FI_DUP, "a command to a card");
    *(struct fid **)copy = fid;
    return 0;
}

static int keep_card(struct fid *fid)
{
    return 0;
}

static void attach(struct fi_info *info, struct card *card)
{
    static struct fi_ops basics = {.close = keep_card, .control = share_card};
    if (info->nic)
        fi_close(&info->nic->fid);
    card->nic = (struct fid_nic){.fid = {FI_CLASS_NIC, NULL, complete_table(&basics, sizeof basics)},
                                 .device_attr = &card->device,
                                 .bus_attr = &card->bus,
                                 .link_attr = &card->link};
    info->nic = &card->nic;
}

static void list_second(struct fi_info *first, struct card *card, const char *domain_name)
{
    struct fi_info *info = real.dupinfo(first);
    attach(info, card);
    free(info->domain_attr->name);
    info->domain_attr->name = strdup(domain_name);
    info->next = first->next;
    first->next = info;
}

void cards_list_others(struct fi_info *first)
{
    attach(first, &infiniband);
    list_second(first, &ethernet, "mlx5_1");
    if (is_switched_on("FI_OFI_RXM_USE_SRX"))
        list_second(first, &infiniband, "mlx5_0-xrc");
}
