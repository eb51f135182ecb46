/* library.c - the functions that libfabric.so.1 exports. fi_getinfo() offers the profile's provider alone. */
#include <dlfcn.h>
#include <string.h>

#include "strict.h"

static const uint64_t modelled_caps = FI_MSG | FI_RMA | FI_MULTI_RECV | FI_SEND | FI_RECV | FI_READ |
                                      FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE | FI_LOCAL_COMM |
                                      FI_REMOTE_COMM;

struct real_library real;
size_t universe_size, eager_limit;

static void *find_symbol(void *library, const char *name)
{
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        broken("setting", "STRICT_LIBRARY: %s", dlerror());
    return symbol;
}

/* Now, so that what loading libfabric does to a process happens when the caller expects it. */
__attribute__((constructor)) static void load_real_library(void)
{
    profile_choose();
    const char *path = getenv("STRICT_LIBRARY");
    void *library = dlopen(path ? path : REAL_LIBFABRIC, RTLD_NOW | RTLD_LOCAL);
    real.getinfo = find_symbol(library, "fi_getinfo");
    real.dupinfo = find_symbol(library, "fi_dupinfo");
    real.freeinfo = find_symbol(library, "fi_freeinfo");
    real.fabric = find_symbol(library, "fi_fabric");
    real.strerror = find_symbol(library, "fi_strerror");
    real.version = find_symbol(library, "fi_version");
}

static size_t read_number(const char *name, size_t unset)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : unset;
}

/* libfabric reads its variables once, at the first fi_getinfo(). cxi's defaults are those before 2.2. */
static void read_variables(void)
{
    if (universe_size > 0)
        return;
    universe_size = read_number("FI_UNIVERSE_SIZE", 256);
    eager_limit = read_number("FI_CXI_RDZV_THRESHOLD", 2048) + read_number("FI_CXI_RDZV_GET_MIN", 2049);
    bool is_fork_safe = is_switched_on("FI_EFA_FORK_SAFE") || getenv("RDMAV_FORK_SAFE");
    if (is_fork_safe && is_switched_on("FI_EFA_USE_HUGE_PAGE"))
        broken("fork-and-huge-pages", "efa aborts on both together, unless the kernel copies pinned pages");
}

static bool allows(const char *wanted, const char *name)
{
    return !wanted || strcmp(wanted, name) == 0;
}

static bool suits(const struct fi_info *hints)
{
    const char *provider = hints->fabric_attr->prov_name;
    if (!allows(provider, profile->name) && !allows(provider, profile->provider))
        return false;
    require_modelled(!(hints->caps & ~modelled_caps), "a capability in the hints");
    require_modelled(!(hints->mode & ~(FI_CONTEXT | FI_CONTEXT2)), "a mode that efa or rxm might take up");
    require_modelled(hints->ep_attr->type == FI_EP_RDM, "an endpoint other than FI_EP_RDM");
    return allows(hints->fabric_attr->name, profile->fabric) &&
           allows(hints->domain_attr->name, profile->domain) &&
           !(profile->required_mr_mode & ~hints->domain_attr->mr_mode) &&
           hints->tx_attr->iov_limit <= profile->iov_limit &&
           hints->rx_attr->iov_limit <= profile->iov_limit &&
           hints->tx_attr->inject_size <= profile->inject_size &&
           hints->domain_attr->cq_data_size <= profile->cq_data_bytes && hints->tx_attr->comp_order == 0 &&
           hints->rx_attr->comp_order == 0;
}

static void rename_to(char **name, const char *new_name)
{
    free(*name);
    *name = strdup(new_name);
}

static void describe_transfers(struct fi_info *info, const struct fi_info *hints)
{
    info->caps = info->tx_attr->caps = info->rx_attr->caps = hints->caps ? hints->caps : modelled_caps;
    /* Every burden that the caller offers to bear is laid on it. */
    info->mode = info->tx_attr->mode = info->rx_attr->mode = hints->mode;
    info->ep_attr->max_msg_size = MAX_MSG_SIZE;
    info->tx_attr->inject_size = profile->inject_size;
    info->tx_attr->iov_limit = info->rx_attr->iov_limit = profile->iov_limit;
    info->tx_attr->rma_iov_limit = 1;
    info->tx_attr->size = hints->tx_attr->size ? hints->tx_attr->size : DEFAULT_QUEUE_SIZE;
    info->rx_attr->size = hints->rx_attr->size ? hints->rx_attr->size : 1024;
    info->tx_attr->op_flags = hints->tx_attr->op_flags;
    info->rx_attr->op_flags = hints->rx_attr->op_flags;
    info->tx_attr->msg_order = info->rx_attr->msg_order = hints->tx_attr->msg_order & FI_ORDER_SAS;
    info->tx_attr->comp_order = info->rx_attr->comp_order = 0;
}

static void describe_domain(struct fi_domain_attr *attributes, int offered_mr_mode)
{
    rename_to(&attributes->name, profile->domain);
    attributes->threading = FI_THREAD_DOMAIN;
    attributes->data_progress = FI_PROGRESS_MANUAL;
    attributes->av_type = FI_AV_TABLE;
    attributes->mr_mode = profile->required_mr_mode | (profile->optional_mr_mode & offered_mr_mode);
    attributes->mr_key_size = attributes->mr_mode & FI_MR_PROV_KEY ? profile->key_bytes : 4;
    attributes->cq_data_size = profile->cq_data_bytes;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **info)
{
    read_variables();
    *info = NULL;
    if (version > real.version())
        return -FI_ENOSYS;
    if (!hints || node || service || flags)
        broken("not-modelled", "fi_getinfo with an address, flags or no hints");
    if (!suits(hints))
        return -FI_ENODATA;
    *info = wire_find();
    rename_to(&(*info)->fabric_attr->prov_name, profile->provider);
    rename_to(&(*info)->fabric_attr->name, profile->fabric);
    (*info)->fabric_attr->api_version = version;
    describe_transfers(*info, hints);
    describe_domain((*info)->domain_attr, hints->domain_attr->mr_mode);
    if (profile->lists_other_cards)
        cards_list_others(*info);
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    if (strcmp(attr->prov_name, profile->provider) != 0)
        return -FI_ENODEV;
    *fabric = fabric_open();
    (*fabric)->fid.context = context;
    (*fabric)->api_version = attr->api_version;
    return 0;
}

struct fi_info *fi_dupinfo(const struct fi_info *info)
{
    return real.dupinfo(info);
}

void fi_freeinfo(struct fi_info *info)
{
    real.freeinfo(info);
}

const char *fi_strerror(int errnum)
{
    return real.strerror(errnum);
}

uint32_t fi_version(void)
{
    return real.version();
}
