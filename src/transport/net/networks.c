#include "transport/net/networks.h"

#include <glob.h>

#include "base/settings.h"
#include "transport/ofi/ofi.h"
#include "transport/ucx/ucx.h"

const struct network_facts networks[NETWORK_COUNT] = {
    [NETWORK_OFI_CXI] = {"ofi/cxi", &ofi_fabric, TRANSPORT_OFI, false},
    [NETWORK_OFI_EFA] = {"ofi/efa", &ofi_fabric, TRANSPORT_OFI, false},
    [NETWORK_UCX_RDMA] = {"ucx/rdma", &ucx_fabric, TRANSPORT_UCX, false},
    [NETWORK_OFI_VERBS] = {"ofi/verbs", &ofi_fabric, TRANSPORT_OFI, false},
    [NETWORK_OFI_TCP] = {"ofi/tcp", &ofi_fabric, TRANSPORT_OFI, true},
    [NETWORK_UCX_TCP] = {"ucx/tcp", &ucx_fabric, TRANSPORT_UCX, true},
};

static bool has_rdma_card(void)
{
    glob_t cards = {0};
    bool has_any = glob("/sys/class/infiniband/*", GLOB_NOSORT, NULL, &cards) == 0;
    globfree(&cards);
    return has_any;
}

struct error *networks_rule_out(enum network network)
{
    if (!(settings.transports & networks[network].transport))
        return error_new(MPI_ERR_OTHER, "KEEL_TRANSPORTS leaves it out");
    /* UCX cannot be unloaded and may patch libc, so it is not loaded just to be asked. */
    if (network == NETWORK_UCX_RDMA && !has_rdma_card())
        return error_new(MPI_ERR_OTHER, "no RDMA card in /sys/class/infiniband");
    return NULL;
}
