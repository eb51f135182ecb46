/* domain.c - the fabric, its domain and the address vector. */
#include <string.h>

#include "strict.h"

struct domain domain;

static struct {
    struct fid_av fid;
    bool is_open;
    fi_addr_t *on_wire;
    size_t count;
} addresses;

fi_addr_t address_on_wire(fi_addr_t address)
{
    if (address >= addresses.count)
        broken("unknown-address", "%#lx is not in a table of %zu", address, addresses.count);
    return addresses.on_wire[address];
}

static int insert_addresses(struct fid_av *table, const void *names, size_t count, fi_addr_t *inserted,
                            uint64_t flags, void *context)
{
    require_modelled(flags == 0, "flags of fi_av_insert");
    enter();
    /* rxm sizes the card's completion queue for so many peers, and verbs cannot tell when it overruns. */
    if (profile->needs_universe_size && addresses.count + count > universe_size)
        broken("universe-size", "%zu peers, with FI_UNIVERSE_SIZE at %zu", addresses.count + count,
               universe_size);
    addresses.on_wire = reallocarray(addresses.on_wire, addresses.count + count, sizeof(fi_addr_t));
    if (!addresses.on_wire)
        broken("memory", "cannot grow the address vector");
    for (size_t i = 0; i < count; i++) {
        if (inserted)
            inserted[i] = addresses.count;
        addresses.on_wire[addresses.count++] = wire_insert((const char *)names + i * wire_name_bytes());
    }
    leave();
    return (int)count;
}

static int close_addresses(struct fid *fid)
{
    if (endpoint.has_addresses)
        broken("close-order", "the address vector is closed before its endpoint");
    free(addresses.on_wire);
    addresses.on_wire = NULL;
    addresses.count = 0;
    addresses.is_open = false;
    domain.child_count--;
    return 0;
}

static int open_addresses(struct fid_domain *parent, struct fi_av_attr *attributes, struct fid_av **opened,
                          void *context)
{
    static struct fi_ops basics = {.close = close_addresses};
    static struct fi_ops_av calls = {.insert = insert_addresses};
    require_modelled(!addresses.is_open, "a second address vector");
    require_modelled(attributes->type != FI_AV_MAP && !attributes->flags && !attributes->name,
                     "an address vector other than a private table");
    addresses.fid.fid = (struct fid){FI_CLASS_AV, context, complete_table(&basics, sizeof basics)};
    addresses.fid.ops = complete_table(&calls, sizeof calls);
    addresses.is_open = true;
    domain.child_count++;
    *opened = &addresses.fid;
    return 0;
}

static int close_domain(struct fid *fid)
{
    if (domain.child_count > 0)
        broken("close-order", "the domain is closed before %d of its objects", domain.child_count);
    wire_close();
    domain.is_open = false;
    return 0;
}

static int open_domain(struct fid_fabric *parent, struct fi_info *info, struct fid_domain **opened,
                       void *context)
{
    static struct fi_ops basics = {.close = close_domain};
    static struct fi_ops_domain calls = {
        .av_open = open_addresses, .cq_open = queue_open, .endpoint = endpoint_open};
    require_modelled(!domain.is_open, "a second domain");
    if (strcmp(info->domain_attr->name, profile->domain) != 0)
        broken("wrong-card", "%s is opened, and the other ranks are on %s", info->domain_attr->name,
               profile->domain);
    domain = (struct domain){.is_open = true, .mr_mode = info->domain_attr->mr_mode};
    domain.fid.fid = (struct fid){FI_CLASS_DOMAIN, context, complete_table(&basics, sizeof basics)};
    domain.fid.ops = complete_table(&calls, sizeof calls);
    domain.fid.mr = complete_table(&region_calls, sizeof region_calls);
    wire_open();
    *opened = &domain.fid;
    return 0;
}

static int close_fabric(struct fid *fid)
{
    if (domain.is_open || events_are_open())
        broken("close-order", "the fabric is closed before its domain or its event queue");
    return 0;
}

struct fid_fabric *fabric_open(void)
{
    static struct fi_ops basics = {.close = close_fabric};
    static struct fi_ops_fabric calls = {
        .domain = open_domain, .eq_open = events_open, .trywait = queue_try_wait};
    static struct fid_fabric fabric;
    fabric.fid = (struct fid){FI_CLASS_FABRIC, NULL, complete_table(&basics, sizeof basics)};
    fabric.ops = complete_table(&calls, sizeof calls);
    return &fabric;
}
